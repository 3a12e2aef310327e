"""Turns candidates and a field into a gauntlet's draft."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from msgspec.structs import replace

from referee.bots.references import Reference, find_bots
from referee.errors import BadInput
from referee.schedule.designs import Gauntlet
from referee.schedule.naming import gauntlet_name
from referee.schedule.tournament_file import Draft, Flags, draft_of, read_settings


def draft_gauntlet(
    candidates: Sequence[Reference], against: Sequence[Reference], flags: Flags
) -> Draft:
    if not (candidates and against):
        raise BadInput("a gauntlet needs at least one bot, and at least one to play against")
    settings = read_settings(None, flags)
    sandboxed = settings.sandbox is not None
    field = find_bots(against, Path(), sandboxed=sandboxed, intake=settings.intake)
    if not field.bots:
        raise BadInput(f"--against: {field.excluded[0].bot}: {field.excluded[0].reason}")
    # As in a duel, too small a field fills a table with more of the same.
    lacking = max(0, settings.rules.players - 1 - len(field.bots))
    references = [*candidates, *against, *islice(cycle(against), lacking)]
    design = Gauntlet(against=(len(candidates), len(references)))
    name = gauntlet_name([bot.name for bot in field.bots])
    return draft_of(replace(settings, name=name, design=design, references=references))
