"""Every surface shows the same figures and verdicts, for each design."""

import csv
import json
import pickle
import re

import pytest
from msgspec.structs import replace

from referee.display import verdicts
from referee.display.pages import feedback
from referee.display.pages.page import render
from referee.display.terminal import league, pairs
from referee.game.presets import resolve
from referee.results.findings import findings_of, name_of
from referee.results.luck.adjusted import Luck, with_luck
from referee.schedule.designs import Duel, Gauntlet
from referee.schedule.measures import LUCK_PARTS
from referee.site.pages.visitors import Visitors
from referee.store.reader import open_results
from tests.display.pages.test_page import words
from tests.stored_runs import store

ONE_HAND = resolve("classic", 2, {"hands": 1})
LONG = {"series": 40, "series_per_match": 10}
AGAINST_BOSS = Gauntlet((2, 3), (2,), ("boss",))
RUNS = {
    "league": ({"good": 0, "fair": 0.5, "bad": 1}, ONE_HAND, None, 19),
    "duel": (
        {"new": 0.9, "old": 1, "left": 0, "right": 0},
        resolve("classic", 3, {"hands": 1}),
        Duel(0.1, 10_000),
        21,
    ),
    "gauntlet": ({"bad": 1, "fair": 0.7, "boss": 0}, ONE_HAND, AGAINST_BOSS, 13),
}


@pytest.fixture(scope="module", params=[(run, done) for run in RUNS for done in (1, 0)], ids=str)
def path(request, tmp_path_factory):
    name, finished = request.param
    bots, rules, design, stop = RUNS[name]
    file = tmp_path_factory.mktemp(name) / "r.db"
    return store(
        file, bots, rules, design=design, matches=None if finished else range(stop), **LONG
    )


