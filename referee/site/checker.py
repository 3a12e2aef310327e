"""Gives an upload the start-up check and its first hands, in a process apart from the server."""

import sys
import traceback

from referee.errors import BadInput, CannotContinue
from referee.league import uploads
from referee.league.context import Context
from referee.league.playing import located
from referee.site.people import require_league
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results


def require_sandboxed(results: Results) -> None:
    require_league(results)
    uploads.require_inbox(results)
    if not (sandbox := located(results.plan, results.path).sandbox):
        raise BadInput(
            f"{results.path}: --submissions runs strangers' code, so the league must be "
            "sandboxed; start it with `referee run --sandbox`"
        )
    sandbox.require()


def check_upload(context: Context, number: int) -> None:
    """Accepts or rejects it, or else prints what kept it from doing so.

    It needs no lock on the results, so no round is held up.
    """
    try:
        with open_results(context.path) as results:
            require_sandboxed(results)
            inbox, plan = Inbox(results), located(results.plan, context.path)
        for upload in (one for one in inbox.waiting() if one.id == number):
            uploads.settle(context, plan, inbox, upload)
    except (BadInput, CannotContinue, OSError) as error:
        print(error)
    except Exception:  # not on stderr, which would have it again at every retry
        print(f"a bug in referee: {traceback.format_exc()}")
        sys.exit(1)
