"""The report, other than its viewer, in headless Chromium."""

import json

import pytest

from referee.display.text import plain
from referee.game.presets import resolve
from referee.results.standings import League
from tests.display.pages import browser
from tests.display.pages.browser import reported
from tests.stored_runs import store

pytestmark = pytest.mark.slow
tab, visit, league = browser.tab, browser.visit, browser.league
HOSTILE = ["<img src=x onerror=alert(1)>", "</script>", "=1+1", "a|b", "007", "[red]", "李雷"]
HOSTILE += ["\x1b[31mred\u202e", "\"'><!--{{7*7}}" + "W" * 150]
SHOUT = "</pre></script><img src=x onerror=alert(2)>\x1b[2J"


def test_the_table_sorts_by_keyboard(visit, league):
    page = visit(league)
    names = page.locator("#league tbody th")
    ranked = names.all_text_contents()
    page.press("#league button:text-is('Bot')", "Enter")
    assert names.all_text_contents() == ["ann", "bot 9", "bot 10", "Zed"]
    for expected in (ranked, ranked[::-1]):
        page.press("#league button:text-is('Penalty a hand')", "Enter")
        assert names.all_text_contents() == expected


def sorted_figures(page, heading, label):
    page.click(f"#league button:text-is('{heading}')")
    texts = page.locator(f"#league [data-label='{label}']").all_text_contents()
    return [[int(number) for number in text.split("-")] for text in texts]


def test_series_sort_by_the_share_won(visit, tmp_path):
    bots = {f"bot{n}": n / 6 for n in range(7)}
    path = store(tmp_path / "r.db", bots, resolve("classic", 2, {"hands": 1}), matches=range(30))
    series = sorted_figures(visit(reported(path)), "Series W-D-L", "W-D-L")
    assert series == sorted(series, key=lambda wdl: -(wdl[0] + wdl[1] / 2) / sum(wdl))
    assert series != sorted(series, key=lambda wdl: -wdl[0])


def test_ranges_sort_by_their_best_rank_and_then_their_worst(visit, tmp_path, monkeypatch):
    def set_ranges(league, rank=League.rank):
        rank(league)
        for bot, ends in zip(league.standings, [(1, 2), (2, 2), (1, 4), (3, 4)], strict=True):
            bot.best_rank, bot.worst_rank = ends

    monkeypatch.setattr(League, "rank", set_ranges)
    path = store(tmp_path / "r.db", dict.fromkeys("abcd", 0), resolve("classic", 4, {"hands": 1}))
    ranges = sorted_figures(visit(reported(path)), "Could be", "could be")
    assert ranges == [[1, 2], [1, 4], [2], [3, 4]]


def test_a_name_leads_to_the_bots_opponents(visit, league, referee):
    page = visit(league)
    page.click("#league a:has-text('ann')")
    page.locator("#opponents-told", has_text="ann ").wait_for()
    expected = {}
    for pair in referee.json("table", league.with_suffix(".db"), "--view=pairs")["pairs"]:
        if pair["bot"] == "ann":
            expected[pair["other"]] = f"{pair['advantage']:+z.2f}"
        elif pair["other"] == "ann":
            expected[pair["bot"]] = f"{-pair['advantage']:+z.2f}"
    names, gaps = (page.locator(f"#opponents-rows {x}").all_inner_texts() for x in ("th", ".gap"))
    assert dict(zip(names, gaps, strict=True)) == expected
    assert len(expected) == 3


def test_a_phone_cuts_off_no_figure_and_no_names_ending(visit, tmp_path):
    bots = {f"cs101-autumn-2026-assignment3-student-{n}": 0.5 for n in (10, 11, 12)}
    page = visit(reported(store(tmp_path / "r.db", bots, resolve("classic", 2, {"hands": 1}))))
    cut_off = """(all) => all.filter((box) => box.scrollWidth > box.clientWidth
        || box.getBoundingClientRect().right > innerWidth).map((box) => box.textContent)"""
    for where in ("#league .scroll", "#bots .scroll", "#opponents .scroll", ".name :last-child"):
        assert page.locator(where).evaluate_all(cut_off) == []
    labels = page.locator("#history-chart text.picked").all_text_contents()
    assert sorted(label[-2:] for label in labels) == ["10", "11", "12"]


def test_the_heat_map_is_read_with_the_arrow_keys(visit, league, referee):
    page = visit(league)
    page.focus(".heat [tabindex]")
    for key in ("ArrowUp", "ArrowRight"):
        page.keyboard.press(key)
    pair = referee.json("table", league.with_suffix(".db"), "--view=pairs")["pairs"][1]
    figures = "{advantage:+.2f} ({low:+.2f} to {high:+.2f})".format(**pair)
    assert page.inner_text("#pair-told").startswith(
        f"{pair['bot']} against {pair['other']}: {figures}"
    )


