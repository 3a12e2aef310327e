"""A version's result is the last that it had, and a changed field does not pass for progress."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from referee.display.verdicts import of_comparison
from referee.game.presets import resolve
from referee.league.changes import SetFrozen, StartAfresh
from referee.results.past_play import PastPlay
from referee.results.standings import League
from referee.results.versions import versions_of
from referee.store import writer
from referee.store.reader import Results, open_results, read_present
from referee.store.records import PlayedMatch
from tests import simulated_rounds as rounds
from tests.results.simulation import league, plan_for

SHARE = "target"  # a preset that is ranked by share of series


class Season:
    """An entry does worse for its own weakness, and better for its opponents'."""

    def __init__(self, path, bots, size=2, preset="classic", seed=0, **given):
        self.path, self.random, self.past = path, Random(seed), PastPlay()
        plan = plan_for(bots, size, preset, **{"series": 10} | given)
        self.lineup, self.weakness = dict(plan.lineup), dict.fromkeys(plan.lineup, 0)
        self.sign = plan.rules.sign
        rounds.begin(path, plan)
        self.play()

    def change(self, weakness, *, noted=True, fresh=False, **changes):
        """Gives these entries new versions, in one round."""
        self.weakness |= weakness
        self.lineup |= {entry: self.lineup[entry] + 1 for entry in weakness}
        rounds.open_round(self.path, self.lineup, *[StartAfresh()] * fresh, **changes)
        if not noted:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("UPDATE rounds SET recap = NULL")
        self.play()

    def play(self):
        def expected(bot, seats):
            behind = 2 * self.weakness[bot] - sum(self.weakness[one] for one in seats)
            return 30 - self.sign * behind

        made_up = league([[one] for one in rounds.unplayed(self.path)], expected, self.random)
        with writer.open_writer(self.path, print) as output:
            output.store([PlayedMatch(one, [], [], [b""] * len(one.seats)) for one in made_up])

    def standing(self):
        with open_results(self.path) as results:
            bot = League.of(results).by_entry[0]
        return bot.mean, bot.low, bot.high

    def versions(self, cutoff=None):
        with open_results(self.path) as results:
            if cutoff:
                results.cut_at(cutoff)
            stints = [one for one in results.stints() if one.entry == 0]
            return versions_of(results, stints, League.of(results).by_entry[0], self.past)


@pytest.mark.parametrize(
    ("given", "noted"),
    [
        ({"bots": 4}, False),
        ({"bots": 4, "size": 3, "preset": SHARE}, True),
        ({"bots": 12, "opponents": 4}, True),
    ],
)
def test_each_version_keeps_its_last_result_and_a_real_change_shows(tmp_path, given, noted):
    season, had = Season(tmp_path / "r.db", **given), []
    for weakness in (-8, 0):
        season.change({1: weakness / 4}, noted=noted)
        had.append(season.standing())
        season.change({0: weakness}, noted=noted)
    found = season.versions()
    assert [(one.mean, one.low, one.high) for one in found] == [*had, season.standing()]
    assert [one.comparison and one.comparison.verdict for one in found] == [None, "better", "worse"]
    assert found[0].measure.percent == ("preset" in given)
    assert of_comparison(found[1].comparison).headline == "Better than version 1."


def test_versions_with_no_company_in_common_are_not_compared(tmp_path):
    season = Season(tmp_path / "r.db", 3)
    season.change({0: -8, 1: 0, 2: 0})
    season.change({0: 0}, fresh=True, rules=replace(resolve("classic", 2), hands=5))
    found = season.versions()
    assert [one.comparison.verdict for one in found[1:]] == ["other field", "other rules"]
    assert [one.earlier_rules for one in found] == [True, True, False]
    assert of_comparison(found[2].comparison).headline == "It cannot be compared with version 2."


def test_past_tables_are_read_once_and_a_cutoff_hides_later_play(tmp_path, monkeypatch):
    season = Season(tmp_path / "r.db", 4)
    season.change({0: -1})
    rounds.change(season.path, SetFrozen(True))
    cutoff = read_present(season.path).state.freeze
    then = season.versions()[1].comparison
    season.change({}, fresh=True)
    assert season.versions()[1].comparison.advantage != then.advantage
    assert season.versions(cutoff)[1].comparison[3:] == then[3:]
    season.versions()
    monkeypatch.delattr(Results, "finished_at")
    assert season.versions()[1].comparison.opponents == 3


def unchanged_bot(folder, seasons, **given):
    """Counts the verdicts on new versions that play as before, while half of the field weakens."""
    seen = Counter()
    for seed in range(seasons):
        season = Season(folder / f"{seed}.db", seed=seed, **given)
        for step in range(1, 6):
            others = season.random.sample(range(1, given["bots"]), given["bots"] // 2)
            season.change({0: 0} | dict.fromkeys(others, 4 * step))
        found = season.versions()
        for old, new in pairwise(found):
            seen[new.comparison.verdict] += 1
            gap = new.measure.sign * (new.mean - old.mean)
            seen["by its mean"] += gap > (new.high - new.low + old.high - old.low) / 8**0.5
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(
    "given", [{"bots": 8}, {"bots": 8, "preset": SHARE}, {"bots": 16, "opponents": 6}]
)
def test_a_changed_field_seldom_makes_a_version_look_better(tmp_path, given):
    seen = unchanged_bot(tmp_path, 20, **given)
    print(given, dict(seen))
    assert max(seen["better"], seen["worse"]) <= 7
    assert seen["unsure"] >= 80
    assert seen["by its mean"] >= 30
