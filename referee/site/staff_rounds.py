"""The rounds that the staff ask the player for. Each may be begun again after a kill."""

import msgspec
from msgspec.structs import replace

from referee.league.changed_settings import Approval, differences
from referee.league.context import Context
from referee.league.current_entries import UnusableSettings
from referee.league.match import Workers
from referee.league.playing import located
from referee.league.update import Request, update
from referee.store.inbox import Inbox
from referee.store.reader import open_results


def apply_approved(context: Context, inbox: Inbox, workers: Workers) -> bool:
    """Puts in force the settings that the staff were shown, whatever the file says by now."""
    if not (encoded := inbox.approved_settings()):
        return False
    approval = msgspec.json.decode(encoded, type=Approval)
    with open_results(context.path) as results:
        changes = differences(located(results.plan, context.path), approval.settings)
    # Once its round has been opened, nothing differs, so nothing is replayed twice.
    fresh = approval.replays and any(one.replays for one in changes)
    try:
        update(context, Request(fresh=fresh, unattended=True, approved=approval.settings), workers)
    except UnusableSettings as error:
        inbox.record_action("referee", f"Could not apply the tournament file: {error}")
        inbox.clear_approved(encoded)
        return False
    inbox.clear_approved(encoded)
    return True


def play_final(context: Context, inbox: Inbox, workers: Workers) -> bool:
    """Says whether there is one. While it stands, the tournament file is not followed."""
    if not (final := inbox.final()):
        return False
    with open_results(context.path) as results:
        plan, complete = results.plan, results.complete
    if final.after is None:
        was, final = final, replace(final, state="playing", after=plan.round)
        inbox.advance_final(was, final)
    # The results say whether its round was opened, since no note could be written in the same step.
    opened = plan.since > (final.after or 0)
    over = final.state == "done" or (opened and complete and plan.settling is not None)
    request = Request(unattended=True, stored_settings=True)
    if not over:
        request = request._replace(fresh=not opened, places=final.places)
    update(context, request, workers)
    inbox.advance_final(final, replace(final, state="done"))
    return True
