"""A league, a duel or a gauntlet, from what a person asked for to its results.

The commands and `referee.api` both go through here: they make a draft, play it, and weigh its luck.
"""

from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from msgspec.structs import replace

from referee.bots.references import Reference, find_bot, find_bots
from referee.errors import BadInput
from referee.game.rules import Rules
from referee.league.context import Context
from referee.league.forecast import Preview
from referee.league.run import Announce, preview, start
from referee.results.duel import LEAST_SERIES
from referee.results.luck.adjusted import Luck, require_scores
from referee.schedule.designs import Duel, Gauntlet, gauntlet_name
from referee.schedule.tournament_file import (
    MAX_HANDS,
    Draft,
    Flags,
    draft_of,
    is_tournament_file,
    read_draft,
    read_settings,
)
from referee.store.reader import Results


def draft_league(given: Sequence[Reference], flags: Flags) -> Draft:
    """`given` holds the bots, or one tournament file."""
    files = [one for one in given if isinstance(one, str) and is_tournament_file(one)]
    if not files:
        return read_draft(None, flags | {"bots": list(given)})
    if len(given) > 1:
        raise BadInput(f"{files[0]} is a tournament file, so give it alone or give only bots")
    return read_draft(Path(files[0]), flags)


def play_draft(
    context: Context, draft: Draft, luck: bool = False, announce: Announce | None = None
) -> None:
    _check_draft(context, draft, luck)
    start(context, draft, announce=announce)


def preview_draft(context: Context, draft: Draft, luck: bool = False) -> Preview:
    _check_draft(context, draft, luck)
    return preview(context, draft)


def _check_draft(context: Context, draft: Draft, luck: bool) -> None:
    for notice in budget_notices(draft):
        context.watcher.notice(notice)
    if luck:
        expect_luck(draft.settings.rules)


def expect_luck(rules: Rules) -> None:
    """Refuses `--luck` before anything is played, if it cannot be had afterwards."""
    require_scores(rules)
    import_module("referee.league.luck")


def weigh(context: Context, results: Results) -> Luck:
    expect_luck(results.plan.rules)
    from referee.league.luck import luck_of  # which needs an extra

    return luck_of(results, context)


COMPANY = "sample:keeper"
_DUEL_HANDS = 100_000
_HANDS_TO_A_TARGET = 20  # a high guess at the length of a series


def draft_duel(
    rivals: Sequence[Reference],
    company: Sequence[Reference],
    flags: Flags,
    margin: float | None = None,
    max_hands: int | None = None,
    luck: bool = False,
) -> Draft:
    if len(rivals) != 2:
        raise BadInput(f"a duel is between two bots, not {len(rivals)}")
    max_hands = _DUEL_HANDS if max_hands is None else max_hands
    numbers = (
        ("--margin", margin, 0),
        ("--max-hands", max_hands, 1),
        ("--series", flags.get("series"), 1),
    )
    for option, value, least in numbers:
        if value is not None and not least <= value <= MAX_HANDS:
            raise BadInput(f"{option} must be from {least} to {MAX_HANDS:,}")
    settings = read_settings(None, flags)
    rules, size = settings.rules, settings.rules.players
    if size == 2 and company:
        raise BadInput("--with is for tables of three or more; add --table-size")
    if size > 2 and len(company) >= size:
        raise BadInput(f"--with: a table of {size} has room for {size - 1} other bots")
    company = company or [COMPANY]
    others = [company[seat % len(company)] for seat in range(size - 1)] if size > 2 else []
    for reference in [*rivals, *others]:
        find_bot(reference, settings.intake)
    duel = Duel(settings.measure.margin if margin is None else margin, max_hands, luck)
    seatings = duel.possible_tables(len(rivals) + len(others), size) * size
    least_hands = seatings * (1 if rules.target else rules.hands)
    if max_hands < least_hands:
        raise BadInput(f"--max-hands: one series from every seat is {least_hands:,} hands")
    series = min(max_hands // least_hands, flags.get("series") or max_hands)
    settings = replace(settings, design=duel, series=series, references=[*rivals, *others])
    settings, entries = draft_of(settings)
    name = " v ".join(bot.name for bot in entries.bots[:2])
    return Draft(replace(settings, name=name), entries)


def budget_notices(draft: Draft) -> Iterator[str]:
    """What to say before play, if a duel's options leave no room for a verdict."""
    rules, duel = draft.settings.rules, draft.settings.design
    if not isinstance(duel, Duel):
        return
    max_hands, series = duel.max_hands, draft.settings.flags.get("series")
    seatings = duel.possible_tables(len(draft.entries.bots), rules.players) * rules.players
    needs = f"for a verdict, which needs at least {LEAST_SERIES} series from each seat"
    length = min(rules.hands, _HANDS_TO_A_TARGET) if rules.target else rules.hands
    hands = LEAST_SERIES * seatings * length
    instead = "the duel will end undecided, with at best a fixed-size interval."
    if series and series < LEAST_SERIES:
        yield f"--series {series} is too few {needs}. So {instead}"
    elif max_hands < hands and rules.target:
        yield f"--max-hands {max_hands:,} may be too few {needs}. If so, {instead}"
    elif max_hands < hands:
        yield f"--max-hands {max_hands:,} is too few {needs} ({hands:,} hands). So {instead}"


def draft_gauntlet(
    candidates: Sequence[Reference], against: Sequence[Reference], flags: Flags, luck: bool = False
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
    design = Gauntlet(against=(len(candidates), len(references)), luck=luck)
    name = gauntlet_name([bot.name for bot in field.bots])
    return draft_of(replace(settings, name=name, design=design, references=references))
