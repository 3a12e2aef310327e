"""Gives an upload the start-up check, in a process apart from the server."""

from referee.entries import folders
from referee.entries.manifest import Bot
from referee.entries.references import uploaded
from referee.errors import BadInput
from referee.jobs.admission import try_out_all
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
    """Admits it as `update` would, but in a folder of its own, so that no round is disturbed."""
    with open_results(context.path) as results:
        require_sandboxed(results)
        inbox, plan = Inbox(results), located(results.plan, context.path)
    for submission in (one for one in inbox.waiting() if one.id == number):
        verdict = uploaded(inbox.path_of(submission), submission.name, plan.intake)
        if isinstance(verdict, Bot):
            (checks := inbox.folder / "checks").mkdir(exist_ok=True)
            with folders.scratch(checks) as aside, context.pool(1) as pool:
                apart = context._replace(path=aside / "check")
                verdict = try_out_all(apart, plan, [verdict], {}, pool)[0].verdict
        if isinstance(verdict, Bot):
            inbox.accept(submission)
        else:
            inbox.reject(submission, verdict.reason, verdict.output)
