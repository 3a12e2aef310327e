"""Turns two bots, and the company they keep at a larger table, into a duel's plan."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from referee.errors import BadInput
from referee.game.presets import DEFAULT
from referee.results.duel import default_margin
from referee.tournament.entries import find_bot
from referee.tournament.plan import Duel
from referee.tournament.settings import MAX_HANDS, Draft, read_draft, read_rules

COMPANY = "sample:keeper"


def draft_duel(
    rivals: Sequence[str],
    company: Sequence[str],
    flags: dict[str, Any],
    margin: float | None,
    max_hands: int,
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
    for reference in dict.fromkeys([*rivals, *others]):
        find_bot(reference)
    plan, entries = read_draft(None, flags | {"bots": [*rivals, *others], "series": 10})
    rest = range(2, len(plan.bots))
    plan = replace(
        plan,
        name=f"{plan.bots[0].name} v {plan.bots[1].name}",
        duel=Duel(default_margin(plan.rules) if margin is None else margin, max_hands),
        tables=[(0, *rest), (1, *rest)] if others else [(0, 1)],
    )
    least_hands = plan.matches_per_block * (1 if plan.rules.target else plan.rules.hands)
    if max_hands < least_hands:
        raise BadInput(f"--max-hands: one series from every seat is {least_hands:,} hands")
    series = min(max_hands // least_hands, flags["series"] or max_hands)
    return Draft(replace(plan, series=series), entries)
