"""All that the runner gives to its pool but matches, and when each is due.

Nothing here is lost with the runner, because what waits is read from the two databases. Each kind
has places of its own, on top of the league's workers, so no kind starves another.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container
from contextlib import suppress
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
from referee.league.pool import Done, Pool
from referee.league.upload_check import Outdated, check_upload
from referee.site import disk
from referee.site.health import upload_subject
from referee.site.trials.running import BegunTrial, begin_trial, finish_trial, warm_up
from referee.store.private import PrivateFolder, Trial, Upload

_HANG_SECONDS = 3600  # a build and a start-up have their own limits, so this is for a hang of ours
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 15
_LEAST_CHECKS = 4
_GIVE_WAY_SECONDS = 60  # after which a check is put off for its author's newer upload
_CRASHES = 3
_OVERTAKEN = "it could not be checked, and a newer upload of yours has taken its place"
_CROWD = 4  # other entrants waiting. More than this, and than twice the places, shortens trials
_QUICK_SECONDS = 2  # after which a job that should be quick gives up its place, and goes on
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
        return self.age(subject) > _QUICK_SECONDS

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


class _TrialJob(NamedTuple):
    trial: Trial
    subject: str
    place: int  # which decides its core
    long: bool  # whether it is the long run, and not the first hands


class TrialQueue:
    """One at a time for each entrant. Everybody's first hands come before anybody's long run.

    Each of the two has as many places as the league has workers, so first hands never wait for a
    long run. A slow build or a slow first hand gives up its place, and holds up nobody.
    """

    def __init__(self, chores: Chores, context: Context, private: PrivateFolder) -> None:
        self.trouble = ""  # of the latest that ended
        self._chores, self._private, self._places = chores, private, context.workers
        self._crowd = self._places + max(_CROWD, 2 * self._places)
        self._crowded = False  # from when a crowd comes until nobody waits for a place
        self._running: dict[str, _TrialJob] = {}  # by entrant
        self._begun: dict[Trial, BegunTrial] = {}  # those that wait for their long run
        self._broken: set[int] = set()  # those that have still to be marked so
        warm_up()

    def step(self, waiting: list[Trial]) -> None:
        chores = self._chores
        self._broken &= {one.id for one in waiting}
        self._begun = {one: self._begun[one] for one in waiting if one in self._begun}
        if self._broken and chores.is_due("trials"):
            broken = [one for one in waiting if one.id in self._broken]
            work = partial(_mark_broken, self._private, broken)
            chores.start(Chore("trials", work, "a trial that failed could not be ended"))
        firsts = {one.name: one for one in reversed(waiting) if one.id not in self._broken}
        due = [
            one for one in waiting if firsts.get(one.name) is one and one.name not in self._running
        ]
        self._crowded = len(firsts) > self._crowd or (self._crowded and bool(due))
        with suppress(OSError):  # a folder that is missing is reported elsewhere
            # Each that has begun keeps its built bots, so no more may while the disk is short.
            if self._begun and disk.free_bytes(self._private.folder) < disk.TRIALS_NEED:
                due = [one for one in due if one in self._begun]
        for trial in sorted(due, key=self._begun.__contains__):
            if self._has_room(long=trial in self._begun):
                self._start(trial)

    def stop_all_but(self, names: Container[str]) -> None:
        for name in [one for one in self._running if one not in names]:
            self._chores.stop(self._running[name].subject)

    def stop_replaced(self, gone: Collection[Trial]) -> bool:
        """Says whether any of these, which wait no more, was replaced. Any other has ended
        itself, and its worker may still be tidying up.
        """
        now = filter(None, (self._private.trials.trial(one.id) for one in gone))
        replaced = {one.id for one in now if one.state == "replaced"}
        for job in [one for one in self._running.values() if one.trial.id in replaced]:
            self._chores.stop(job.subject)
        return bool(replaced)

    def _has_room(self, long: bool) -> bool:
        if long:
            return len(self._places_taken()) < self._places
        beside = [one.subject for one in self._running.values() if not one.long]
        return self._chores.has_room(beside, self._places)

    def _places_taken(self) -> set[int]:
        jobs = self._running.values()
        return {one.place for one in jobs if one.long or not self._chores.is_slow(one.subject)}

    def _start(self, trial: Trial) -> None:
        taken, begun = self._places_taken(), self._begun.pop(trial, None)
        place = next(n for n in count() if n not in taken)
        job = _TrialJob(trial, f"trial {trial.id}", place, bool(begun))
        work: Callable[[], object] = partial(begin_trial, self._private, trial, job.place)
        if begun:
            work = partial(finish_trial, begun, job.place, self._crowded, self._crowd)
        self._running[trial.name] = job
        self._chores.start(Chore(job.subject, work, None, partial(self._end, trial)))

    def _end(self, trial: Trial, attempt: Attempt) -> None:
        del self._running[trial.name]
        if attempt.failure:
            self._broken.add(trial.id)
            self.trouble = f"trial {trial.id} could not be run: {attempt.failure}"
        elif attempt.result:
            self._begun[trial] = attempt.result
        elif attempt.failure is None:
            self.trouble = ""


def _mark_broken(private: PrivateFolder, trials: list[Trial]) -> None:
    for trial in trials:
        private.trials.end_trial(trial, "broken")
