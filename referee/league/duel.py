"""Turns two bots, and the company they keep at a larger table, into a duel's draft."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from referee.bots.manifest import Intake
from referee.bots.references import find_bot
from referee.errors import BadInput
from referee.game.presets import DEFAULT
from referee.results.duel import LEAST_SERIES
from referee.schedule.designs import Duel
from referee.schedule.measures import measure_for
from referee.schedule.tournament_file import MAX_HANDS, Draft, read_draft, read_intake, read_rules

COMPANY = "sample:keeper"
_HANDS_TO_A_TARGET = 20  # a high guess at the length of a series


def draft_duel(
    rivals: Sequence[str],
    company: Sequence[str],
    flags: dict[str, Any],
    margin: float | None,
    max_hands: int,
    luck: bool = False,
) -> Draft:
    if len(rivals) != 2:
        raise BadInput(f"a duel is between two bots, not {len(rivals)}")
    numbers = (
        ("--margin", margin, 0),
        ("--max-hands", max_hands, 1),
        ("--series", flags["series"], 1),
    )
    for option, value, least in numbers:
        if value is not None and not least <= value <= MAX_HANDS:
            raise BadInput(f"{option} must be from {least} to {MAX_HANDS:,}")
    size = read_rules(flags["preset"] or DEFAULT, flags["table_size"])[0].players
    if size == 2 and company:
        raise BadInput("--with is for tables of three or more; add --table-size")
    if size > 2 and len(company) >= size:
        raise BadInput(f"--with: a table of {size} has room for {size - 1} other bots")
    company = company or [COMPANY]
    others = [company[seat % len(company)] for seat in range(size - 1)] if size > 2 else []
    intake = read_intake(flags["preset"] or DEFAULT, Intake(bool(flags.get("uploads"))))
    for reference in [*rivals, *others]:
        find_bot(reference, intake)
    settings, _, entries = read_draft(None, flags | {"bots": [*rivals, *others], "series": 10})
    rules = settings.rules
    duel = Duel(measure_for(rules).margin if margin is None else margin, max_hands, luck)
    seatings = duel.possible_tables(len(entries.bots), size) * size
    least_hands = seatings * (1 if rules.target else rules.hands)
    if max_hands < least_hands:
        raise BadInput(f"--max-hands: one series from every seat is {least_hands:,} hands")
    series = min(max_hands // least_hands, flags["series"] or max_hands)
    name = " v ".join(bot.name for bot in entries.bots[:2])
    return Draft(replace(settings, name=name, series=series), duel, entries)


def budget_notices(draft: Draft, max_hands: int, series: int | None) -> Iterator[str]:
    """What to say before play, if these options leave no room for a verdict."""
    rules = draft.settings.rules
    seatings = draft.design.possible_tables(len(draft.entries.bots), rules.players) * rules.players
    needs = f"for a verdict, which needs at least {LEAST_SERIES} series"
    length = min(rules.hands, _HANDS_TO_A_TARGET) if rules.target else rules.hands
    hands = LEAST_SERIES * seatings * length
    instead = "the duel will end undecided, with a fixed-size interval from 2 series on."
    if series and series < LEAST_SERIES:
        yield f"--series {series} is too few {needs}. So {instead}"
    elif max_hands < hands and rules.target:
        yield f"--max-hands {max_hands:,} may be too few {needs}. If so, {instead}"
    elif max_hands < hands:
        yield f"--max-hands {max_hands:,} is too few {needs} ({hands:,} hands). So {instead}"
