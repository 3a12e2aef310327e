"""Luck has a mean of zero, and what is left of a result is still measured rightly."""

from math import sqrt
from random import Random
from statistics import fmean, stdev

import pytest
from msgspec.structs import replace

from referee.display.terminal.progress import Progress
from referee.game.presets import resolve
from referee.league.context import Context
from referee.league.luck import luck_of
from referee.results.luck.adjusted import Luck
from referee.schedule.measures import LUCK_PARTS, luck_in
from referee.store.reader import open_results
from tests.stored_runs import store

pytestmark = pytest.mark.slow
BOTS = {"weak": 0.5, "strong": 0, "faulty": 0.2}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize(("preset", "seats"), [("classic", 2), ("last-card", 3), ("switch", 3)])
def test_nobody_is_lucky_in_the_long_run(tmp_path, preset, seats):
    """Without duplicate deals, so that the luck of the deal does not simply cancel."""
    bots, series = dict([*BOTS.items()][:seats]), -(-2000 // seats)
    given = {"series": series, "series_per_match": 5, "duplicate": False}
    path = store(
        tmp_path / "a.db", bots, resolve(preset, seats), crashes={"faulty": 0.005}, **given
    )
    with open_results(path) as results:
        luck = luck_of(results, Context(results.path, Progress(), 2))
    for bot in luck.league.bots:
        own = [
            series[one.match.entries.index(bot.entry)] / LUCK_PARTS / 10
            for one in luck.summaries
            for series in luck_in(one.series)
        ]
        errors = fmean(own) / (stdev(own) / sqrt(len(own)))
        print(f"{preset}, {bot.bot}: {fmean(own):+.3f} a hand, {errors:+.1f} standard errors")
        assert bot.hands >= 20_000
        assert (bot.faults > 200) == (bot.bot == "faulty")
        assert abs(errors) < 3.5


def test_variance_is_halved_and_intervals_still_cover(referee):
    referee("run", "sample:tracker", "sample:keeper", "--series", 300, "--seed", 1, "--out", "a.db")
    real, adjusted = (
        referee.json("table", "a.db", "--view", "pairs", *luck)["pairs"][0]
        for luck in ([], ["--luck"])
    )
    assert ((real["high"] - real["low"]) / (adjusted["high"] - adjusted["low"])) ** 2 >= 2

    # Leagues of 20 series are drawn from these, whose own means are then the truth.
    with open_results(referee.folder / "a.db") as results:
        whole = luck_of(results, Context(results.path, Progress(), 2))
        seatings = [
            [one for one in whole.summaries if one.match.entries[0] == first] for first in (0, 1)
        ]
        series = [[one for match in own for one in match.series] for own in seatings]
        random, covered = Random(1), []
        for _ in range(2000):
            drawn = random.choices(range(300), k=20)
            league = [
                own[0]._replace(
                    match=replace(own[0].match, series=20), series=[s[n] for n in drawn]
                )
                for own, s in zip(seatings, series, strict=True)
            ]
            for bot in Luck(results, league).league.bots:
                covered.append(bot.low <= whole.league.by_entry[bot.entry].mean <= bot.high)
    print(f"covered: {fmean(covered):.1%}")
    assert 0.93 <= fmean(covered) <= 0.97
