"""Decides which uploads are checked when. One that could not be checked waits, and is retried."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

import trio

from referee.errors import CannotContinue
from referee.host import cores
from referee.site.supervisor import ChildPipes, Supervisor
from referee.store.inbox import Inbox, Submission

_LEAST_CHECKERS = 4
_CHECK_SECONDS = 3600  # a build and a start-up have their own limits, so this is for a hang of ours
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 15
_GIVE_WAY_SECONDS = 60  # after which a check is put off for its author's newer upload
_CRASHES = 3
_OVERTAKEN = "it could not be checked, and a newer upload of yours has taken its place"


@dataclass
class _Retry:
    due: float = 0
    pause: float = _FIRST_PAUSE_SECONDS
    crashes: int = 0  # in a row


@dataclass
class _Check:
    upload: Submission
    began: float = inf
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)


class CheckQueue:
    """One at a time for each entrant, oldest first, so a slow build holds up only its own."""

    def __init__(self, supervisor: Supervisor, inbox: Inbox, ended: Callable[[], None]) -> None:
        self._supervisor, self._inbox, self._ended = supervisor, inbox, ended
        self._health = supervisor.health
        self._checks: dict[str, _Check] = {}  # by entrant
        self._retries: dict[int, _Retry] = {}  # by upload
        # Retries have places of their own, so that they never keep a new upload waiting.
        places = max(_LEAST_CHECKERS, cores.available())
        self._new, self._again, self._after_crash = map(trio.CapacityLimiter, (places, places, 1))

    async def start_due(self, tasks: trio.Nursery) -> bool:
        """Says whether anything waits, which may become due with no change to the inbox."""
        try:
            waiting = await trio.to_thread.run_sync(self._inbox.waiting)
        except CannotContinue as error:
            self._health.report("inbox", f"no upload can be checked: {error}")
            return True
        self._health.report("inbox", "")
        for settled in self._retries.keys() - {one.id for one in waiting}:
            del self._retries[settled]
            self._health.report_upload(settled, "")
        by_name = defaultdict[str, list[Submission]](list)
        for one in waiting:
            by_name[one.name].append(one)
        for name, own in by_name.items():
            if check := self._checks.get(name):
                self._give_way(check, own)
            elif upload := self._next_of(own):
                self._checks[name] = _Check(upload)
                tasks.start_soon(self._run, self._checks[name])
        return bool(waiting)

    def _next_of(self, own: list[Submission]) -> Submission | None:
        def due(one: Submission) -> float:
            return self._retries[one.id].due if one.id in self._retries else -inf

        first = min(own, key=due)
        return first if due(first) <= trio.current_time() else None

    def _give_way(self, check: _Check, own: list[Submission]) -> None:
        number, seconds = check.upload.id, trio.current_time() - check.began
        newer = [one.id for one in own if one.id > number]
        untried = any(one not in self._retries for one in newer)
        if (untried and number in self._retries) or (newer and seconds > _GIVE_WAY_SECONDS):
            check.scope.cancel()

    async def _run(self, check: _Check) -> None:
        upload, said, crash = check.upload, bytearray(), None
        retry = self._retries.get(upload.id)

        async def listen(checker: ChildPipes) -> None:
            async for more in checker.stdout:
                said.extend(more)

        with check.scope:
            async with (
                self._new if not retry else self._after_crash if retry.crashes else self._again
            ):
                check.began = trio.current_time()
                crash = await self._supervisor.run(
                    "check", "--upload", str(upload.id), talk=listen, seconds=_CHECK_SECONDS
                )
        why = said.decode(errors="replace").strip() or (crash and f"its check {crash}")
        if why or check.scope.cancelled_caught:
            retry = self._retries.setdefault(upload.id, _Retry())
            retry.due = trio.current_time() + retry.pause
            retry.pause = min(_LONGEST_PAUSE_SECONDS, 2 * retry.pause)
        if why and retry:
            retry.crashes = retry.crashes + 1 if crash else 0
            waits = f"upload {upload.id}, by {upload.name}, waits and will be tried again"
            self._health.report_upload(upload.id, f"{waits}: {why}")
            if retry.crashes >= _CRASHES:
                await trio.to_thread.run_sync(self._reject_if_overtaken, upload)
        del self._checks[upload.name]
        self._ended()

    def _reject_if_overtaken(self, upload: Submission) -> None:
        """It can no longer play, and may be what kills its checker."""
        with suppress(CannotContinue):
            own = self._inbox.submissions(upload.name)
            if any(one.id > upload.id and one.state == "accepted" for one in own):
                self._inbox.reject(upload, _OVERTAKEN)
