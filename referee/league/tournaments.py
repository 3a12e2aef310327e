"""A league, a duel or a gauntlet, from what a person asked for to its results.

The commands and `referee.api` both go through here: they make a draft, play it, and weigh its luck.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from referee.bots.references import Reference
from referee.errors import BadInput
from referee.game.rules import Rules
from referee.league.context import Context
from referee.league.duel import budget_notices
from referee.league.run import start
from referee.results.luck.adjusted import Luck, require_scores
from referee.schedule.tournament_file import Draft, Flags, is_tournament_file, read_draft
from referee.store.reader import Results


def draft_league(given: Sequence[Reference], flags: Flags) -> Draft:
    """`given` holds the bots, or one tournament file."""
    files = [one for one in given if isinstance(one, str) and is_tournament_file(one)]
    if not files:
        return read_draft(None, flags | {"bots": list(given)})
    if len(given) > 1:
        raise BadInput(f"{files[0]} is a tournament file, so give it alone or give only bots")
    return read_draft(Path(files[0]), flags)


def play_draft(context: Context, draft: Draft, luck: bool = False) -> None:
    for notice in budget_notices(draft):
        context.watcher.notice(notice)
    if luck:
        expect_luck(draft.settings.rules)
    start(context, draft)


def expect_luck(rules: Rules) -> None:
    """Refuses `--luck` before anything is played, if it cannot be had afterwards."""
    require_scores(rules)
    import_module("referee.league.luck")


def weigh(context: Context, results: Results) -> Luck:
    expect_luck(results.plan.rules)
    from referee.league.luck import luck_of  # which needs an extra

    return luck_of(results, context)
