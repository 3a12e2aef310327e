"""All that the runner gives to its pool but matches, and when each is due.

Nothing here is lost with the runner, because what waits is read from the two databases. Each kind
has places of its own, on top of the league's workers, so no kind starves another.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from referee.errors import BadInput, CannotContinue
from referee.host import cores
from referee.league import match
from referee.league.context import Context
from referee.league.pool import Done, Pool, report_started
from referee.league.trying import Outdated, check_upload
from referee.site.health import upload_subject
from referee.site.trials.playing import run_trial
from referee.store.private import PrivateFolder, Trial, Upload

_HANG_SECONDS = 3600  # a build and a start-up have their own limits, so this is for a hang of ours
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 15
_LEAST_CHECKS = 4
_GIVE_WAY_SECONDS = 60  # after which a check is put off for its author's newer upload
_CRASHES = 3
_OVERTAKEN = "it could not be checked, and a newer upload of yours has taken its place"
_CROWD = 4  # other entrants waiting. More than this, and than twice the places, shortens trials
_QUICK_SECONDS = 2  # after which a job that is not yet under way gives up its place, and goes on
_MOST_SLOW = 16  # of one kind that may go on so, since each takes memory


class Attempt(NamedTuple):
    result: Any = None
    failure: str | None = None  # "" if it was only put off
    crashed: bool = False


class Chore(NamedTuple):
    subject: str  # there is one chore at a time for each
    work: Callable[[], object]
    trouble: str | None  # what the staff are told before the reason. With None it has no setback
    then: Callable[[Attempt], object] = bool
    seconds: float = _HANG_SECONDS


@dataclass
class Setback:
    due: float = 0
    pause: float = _FIRST_PAUSE_SECONDS
    crashes: int = 0  # in a row
    trouble: str = ""


class _Running(NamedTuple):
    chore: Chore
    ticket: int
    began: float


class Chores:
    """Runs them, and remembers which failed. Such a one is due again after a growing pause."""

    def __init__(self, pool: Pool) -> None:
        self.running: dict[str, _Running] = {}  # both are by subject
        self.setbacks: dict[str, Setback] = {}
        self._pool = pool

    def troubles(self) -> dict[str, str]:
        return {subject: one.trouble for subject, one in self.setbacks.items() if one.trouble}

    def due_at(self, subject: str) -> float:
        if subject in self.running:
            return inf
        return self.setbacks[subject].due if subject in self.setbacks else -inf

    def is_due(self, subject: str) -> bool:
        return self.due_at(subject) <= monotonic()

    def age(self, subject: str) -> float:
        return monotonic() - self.running[subject].began

    def is_slow(self, subject: str) -> bool:
        """One that has called `report_started` is past its builds, and keeps its place."""
        started = self.running[subject].ticket in self._pool.started
        return not started and self.age(subject) > _QUICK_SECONDS

    def has_room(self, beside: Collection[str], places: int) -> bool:
        """Whether another may start beside these running ones, which share so many places."""
        return len(beside) - min(sum(map(self.is_slow, beside)), _MOST_SLOW) < places

    def start(self, chore: Chore) -> None:
        try:
            ticket = self._pool.start(_attempt, chore.work, tries=1)
        except CannotContinue as error:
            self._end(chore, Attempt(failure=str(error)))
        else:
            self.running[chore.subject] = _Running(chore, ticket, monotonic())

    def stop(self, subject: str, failure: str = "") -> None:
        chore, ticket, _ = self.running.pop(subject)
        self._pool.stop(ticket)
        self._end(chore, Attempt(failure=failure, crashed=bool(failure)))

    def stop_overdue(self) -> None:
        for subject, (chore, _, _) in list(self.running.items()):
            if self.age(subject) > chore.seconds:
                self.stop(subject, f"it took more than {chore.seconds / 60:.0f} minutes")

    def take(self, done: Done) -> bool:
        """Says whether the job was one of these."""
        for subject, (chore, ticket, _) in self.running.items():
            if ticket == done.ticket:
                del self.running[subject]
                self._end(
                    chore, Attempt(None, str(done.error), True) if done.error else done.result
                )
                return True
        return False

    def forget_setbacks(self, kind: str, but: Container[str] = ()) -> None:
        """`kind` is how their subjects begin."""
        for subject in [one for one in self.setbacks if one.startswith(kind) and one not in but]:
            del self.setbacks[subject]

    def _end(self, chore: Chore, attempt: Attempt) -> None:
        if attempt.failure is None or chore.trouble is None:
            self.setbacks.pop(chore.subject, None)
        else:
            setback = self.setbacks.setdefault(chore.subject, Setback())
            setback.due = monotonic() + setback.pause
            setback.pause = min(_LONGEST_PAUSE_SECONDS, 2 * setback.pause)
            if attempt.failure:
                setback.crashes = setback.crashes + 1 if attempt.crashed else 0
                setback.trouble = f"{chore.trouble}: {attempt.failure}"
        chore.then(attempt)


def _attempt(work: Callable[[], object]) -> Attempt:
    match.finish(None)  # this worker may have kept some of the league's bots, and a core for them
    try:
        return Attempt(work())
    except Outdated:
        return Attempt(failure="")
    except (BadInput, CannotContinue, OSError) as error:
        return Attempt(failure=str(error))


class CheckQueue:
    """One at a time for each entrant, oldest first, so a slow build holds up only its own."""

    def __init__(self, chores: Chores, context: Context, private: PrivateFolder) -> None:
        self._chores, self._context, self._private = chores, context, private
        self._running: dict[str, tuple[Upload, str]] = {}  # by entrant, with its lane
        # Retries have lanes of their own, so that they never keep a new upload waiting.
        self._places = max(_LEAST_CHECKS, cores.available())  # in each lane

    def step(self, waiting: list[Upload]) -> None:
        chores, by_name = self._chores, defaultdict[str, list[Upload]](list)
        for upload in waiting:
            by_name[upload.name].append(upload)
        for upload, _ in list(self._running.values()):
            if upload.id not in {one.id for one in by_name.get(upload.name, ())}:
                chores.stop(upload_subject(upload.id))  # the staff have rejected it
        chores.forget_setbacks("upload ", but={upload_subject(one.id) for one in waiting})
        for name, own in by_name.items():
            if name in self._running:
                self._give_way(self._running[name][0], own)
            else:
                self._start(min(own, key=lambda one: chores.due_at(upload_subject(one.id))))

    def stop_all_but(self, names: Container[str]) -> None:
        for name in [one for one in self._running if one not in names]:
            self._chores.stop(upload_subject(self._running[name][0].id))

    def _start(self, upload: Upload) -> None:
        subject = upload_subject(upload.id)
        setback = self._chores.setbacks.get(subject)
        lane = "new" if not setback else "after a crash" if setback.crashes else "again"
        beside = [upload_subject(one.id) for one, its in self._running.values() if its == lane]
        # A crash may have been for want of memory, so those go one at a time, however slow.
        room = (
            not beside if lane == "after a crash" else self._chores.has_room(beside, self._places)
        )
        if room and self._chores.is_due(subject):
            deadly = bool(setback and setback.crashes >= _CRASHES)
            work = partial(_check, self._context, self._private, upload, deadly)
            trouble = f"upload {upload.id}, by {upload.name}, waits and will be tried again"
            self._running[upload.name] = upload, lane
            self._chores.start(
                Chore(subject, work, trouble, lambda _: self._running.pop(upload.name))
            )

    def _give_way(self, upload: Upload, own: list[Upload]) -> None:
        subject, tried = upload_subject(upload.id), self._chores.setbacks
        newer = {upload_subject(one.id) for one in own if one.id > upload.id}
        slow = self._chores.age(subject) > _GIVE_WAY_SECONDS
        if (subject in tried and newer - tried.keys()) or (newer and slow):
            self._chores.stop(subject)


def _check(context: Context, private: PrivateFolder, upload: Upload, deadly: bool) -> None:
    """One that keeps killing its worker is given up once it can no longer play."""
    own = private.uploads.of(upload.name) if deadly else []
    if any(one.id > upload.id and one.state == "accepted" for one in own):
        private.uploads.reject(upload, _OVERTAKEN)
    else:
        check_upload(context, private, upload)


class TrialQueue:
    """One at a time for each entrant, and as many in play as the league has workers."""

    def __init__(self, chores: Chores, context: Context, private: PrivateFolder) -> None:
        self.trouble = ""  # of the latest that ended
        self._chores, self._context, self._private = chores, context, private
        self._running: dict[str, tuple[str, int]] = {}  # by entrant, a subject and a place
        self._broken: set[int] = set()  # those that have still to be marked so

    def step(self, waiting: list[Trial]) -> None:
        chores, places = self._chores, self._context.workers
        self._broken &= {one.id for one in waiting}
        if self._broken and chores.is_due("trials"):
            broken = [one for one in waiting if one.id in self._broken]
            work = partial(_mark_broken, self._private, broken)
            chores.start(Chore("trials", work, "a trial that failed could not be ended"))
        firsts = {one.name: one for one in reversed(waiting) if one.id not in self._broken}
        due = [
            one for one in waiting if firsts.get(one.name) is one and one.name not in self._running
        ]
        for started, trial in enumerate(due, 1):
            running = self._running.values()
            if not chores.has_room([subject for subject, _ in running], places):
                break
            taken = {place for subject, place in running if not chores.is_slow(subject)}
            place = next(n for n in count() if n not in taken)
            crowded = len(due) - started > max(_CROWD, 2 * places)
            subject = f"trial {trial.id}"
            self._running[trial.name] = subject, place
            work = partial(run_trial, self._private, trial, report_started, place, crowded)
            chores.start(Chore(subject, work, None, partial(self._end, trial)))

    def stop_all_but(self, names: Container[str]) -> None:
        for name in [one for one in self._running if one not in names]:
            self._chores.stop(self._running[name][0])

    def _end(self, trial: Trial, attempt: Attempt) -> None:
        del self._running[trial.name]
        if attempt.failure:
            self._broken.add(trial.id)
            self.trouble = f"trial {trial.id} could not be run: {attempt.failure}"
        elif attempt.failure is None:
            self.trouble = ""


def _mark_broken(private: PrivateFolder, trials: list[Trial]) -> None:
    for trial in trials:
        private.trials.end_trial(trial, "broken")
