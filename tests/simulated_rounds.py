"""A stored league that goes on for many rounds. Its scores are made up, and it has no hands."""

from random import Random

from msgspec.structs import replace

from referee.bots.manifest import Bot, Version
from referee.schedule import next_round
from referee.store import writer
from referee.store.reader import open_results
from referee.store.records import PlayedMatch
from tests.results.simulation import league


def version(entry, number=1):
    return Version(entry, number, Bot(f"bot{entry}", "sample", "keeper", ("bot",)))


def begin(path, plan, versions=None):
    writer.create(path, plan, versions or [*map(version, plan.lineup)])


def open_round(path, lineup, versions=None, **changes):
    with open_results(path) as results:
        last = results.plan
        plan = replace(
            last,
            round=last.round + 1,
            first_match=last.first_match + last.match_count,
            lineup=dict(sorted(lineup.items())),
            seed=f"round {last.round + 1}",
            **changes,
        )
        plan = next_round.with_tables(plan, last, results)
    with writer.open_writer(path, print) as output:
        output.revise(plan, versions or [version(*one) for one in lineup.items()])
    return plan


def unplayed(path):
    with open_results(path) as results:
        return [m for left in results.unplayed() for m in left.plan.matches() if left.wants(m)]


def play(path, matches=None):
    """By default, all that are left."""
    chosen = unplayed(path) if matches is None else matches
    made_up = league([[one] for one in chosen], lambda bot, _: 10 + bot % 60 / 6, Random(1))
    with open_results(path) as results:
        plan = results.plan
    with writer.open_writer(path, print) as output:
        output.store([PlayedMatch(one, [], [], [b""] * len(one.seats)) for one in made_up])
        if matches is None:
            output.complete(plan)