def test_the_chart_of_the_run_follows_one_bot(visit, league):
    page = visit(league)
    page.select_option("#history-of", "rank")
    page.select_option("#history-bot", label="ann")
    assert page.locator("#history-chart polyline").count() == 4
    assert page.locator("#history-chart text.picked").all_text_contents() == ["ann"]


def test_tab_reaches_every_control_and_shows_where_it_is(visit, league):
    page = visit(league)
    page.evaluate("""window.stops = []; addEventListener("focusin", ({target}) => {
        stops.push([target.id || target.tagName, getComputedStyle(target).outlineStyle]);
    })""")
    while not page.evaluate("document.activeElement.textContent == 'Limits'"):
        page.keyboard.press("Tab")
    stops = page.evaluate("stops")
    assert {"TD", "history-bot", "hand", "seen-by", "play", "scrub"} <= {name for name, _ in stops}
    assert {outline for _, outline in stops} == {"solid"}


def test_dark_mode_swaps_ink_and_paper(visit, league):
    page = visit(league)
    brightness = """["color", "backgroundColor"].map(
        (key) => Number(getComputedStyle(document.body)[key].match(/\\d+/)))"""
    ink, paper = page.evaluate(brightness)
    page.emulate_media(color_scheme="dark")
    dark_ink, dark_paper = page.evaluate(brightness)
    assert max(ink, dark_paper) < 50 < 200 < min(paper, dark_ink)


def test_a_run_with_no_finished_match_opens(visit, tmp_path):
    path = store(tmp_path / "r.db", {"ann": 0, "bob": 0}, matches=[])
    page = visit(reported(path, asked=[]))
    assert page.locator("nav a").all_text_contents() == ["Standings", "Rules"]
    assert visit(path.with_suffix(".html"), "#hand-0.0.0").is_visible("#missing")


def test_a_run_with_no_whole_series_opens(visit, tmp_path):
    path = store(tmp_path / "r.db", {"ann": 0, "bob": 0, "cat": 0}, matches=[0, 2])
    assert "Too few series" in visit(reported(path)).inner_text(".lead")


def test_names_stay_text(visit, tmp_path):
    rules = resolve("target", 8, {"hands": 1})
    bots, crashes = dict.fromkeys(HOSTILE, 0.5), dict.fromkeys(HOSTILE[::2], 0.01)
    path = store(tmp_path / "r.db", bots, rules, crashes=crashes, series=1, name=HOSTILE[1])
    page = visit(reported(path))
    names = sorted(map(plain, HOSTILE))
    assert page.title() == HOSTILE[1]
    for where in ("#league tbody th", ".heat thead th", "#bots tbody th", "#history-bot * + *"):
        assert sorted(page.locator(where).all_text_contents()) == names
    assert set(page.locator(".seat .name").all_text_contents()) < set(names)
    assert page.locator("img").count() == 0


def test_real_bots_output_stays_text_and_no_folder_is_named(visit, referee, tmp_path):
    shouts = f"import sys; print({SHOUT!r}, file=sys.stderr)"
    referee.write(
        "my entries/loud.py", f"from referee.bot import run\n{shouts}\nrun(lambda v: 1/0)"
    )
    referee.write("my entries/early.py", f"{shouts}\nopen(__file__ + '.missing')")
    referee.write("my entries/lost/bot.toml", f"command = {json.dumps([f'{tmp_path}/a/gone'])}")
    cup = "series = 1\nrules = {hands = 1}\nseed = 1\nbots = ['my entries/*', 'sample:keeper']"
    referee("run", referee.write("cup.toml", cup), "--out", tmp_path / "r.db", "--jobs=1")
    options = "--logs", "--hand=1.0.0", "--hand=0.0.0"
    referee("report", tmp_path / "r.db", *options, "--out=new/page.html")
    path = tmp_path / "new" / "page.html"
    for secret in (tmp_path.name, "my entries", "\x1b"):
        assert secret not in path.read_text(encoding="utf-8")
    page = visit(path)
    faults = page.text_content("#faults")
    assert faults.count(plain(SHOUT)) == 2
    assert "referee replay r.db" in page.text_content("#commands")
    assert "…/gone" in faults
    assert page.locator("img").count() == 0
    asked = page.locator("optgroup[label='Asked for'] option").all_text_contents()
    assert asked == ["1.0.0: asked for", "0.0.0: asked for"]


def test_the_policy_stops_any_script_but_our_own(tab, league):
    tab.goto(league.as_uri())
    ran = tab.evaluate("""() => {
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        return window.ran ?? false;
    }""")
    assert ran is False


def test_a_line_of_one_point_is_drawn_as_a_dot(visit, tmp_path):
    path = store(tmp_path / "r.db", {"ann": 0, "bob": 1}, series=2)
    assert visit(reported(path)).locator("#history-chart circle:visible").count() == 2
