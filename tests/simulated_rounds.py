"""A stored league that goes on for many rounds. Its scores are made up, and it has no hands."""

from random import Random

from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.league.apply import apply, create
from referee.league.changes import Enter, PutSettings, Refuse, Remove
from referee.results.versions import recap_of
from referee.schedule.designs import Gauntlet
from referee.store.reader import open_results, read_present
from referee.store.records import PlayedMatch
from referee.store.writer import open_writer
from tests.results.simulation import league


def bot(entry, number=1):
    return Bot(f"bot{entry}", "sample", "keeper", ("bot",), digest=str(number))


def begin(path, plan, bots=None):
    """Queues the matches of a plan that `first_round` made."""
    bots, settings = bots or [*map(bot, plan.lineup)], replace(plan.settings, seed=plan.seed)
    if isinstance(plan.design, Gauntlet):
        field = tuple(bots[entry].name for entry in plan.design.field)
        settings = replace(settings, design=replace(plan.design, field_names=field))
    create(path, settings, [*map(Enter, bots), *map(Refuse, plan.excluded)])


def change(path, *changes):
    """Applies them as `update` would, and returns the plan."""
    with open_writer(path, print) as output:
        event = apply(output, *changes)
        if event and event.opens_round and event.recap is None:
            output.note_recap(event.round.number, recap_of(path, event.round.number))
    with open_results(path) as results:
        return results.plan


def open_round(path, lineup, *changes, **settings):
    """`lineup` has the version of each entry that is to play. Versions must come in order."""
    now = read_present(path)
    gone = [name for name, entry in now.ids.items() if entry not in lineup]
    entering = [Enter(bot(*one)) for one in sorted(lineup.items() - now.lineup.items())]
    wanted = PutSettings(replace(now.settings, **settings))
    return change(path, wanted, *entering, *map(Remove, gone), *changes)


def unplayed(path):
    with open_results(path) as results:
        return results.unplayed()


def made_up(matches):
    summaries = league([[one] for one in matches], lambda bot, _: 10 + bot % 60 / 6, Random(1))
    return [PlayedMatch(one, [], [], [b""] * len(one.seats)) for one in summaries]


def play(path, matches=None):
    """By default, all that are left."""
    with open_writer(path, print) as output:
        output.store(made_up(unplayed(path) if matches is None else matches))
        if matches is None:
            output.seal()
