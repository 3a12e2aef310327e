"""The page in headless Chromium."""

import json
import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from referee.analysis.hands.replay import replay
from referee.analysis.standings import League
from referee.display.pages.page import render
from referee.display.pages.templating import save
from referee.display.text import plain
from referee.game.cards import RANKS
from referee.game.presets import resolve
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.stored_runs import store
from tests.support import require_programs

pytestmark = pytest.mark.slow
THRIFT = ["--disable-gpu", "--disable-software-rasterizer", "--disable-site-isolation-trials"]
FIRST = HandId(0, 0, 0)
HOSTILE = ["<img src=x onerror=alert(1)>", "</script>", "=1+1", "a|b", "007", "[red]", "李雷"]
HOSTILE += ["\x1b[31mred\u202e", "\"'><!--{{7*7}}" + "W" * 150]
SHOUT = "</pre></script><img src=x onerror=alert(2)>\x1b[2J"
TABLE = """() => ({
    held: [...document.querySelectorAll(".held")].map(
        (seat) => [...seat.children].map((card) => card.dataset.card ?? "back")),
    badges: [...document.querySelectorAll(".seat")].map(
        (seat) => [...seat.querySelectorAll(".badge")].map((badge) => badge.textContent)),
    wild: [...document.querySelectorAll(".held")].map(
        (seat) => [...seat.querySelectorAll(".wild")].map((card) => card.dataset.card)),
    said: said.textContent,
    height: roles.getBoundingClientRect().bottom - controls.getBoundingClientRect().top,
    top: document.querySelector(".pile > :last-child").dataset.card,
    middle: document.querySelector("#middle").textContent,
})"""
EVERY_MOVE = f"""() => Array.from({{length: Number(scrub.max)}}, () => {{
    forward.click();
    return ({TABLE})();
}})"""
NAVIGATION = 60  # pixels
VISITS = count()  # with the same address, a fragment would not load the page afresh
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def tab():
    require_programs("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        yield browser.new_page(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
        browser.close()


@pytest.fixture
def visit(tab):
    """Opens a report on a phone. Any error, dialog, breach of its policy or request fails."""
    trouble = []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda asked: asked.is_navigation_request() or trouble.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(path, fragment=""):
        tab.emulate_media(color_scheme="light")
        tab.goto(f"{path.as_uri()}?{next(VISITS)}{fragment}")
        assert tab.evaluate(OVERFLOW) == 0
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def reported(path, asked=(FIRST,)):
    with open_results(path) as results:
        save(render(results, list(asked)), path.with_suffix(".html"))
    return path.with_suffix(".html")


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    bots = {"bot 10": 0, "bot 9": 1, "ann": 0.4, "Zed": 0}
    path = tmp_path_factory.mktemp("league") / "r.db"
    rules = resolve("classic", 2, {"hands": 3})
    return reported(store(path, bots, rules, series=6, crashes={"Zed": 0.02}))


def told(page_path):
    with open_results(page_path.with_suffix(".db")) as results:
        return replay(results, FIRST)


@pytest.mark.parametrize(
    ("preset", "size", "options", "badge", "middle"),
    [
        ("target", 2, {}, "won", "stock 30"),
        ("last-card", 5, {"hand_size": 3, "max_moves": 25}, "“last card”", "follow"),
        ("switch", 8, {"max_moves": 45}, "owes 2", "reversed"),
        ("countdown", 3, {"hand_size": 3, "max_moves": 35}, "2 wild", "follow"),
    ],
)
def test_the_viewer_agrees_with_the_engine(visit, tmp_path, preset, size, options, badge, middle):
    bots = {f"bot{n}": 0 for n in range(size)}
    rules = resolve(preset, size, {"hands": 1} | options)
    path = reported(store(tmp_path / "r.db", bots, rules, matches=range(size)))
    shown, expected = visit(path).evaluate(EVERY_MOVE), told(path)
    top = expected.hand.starter
    for table, step in zip(shown, expected.frames, strict=True):
        first = step.events[0].full
        top = first["card"] if first["kind"] == "play" else top
        assert (table["held"], table["top"]) == (step.hands, top)
        counts = step.after.countdown
        wilds = [RANKS[n - 1] for n in counts] if counts else [rules.wild] * size
        if step.after.turn is not None:
            both = zip(step.hands, wilds, strict=True)
            assert table["wild"] == [[c for c in cards if c[0] == wild] for cards, wild in both]
            assert table["said"].endswith(f". {expected.bots[step.after.turn]} to move.")
        assert table["height"] <= 740 - NAVIGATION
    assert any(badge in seat for table in shown for seat in table["badges"])
    assert any(middle in table["middle"] for table in shown)


def test_a_reversal_and_a_missed_call_are_told(visit, tmp_path):
    rules = resolve("switch", 3, {"hands": 1, "hand_size": 4, "max_moves": 60})
    path = reported(
        store(tmp_path / "r.db", dict.fromkeys("abc", 0.3), rules, matches=range(3), seed="seed-43")
    )
    page, frames = visit(path), told(path).frames
    assert page.text_content("#roles") == "A wild2 draw two8 skipJ reverse"
    owing, seen = set(), set()
    for table, step in zip(page.evaluate(EVERY_MOVE), frames[:-1], strict=False):
        first, *rest = (event.full for event in step.events)
        played = first["kind"] == "play"
        if played and len(step.hands[step.seat]) == 1 and "called" not in first:
            owing.add(step.seat)
        owing -= {event["seat"] for event in rest if event.get("why") == "last_card"}
        assert {n for n in range(3) if "no call: owes 1" in table["badges"][n]} == owing
        reverses = played and first["card"][0] == "J"
        assert ("play reverses" in table["said"]) == reverses
        seen |= {"owing"} if owing else set()
        seen |= {"reverses"} if reverses else set()
    assert seen == {"owing", "reverses"}


def test_the_address_follows_the_hand_and_the_move_and_back_retraces_it(visit, league):
    page = visit(league)
    page.fill("#scrub", "3")
    page.wait_for_url("**#hand-0.0.0-move-3")
    (other,) = page.select_option("#hand", index=1)
    page.select_option("#seen-by", "1")
    page.fill("#scrub", "2")
    page.wait_for_url(f"**#hand-{other}-move-2-seat-1")
    there = page.evaluate(TABLE)
    page.go_back()
    page.locator("#move", has_text="3 /").wait_for()
    assert (page.input_value("#hand"), page.input_value("#seen-by")) == ("0.0.0", "")
    assert visit(league, f"#hand-{other}-move-2-seat-1").evaluate(TABLE) == there


def test_the_link_is_copied_or_else_shown(visit, league):
    page = visit(league)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#forward")
    page.click("#copy")
    page.locator("#copy", has_text="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert page.url.endswith("#hand-0.0.0-move-1")
    page.evaluate("delete Navigator.prototype.clipboard")
    page.click("#forward")
    page.click("#copy")
    assert page.is_visible("#link")
    assert page.input_value("#link").endswith("#hand-0.0.0-move-2")


def test_a_link_to_a_hand_that_the_page_lacks_says_so(visit, league):
    page = visit(league, "#hand-99.0.0-move-4")
    assert "does not hold hand 99.0.0" in page.inner_text("#missing:visible")
    assert page.inner_text("#missing code").endswith("--hand 99.0.0")
    page.select_option("#hand", index=1)
    assert page.is_hidden("#missing")
    assert visit(league, "#hand-1;x").inner_text("#missing code").endswith("--hand ID")
    assert visit(league, "#hand-0.0.0-move-9999-seat-7").is_hidden("#missing")
    assert "penalty" in page.inner_text("#near")


def test_one_seats_view_hides_the_other_hand(visit, league):
    page = visit(league)
    page.select_option("#seen-by", "1")
    expected = told(league)
    for table, step in zip(page.evaluate(EVERY_MOVE), expected.frames, strict=True):
        assert table["held"] == [["back"] * len(step.hands[0]), step.hands[1]]
    lines = page.locator("#moves li").all_text_contents()
    theirs = [line for line in lines if line.startswith(f"{expected.bots[0]} drew")]
    assert set(theirs) == {f"{expected.bots[0]} drew a card"}


def test_the_controls_step_scrub_and_play(visit, league):
    page = visit(league)
    last = len(told(league).frames)
    page.focus("#forward")
    presses = [("Enter", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", last), ("Home", 0)]
    for key, move in [*presses, ("ArrowLeft", 0)]:
        page.keyboard.press(key)
        assert page.inner_text("#move") == f"{move} / {last}"
    page.fill("#scrub", str(last - 1))
    page.press("#play", "Space")
    page.locator("#move", has_text=f"{last} / {last}").wait_for()
    assert page.inner_text("#play") == "Play"
    assert "penalty" in page.inner_text("#near")


def test_a_swing_leads_to_the_same_deal_in_the_other_seating(visit, league):
    page = visit(league)
    page.select_option("#hand", index=1)
    before = page.input_value("#hand"), page.evaluate(TABLE)["held"]
    page.click("#twin")
    assert page.input_value("#hand") != before[0]
    assert page.evaluate(TABLE)["held"] == before[1]
    page.select_option("#seen-by", "0")
    watched = page.inner_text("#seen-by :checked")
    page.click("#twin")
    assert (page.inner_text("#seen-by :checked"), page.input_value("#seen-by")) == (watched, "1")


def test_a_fault_links_to_its_hand(visit, league):
    page = visit(league)
    link = page.get_attribute("#faults h3 a", "href")
    page.click("#faults h3 a")
    page.locator("#why", has_text="A fault by Zed, crash").wait_for()
    assert visit(league, link).input_value("#hand") == link.removeprefix("#hand-")
    assert "The referee moves for it" in page.inner_text("#moves")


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
    def set_ranges(league):
        for bot, ends in zip(league.standings, [(1, 2), (2, 2), (1, 4), (3, 4)], strict=True):
            bot.best_rank, bot.worst_rank = ends

    monkeypatch.setattr(League, "_set_rank_ranges", set_ranges)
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
    referee("report", tmp_path / "r.db", "--hand=1.0.0", "--hand=0.0.0", "--out=new/page.html")
    path = tmp_path / "new" / "page.html"
    for secret in (tmp_path.name, "my entries", "\x1b"):
        assert secret not in path.read_text(encoding="utf-8")
    page = visit(path)
    faults = page.text_content("#faults")
    assert faults.count(plain(SHOUT)) == 2
    assert "referee replay r.db" in faults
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
