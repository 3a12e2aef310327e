"""Turns candidates and a field into a gauntlet's draft."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.bots.references import find_bots
from referee.errors import BadInput
from referee.schedule.designs import Gauntlet
from referee.schedule.naming import gauntlet_name
from referee.schedule.tournament_file import Draft, read_draft, read_settings


def draft_gauntlet(
    candidates: Sequence[str], against: Sequence[str], flags: dict[str, Any]
) -> Draft:
    settings, *_ = read_settings(None, flags | {"bots": []})
    confined = settings.sandbox is not None
    field = find_bots(against, Path(), confined=confined, intake=settings.intake)
    if not field.bots:
        raise BadInput(f"--against: {field.excluded[0].bot}: {field.excluded[0].reason}")
    # As in a duel, too small a field fills a table with more of the same.
    lacking = max(0, settings.rules.players - 1 - len(field.bots))
    references = [*candidates, *against, *islice(cycle(against), lacking)]
    settings, _, entries = read_draft(None, flags | {"bots": references})
    design = Gauntlet(against=(len(candidates), len(references)))
    name = gauntlet_name([bot.name for bot in field.bots])
    return Draft(replace(settings, name=name), design, entries)
