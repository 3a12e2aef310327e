"""Gives an upload the start-up check, in a process apart from the server."""

from referee.errors import BadInput
from referee.jobs import uploads
from referee.jobs.context import Context
from referee.jobs.rounds.playing import located
from referee.site.people import require_league
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results


def require_sandboxed(results: Results) -> None:
    require_league(results)
    if not (sandbox := located(results.plan, results.path).sandbox):
        raise BadInput(
            f"{results.path}: --submissions runs strangers' code, so the league must be "
            "sandboxed; start it with `referee run --sandbox`"
        )
    sandbox.require()


def check_upload(context: Context, number: int) -> None:
    """Accepts or rejects it. It needs no lock on the results, so no round is held up."""
    with open_results(context.path) as results:
        require_sandboxed(results)
        inbox, plan = Inbox(results), located(results.plan, context.path)
    for submission in (one for one in inbox.waiting() if one.id == number):
        if refusal := uploads.check(context, plan, inbox, submission):
            inbox.reject(submission, refusal.reason, refusal.output)
        else:
            inbox.accept(submission)
        uploads.release_copies(context.path, inbox, submission.name)