def some_luck(results):
    """Half of each total, and a little more for the first bot, so that every figure differs."""
    summaries = []
    for one in results.summaries():
        gifts = [3 * LUCK_PARTS * (entry == 0) for entry in one.match.entries]
        luck = [
            [total * LUCK_PARTS // 2 + gift for total, gift in zip(s.totals, gifts, strict=True)]
            for s in one.series
        ]
        summaries.append(with_luck(one, luck))
    return Luck(results, summaries)


def part(page, tag, name=""):
    opening = f'<{tag} id="{name}"' if name else f"<{tag}"
    return page[page.index(opening) :].split(f"</{tag}>")[0]


def rows(section):
    """Each bot's row in words."""
    found = re.findall(r"<tr>.*?</tr>", part(section, "tbody"), re.DOTALL)
    return {re.search('title="(.*?)"', row)[1]: words(row) for row in found}


def span(low, high):
    return f"{low:+z.2f} to {high:+z.2f}"


@pytest.mark.parametrize("lucky", [False, True], ids=["real", "luck"])
def test_every_surface_agrees(path, lucky, monkeypatch):
    # It is no finding, and with luck it would load the playouts, which takes seconds.
    monkeypatch.setattr("referee.display.pages.hands.Library.add_league", lambda *_: None)
    with open_results(path) as results:
        luck = some_luck(results) if lucky else None
        findings, design = findings_of(results, luck), results.plan.design
        table = json.loads(league.show(results, "json", luck))
        sheet = list(csv.DictReader(league.show(results, "csv", luck).splitlines()))
        text = league.show(results, "text", luck)
        met = json.loads(pairs.show(results, "json", None, luck))["pairs"]
        fronts, own = [render(results, [], luck=luck)], {}
        bots = {bot["bot"]: bot for bot in table["standings"]}
        if not lucky:  # the site and feedback show real scores only
            site = Visitors(results, list(results.summaries()), closed=True)
            fronts.append(site.table_page(None))
            assert json.loads(site.table_json()).items() <= table.items()
            own = {
                name: [feedback.render(results, name), site.entry_page(results.find_bot(name), [])]
                for name in results.names.values()
                if name != "boss"
            }
        headline, sentences = verdicts.of_run(findings)

    for row, bot in zip(sheet, bots.values(), strict=True):
        assert all(row[key] == str(x) for key, x in bot.items() if isinstance(x, float))
    ranked = list(bots)
    assert "too_short" not in table
    assert not {"left", "right"} & {*ranked}
    assert [bot["rank"] for bot in bots.values()] == [*range(1, len(ranked) + 1)]
    for page in fronts:
        assert " ".join([headline, *sentences]) in words(part(page, "header"))
        assert ("UNFINISHED" in page) == ("UNFINISHED" in text) == (not table["complete"])
        assert lucky or not re.search(r"\bluck(?! false)", words(page), re.IGNORECASE)
        shown = rows(part(page, "section", "league"))
        assert list(shown) == ranked
        for rank, name in enumerate(ranked, 1):
            assert shown[name].startswith(f"{rank} {name}")
            assert f"{bots[name]['low']:.2f} to {bots[name]['high']:.2f}" in shown[name]
            assert re.search(rf"^ *{rank} +{name} .* {bots[name]['mean']:.2f} ", text, re.MULTILINE)
    heads = {name: [words(part(page, "header")) for page in pages] for name, pages in own.items()}
    for name in heads.keys() & ranked:
        assert all(f"{bots[name]['low']:.2f} to {bots[name]['high']:.2f}" in x for x in heads[name])

    if isinstance(design, Duel):
        found = json.loads(league.outcome(findings, "json"))
        assert found.items() >= {k: x for k, x in table["duel"].items() if k in found}.items()
        check_duel(found, text, fronts, heads)
        return
    for pair in met:
        gap = f"{pair['advantage']:+z.2f} ({span(pair['low'], pair['high'])})"
        (shade,) = re.findall(rf'class="([^"]*)" title="{re.escape(gap)}', fronts[0])
        assert ("unclear" in shade) == (pair["low"] * pair["high"] <= 0)
    if isinstance(design, Gauntlet):
        assert " ".join([f"{headline}.", *sentences]) in " ".join(text.split())
        assert headline.startswith("With luck taken out") == lucky
        check_gauntlet(bots, sheet, text, fronts, own)
        return
    first = bots[ranked[0]]
    assert ("could be chance" in headline) == (first["worst_rank"] > 1)
    for name, said in heads.items():
        sure = bots[name]["best_rank"] == bots[name]["worst_rank"]
        assert all(f"{name} ranks {bots[name]['rank']} of 3" in one for one in said)
        assert all(("Chance does not explain" in one) == sure for one in said)


def test_asking_for_luck_later_does_not_judge_a_duel_again(tmp_path):
    path = store(tmp_path / "r.db", {"new": 0, "old": 1}, ONE_HAND, design=Duel(0.1, 80), **LONG)
    with open_results(path) as results:
        plain, lucky = (findings_of(results, luck) for luck in (None, some_luck(results)))
    for style in ("json", "text"):
        assert league.outcome(lucky, style) == league.outcome(plain, style)


def test_faults_decide_a_duel_that_is_too_short_for_a_verdict(tmp_path):
    bots = {"good": 0, "bad": 0}
    path = store(tmp_path / "r.db", bots, design=Duel(1, 40), crashes={"bad": 1})
    with open_results(path) as results:
        findings = findings_of(results)
    found = json.loads(league.outcome(findings, "json"))
    assert (found["verdict"], found["decided_by_faults"]) == ("undecided", True)
    said = " ".join(league.outcome(findings, "text").split())
    assert "faults make up at least half of that gap (bad had 40)" in said


def test_series_are_counted_as_the_standings_count_them(tmp_path):
    bots, size = {"new": 0, "old": 1}, {"series": 20, "series_per_match": 10}
    path = store(tmp_path / "r.db", bots, ONE_HAND, design=Duel(0.1, 40), **size)
    with open_results(path) as results:
        table, met = league.show(results, "text"), pairs.show(results, "text", None)
    assert sum(map(int, re.search(r"(\d+)-(\d+)-(\d+)", table).groups())) == 40
    assert "to play 60 series, which is 30 from each seat" in " ".join(table.split())
    assert re.search(r"(new|old) +40 ", met)


def test_a_very_short_run_shows_no_intervals_that_its_ranks_contradict(tmp_path):
    bots = {"ann": 0, "bob": 0.5, "cat": 1, "dan": 0.2}
    path = store(tmp_path / "r.db", bots, resolve("classic", 4), seed="26")
    with open_results(path) as results:
        table, text = json.loads(league.show(results, "json")), league.show(results, "text")
        site = Visitors(results, list(results.summaries()), closed=True)
        pages = [render(results, []), site.table_page(None), feedback.render(results, "ann")]
        own = site.entry_page(0, [])
    first, *_, last = table["standings"]
    assert first["high"] < last["low"]
    assert (first["worst_rank"], last["best_rank"], table["too_short"]) == (4, 1, True)
    assert re.search(rf"{first['mean']:.2f} +- ", text)
    for said in (" ".join(text.split()), *map(words, pages)):
        assert "too short to measure chance well: no bot has played more than 8 series" in said
    for bot in table["standings"]:
        assert not any(f"{bot['low']:.2f} to {bot['high']:.2f}" in one for one in (*pages, own))


def check_duel(found, text, fronts, heads):
    gap, undecided = f"{abs(found['advantage']):.2f}", found["verdict"] == "undecided"
    assert gap in text
    for page in fronts:
        assert gap in words(part(page, "header"))
        assert ("No verdict" in page) == undecided
        assert not (undecided and 'class="settled"' in page)
    for name, said in heads.items():
        for one in said:
            assert "Chance does not explain" not in one
            if name in ("left", "right"):
                assert f"{name} fills a seat" in one
            else:
                assert ("has no verdict" in one) == undecided
                assert gap in one
    assert all(span(found["low"], found["high"]) in one for one in heads.get("new", []))


def check_gauntlet(bots, sheet, text, fronts, own):
    for row, (name, bot) in zip(sheet, bots.items(), strict=True):
        lead = span(bot["advantage_low"], bot["advantage_high"])
        worse = bot["advantage_high"] < 0
        assert (row["verdict"] == "worse than the field") == worse
        assert f"{'*' * worse}{bot['advantage']:+.2f}" in text
        for page in fronts:
            shown = rows(part(page, "section", "field"))[name]
            assert f"{bot.get('adjusted', bot['mean']):.2f} {bot['advantage']:+.2f} {lead}" in shown
            assert ("worse than the field" in shown) == worse
            assert name == "bad" or span(bot["gap_low"], bot["gap_high"]) in shown
            assert "does best" not in page
            assert "boss" in words(part(page, "header"))
        for page in own.get(name, []):
            assert lead in words(part(page, "header"))
            assert (f"{name} is worse than the field" in words(page)) == worse
            listed = json.loads(re.search(r'id="gaps">(.*?)</script>', page)[1])
            (((place, _, _, interval, *_),),) = listed["met"].values()
            assert (listed["bots"][place][2], interval) == ("boss", lead)


def test_findings_outlive_their_file(path):
    with open_results(path) as results:
        findings = findings_of(results, some_luck(results))
        shown = [league.table(findings, style) for style in ("text", "json", "csv")]
    copy = pickle.loads(pickle.dumps(findings))  # a reader could not be pickled
    assert [league.table(copy, style) for style in ("text", "json", "csv")] == shown
    assert verdicts.of_entry(copy, 0) == verdicts.of_entry(findings, 0)


def test_a_duel_that_a_plain_interval_would_call_is_undecided_on_every_page(tmp_path):
    path = store(tmp_path / "r.db", {"new": 0, "old": 1}, design=Duel(1, 10_000), series=6)
    with open_results(path) as results:
        findings = findings_of(results)
        assert findings.league.apart
        assert [(bot.best_rank, bot.worst_rank) for bot in findings.standings] == [(1, 2)] * 2
        assert verdicts.of_entry(findings, 0).headline == "has no verdict against old"
        assert re.search("new +old .* undecided", pairs.show(results, "text", None))


def test_a_rank_and_a_pair_that_disagree_are_said_to_answer_different_questions(tmp_path):
    path = store(tmp_path / "r.db", {"good": 0, "fair": 0.5, "bad": 1}, ONE_HAND)
    with open_results(path) as results:
        findings = findings_of(results)
        first, second, _ = findings.standings
        assert not findings.league.pair(first.entry, second.entry).settled
        assert "different question" not in str(verdicts.of_entry(findings, first.entry))
        findings.league.apart = {(first.entry, second.entry)}
        said = verdicts.of_entry(findings, first.entry).sentences[-1]
    assert f"against {second.bot} is too close to call. That is a different question" in said


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"name": "a v b v c"}, "a v c"),
        ({"name": "a v b v c", "source": "mine.toml"}, "a v b v c"),
        ({"name": "Cats v Dogs"}, "Cats v Dogs"),
        ({"name": "League of 2027"}, "League of 2027"),
    ],
)
def test_only_a_default_name_follows_the_bots_that_are_playing(tmp_path, given, name):
    path = store(tmp_path / "r.db", dict.fromkeys("abc", 0), ONE_HAND, matches=[], **given)
    with open_results(path) as results:
        tables = [table for table in results.plan.tables if 1 not in table.entries]
        results.plan = replace(results.plan, lineup={0: 1, 2: 1}, tables=tables)
        assert name_of(results) == name
        assert f"<title>{name}</title>" in Visitors(results, [], closed=True).table_page(None)
