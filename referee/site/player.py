"""What a site that takes uploads has done by processes apart from its server."""

import time
from contextlib import suppress

from referee.analysis.hands.faults import Incident
from referee.entries import folders
from referee.entries.manifest import Bot
from referee.entries.references import uploaded
from referee.errors import BadInput, CannotContinue
from referee.jobs.admission import try_out_all
from referee.jobs.rounds.playing import located
from referee.jobs.update import Request, update
from referee.jobs.watcher import Run, Watcher
from referee.site.people import require_league
from referee.store.files import InUse
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results
from referee.workers.pool import Pool
from referee.workers.quickest_first import QuickestFirst

_LOOK_SECONDS = 0.25
_RETRY_SECONDS = 30
_PLAY_PER_SETUP = 3  # a round plays at least this many times as long as it took to open


def require_sandboxed(results: Results) -> None:
    require_league(results)
    if not (sandbox := located(results.plan, results.path).sandbox):
        raise BadInput(
            f"{results.path}: --submissions runs strangers' code, so the league must be "
            "sandboxed; start it with `referee run --sandbox`"
        )
    sandbox.require()


def check_upload(run: Run, number: int) -> None:
    """Admits it as `update` would, but in a folder of its own, so that no round is disturbed."""
    with open_results(run.path) as results:
        require_sandboxed(results)
        inbox, plan = Inbox(results), located(results.plan, run.path)
    for submission in (one for one in inbox.waiting() if one.id == number):
        verdict = uploaded(inbox.path_of(submission), submission.name, plan.intake)
        if isinstance(verdict, Bot):
            (checks := inbox.folder / "checks").mkdir(exist_ok=True)
            with folders.scratch(checks) as aside, Pool(1, run.watcher.tick) as pool:
                apart = run._replace(path=aside / "check")
                verdict = try_out_all(apart, plan, [verdict], {}, pool)[0].verdict
        if isinstance(verdict, Bot):
            inbox.accept(submission)
        else:
            inbox.reject(submission, verdict.reason, verdict.output)


def keep_playing(run: Run) -> None:
    """Plays a round whenever an upload is accepted. It holds the lock only while it does."""
    with open_results(run.path) as results:
        require_sandboxed(results)
        steward = _Steward(run.watcher, Inbox(results))
        retry = 0.0 if not results.complete else float("inf")
    run = run._replace(watcher=steward, order=QuickestFirst().play)
    while True:
        if steward.has_news() or time.monotonic() > retry:
            steward.begin()
            try:
                update(run, Request(unattended=True))
                retry = float("inf")
            except (_CutShort, InUse):
                retry = 0.0
            except (BadInput, CannotContinue) as error:
                steward.notice(f"Cannot play, and will try again in {_RETRY_SECONDS} s: {error}")
                retry = time.monotonic() + _RETRY_SECONDS
            steward.stage("", None)
        steward.tick()
        time.sleep(_LOOK_SECONDS)


class _CutShort(Exception):
    """Whole observations stay, and the next round plays what is missing."""


class _Steward:
    """Watches a round, and stops it when there is a newer upload to take in."""

    def __init__(self, watcher: Watcher, inbox: Inbox) -> None:
        self._watcher, self._inbox = watcher, inbox
        self._taken: list[int] = []
        self._began, self._next_look = 0.0, float("inf")

    def has_news(self) -> bool:
        return [one.id for one in self._inbox.playing()] != self._taken

    def begin(self) -> None:
        self._taken, self._began = [one.id for one in self._inbox.playing()], time.monotonic()

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        now = time.monotonic()
        earliest = now + _PLAY_PER_SETUP * (now - self._began)
        self._next_look = earliest if label == "Playing" else float("inf")

    def advance(self, status: str = "") -> None:
        pass

    def tick(self) -> None:
        self._watcher.tick()
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            with suppress(CannotContinue):  # the round is worth finishing even so
                if self.has_news():
                    raise _CutShort

    def notice(self, text: str) -> None:
        self._watcher.notice(text)

    def first_fault(self, incident: Incident) -> None:
        pass
