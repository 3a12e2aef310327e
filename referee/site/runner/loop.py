"""The runner's one loop. It polls the two databases, and keeps the pool fed with what they lack.

Whatever is slow is a job for the pool, so that a change is followed within a moment. The process
has no threads, since its pool forks.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic, time

import msgspec
from msgspec.structs import replace

from referee.errors import BadInput, CannotContinue, Stopped
from referee.league import match
from referee.league.admission import discard_unused
from referee.league.changes import SeatLate
from referee.league.context import Context, Unwatched
from referee.league.play import Playing
from referee.league.pool import Done, Pool
from referee.league.probing import Probe
from referee.site.health import LATEST_TRIAL, PLAY, PRIVATE_FOLDER, RunnerStatus
from referee.site.people.forgetting import finish_erasing
from referee.site.runner import jobs
from referee.site.runner.chores import Attempt, CheckQueue, Chore, Chores, TrialQueue
from referee.site.runner.games import GameWorkers
from referee.site.runner.languages import LanguageTests
from referee.site.runner.supervising import AUDIT, LOOK, AuditEnded
from referee.store.connection import recognise
from referee.store.files import InUse, has_writer, sole_writer
from referee.store.moments import Moment
from referee.store.private import PrivateFolder, Trial, Upload
from referee.store.reader import open_results, read_present
from referee.store.writer import Writer, open_writer

_POLL_SECONDS = 0.1
_STATUS_SECONDS = 3
_RETRY_SECONDS = 10
_PATIENCE_SECONDS = 30  # for another program to let go of the results
_CLEARING_SECONDS = 600
_AUDIT_SECONDS = 900
_TROUBLE = BadInput, CannotContinue, Stopped, OSError
_AUDIT, _CLEARING, _COPIES = "audit", "clearing", "copies"
_ERASING, _SETTINGS, _LATE = "erasing", "applied settings", "late entries"

Notice = Callable[[str], None]


def run(
    path: Path,
    workers: int | None,
    takes_uploads: bool,
    plays: bool,
    notice: Notice,
    to_server: int,
    door: int | None,
) -> None:
    """Until stdin ends."""
    context = Context(path, Unwatched(), workers)
    with context.pool() as pool, context.pool(1) as background, context.pool() as tables:
        chores, server = Chores(pool), _Server(to_server, context.workers)
        league = _League(context, pool, chores, notice) if plays else None
        entrants = _Entrants(context, chores) if takes_uploads else None
        games = None if door is None else GameWorkers(path, door, tables, chores)
        heard = [sys.stdin.fileno()] if door is None else [sys.stdin.fileno(), door]
        languages, next_poll = LanguageTests(path, background), 0.0
        try:
            while (asked := server.listen()) is not None:
                if AUDIT in asked and _AUDIT not in chores.running:
                    chores.start(_audit(path, server))
                if LOOK in asked or monotonic() >= next_poll:
                    next_poll = monotonic() + _POLL_SECONDS
                    chores.stop_overdue()
                    if league:
                        league.poll()
                    if league and entrants:
                        entrants.poll(league)
                        if league.moment:
                            languages.step(league.moment.settings)
                if league:
                    league.step()
                    if league.is_played and not takes_uploads:
                        league.leave()
                        league = None
                troubles = chores.troubles() | (entrants.troubles() if entrants else {})
                if games:
                    games.step()
                    troubles["latest game"] = games.trouble
                server.tell_status(league, troubles | languages.troubles(), languages.probes)
                if not (chores.running or (league and league.playing)):
                    pool.retire_idle(match.finish)
                for done in pool.finished(_POLL_SECONDS, heard):
                    if chores.take(done):
                        next_poll = 0  # so that nothing is started from what was read before
                    elif league:
                        league.take(done)
        finally:
            for subject in list(chores.running):
                chores.stop(subject)
            if league:
                league.leave()


def _audit(path: Path, server: "_Server") -> Chore:
    def tell(attempt: Attempt) -> None:
        if attempt.failure != "":  # which means that the runner is ending
            server.tell(AuditEnded(attempt.result, attempt.failure or ""))

    return Chore(_AUDIT, partial(jobs.audit, path), None, tell, _AUDIT_SECONDS)


class _League:
    """It holds `sole_writer` only while there is something to do, so `update` works in between."""

    def __init__(self, context: Context, pool: Pool, chores: Chores, notice: Notice) -> None:
        self.playing: Playing | None = None
        self.moment: Moment | None = None  # None while the results cannot be read
        self.trouble = ""
        self.paused = False
        self._context, self._pool, self._chores, self._notice = context, pool, chores, notice
        self._path = context.path
        self._watch: Writer | None = None  # only for asking after the latest event
        self._held = ExitStack()
        self._to_play = self._to_tidy = False
        self._retry_at = 0.0

    @property
    def is_played(self) -> bool:
        return bool(self.moment) and not (self._to_play or self._to_tidy or self.playing)

    def poll(self) -> None:
        try:
            if not self._watch:
                recognise(self._path)
                self._watch = Writer(self._path, self._notice, _PATIENCE_SECONDS)
            with closing(self._watch):  # or `update` could not seal the file
                event = self._watch.latest_event()
            if not self.moment or event != self.moment.event:
                self.moment, self._retry_at = read_present(self._path), 0
                self._to_play = self._to_tidy = True
        except _TROUBLE as error:
            self._fail(error)
            self.moment = self._watch = None

    def tidy(self) -> None:
        """Asks for the copies that no version needs to be removed."""
        self._to_tidy = True

    def step(self) -> None:
        try:
            if self.paused:
                self._let_go()
            elif playing := self.playing or self._begin():
                self._play(playing)
        except InUse:
            self._let_go()
        except _TROUBLE as error:
            self._fail(error)

    def take(self, done: Done) -> None:
        try:
            if self.playing and self.playing.take(done):
                self.trouble = ""
        except _TROUBLE as error:
            self._fail(error)

    def leave(self) -> None:
        """If nothing is left to play, it leaves one file that can be sent alone."""
        self._let_go()
        with suppress(*_TROUBLE), sole_writer(self._path):
            with open_results(self._path) as results:
                complete = results.complete
            if complete:
                with open_writer(self._path, self._notice, _PATIENCE_SECONDS) as output:
                    output.seal()

    def _begin(self) -> Playing | None:
        due = self.moment and (self._to_play or self._to_tidy) and monotonic() >= self._retry_at
        if not due or has_writer(self._path):  # since a wait for the lock would hold up the loop
            return None
        self._held.enter_context(sole_writer(self._path))
        output = self._held.enter_context(open_writer(self._path, self._notice, _PATIENCE_SECONDS))
        output.begin_play()  # even with nothing to play, so that no page holds up a staff action
        self.playing = Playing(self._context, output, self._pool)
        return self.playing

    def _play(self, playing: Playing) -> None:
        chores = self._chores
        playing.step()
        self._to_play = not playing.over
        self._admit_unready(playing)
        # The step has stopped the matches of any old version, so its copy may go.
        if self._to_tidy and _COPIES not in chores.running:
            self._to_tidy = False
            chores.start(
                Chore(_COPIES, partial(discard_unused, self._path), "old copies were left")
            )
        if playing.over and _COPIES not in chores.running:
            self.trouble = ""
            self._let_go()

    def _admit_unready(self, playing: Playing) -> None:
        """Each has a job of its own, so that one slow build holds up no other entry."""
        chores, wanted = self._chores, {f"entry {one.entry}": one for one in playing.unready}
        chores.forget_setbacks("entry ", but=wanted)
        for subject, version in wanted.items():
            beside = [one for one in chores.running if one.startswith("entry ")]
            if not chores.has_room(beside, self._context.workers + 1):
                break
            if chores.is_due(subject):
                work = partial(jobs.admit_again, self._context, version)
                trouble = f"the matches of {version.bot.name} wait, and the site will keep trying"
                chores.start(Chore(subject, work, trouble, lambda _: playing.recheck()))

    def _fail(self, error: Exception) -> None:
        self.trouble = f"nothing can be played, and the site will keep trying: {error}"
        self._to_play, self._retry_at = True, monotonic() + _RETRY_SECONDS
        self._let_go()

    def _let_go(self) -> None:
        playing, self.playing = self.playing, None
        with self._held, suppress(*_TROUBLE):  # which the next try will meet again
            if _COPIES in self._chores.running:  # it is safe only under the lock
                self._chores.stop(_COPIES)
                self._to_tidy = True
            if playing:
                playing.stop()


class _Entrants:
    """All that only a site which takes uploads has to do."""

    def __init__(self, context: Context, chores: Chores) -> None:
        self._context, self._chores = context, chores
        self._private = private = PrivateFolder(context.path)
        self._checks = CheckQueue(chores, context, private)
        self._trials = TrialQueue(chores, context, private)
        self._stamp: int | None = None
        self._waiting: list[Upload] = []
        self._waiting_trials: list[Trial] = []
        self._to_erase = False
        self._trouble, self._cleared = "", -inf

    def troubles(self) -> dict[str, str]:
        return {PRIVATE_FOLDER: self._trouble, LATEST_TRIAL: self._trials.trouble}

    def poll(self, league: _League) -> None:
        chores, path = self._chores, self._context.path
        try:
            self._read(league)
            self._trouble = ""
        except _TROUBLE as error:
            self._trouble = f"no upload can be checked: {error}"
        else:
            self._checks.step(self._waiting)
            self._trials.step(self._waiting_trials)
            self._erase()
            self._seat_late(league.moment)
            if monotonic() > self._cleared + _CLEARING_SECONDS and chores.is_due(_CLEARING):
                self._cleared = monotonic()
                work = partial(self._private.trials.clear_old_trials, time())
                chores.start(Chore(_CLEARING, work, None))
        # Erasing writes the results anew, and the loop would wait that long to store a match.
        # A retry pauses nothing, or a lasting obstacle would keep stopping the slow matches.
        league.paused = _ERASING in chores.running and _ERASING not in chores.setbacks
        if league.moment and not league.moment.state.unchecked:
            chores.forget_setbacks(_SETTINGS)
        elif league.moment and chores.is_due(_SETTINGS):
            trouble = "the organiser's bots could not be checked, and the site will keep trying"
            chores.start(Chore(_SETTINGS, partial(jobs.check_applied, path), trouble))

    def _read(self, league: _League) -> None:
        private = self._private
        private.require()
        if (stamp := private.stamp()) != self._stamp:
            was, self._waiting = self._waiting, private.uploads.waiting()
            trials = private.trials.waiting_trials()
            if self._trials.stop_replaced({*self._waiting_trials} - {*trials}):
                self._cleared = -inf  # their folders may hold whole builds
            self._waiting_trials = trials
            self._to_erase = bool(private.erasures.pending() or private.renamings())
            names, self._stamp = set(private.links.names()), stamp
            self._checks.stop_all_but(names)  # the others have been forgotten or renamed
            self._trials.stop_all_but(names)
            if not {*was} <= {*self._waiting}:
                league.tidy()

    def _seat_late(self, moment: Moment | None) -> None:
        """No event marks the end of an extension, so the clock is watched."""
        change = SeatLate({upload.name for upload in self._waiting})
        if not (moment and change.due(moment.state, moment.entries, datetime.now(UTC))):
            self._chores.forget_setbacks(_LATE)
        elif self._chores.is_due(_LATE):
            trouble = "a late entry has still to play the final, and the site will keep trying"
            self._chores.start(Chore(_LATE, partial(jobs.seat_late, self._context.path), trouble))

    def _erase(self) -> None:
        if not self._to_erase:
            self._chores.forget_setbacks(_ERASING)
        elif self._chores.is_due(_ERASING):
            work = partial(finish_erasing, self._context.path)
            self._chores.start(Chore(_ERASING, work, "an entry is still to be erased or renamed"))


class _Server:
    """The runner's ends of its two pipes."""

    def __init__(self, to_server: int, workers: int) -> None:
        self._out, self._workers, self._due = to_server, workers, 0.0
        self._told: tuple[RunnerStatus, list[int]] | None = None
        os.set_blocking(sys.stdin.fileno(), False)

    def listen(self) -> bytes | None:
        """What has been asked for, or None if it is time to stop."""
        try:
            return os.read(sys.stdin.fileno(), 4096) or None
        except BlockingIOError:
            return b""

    def tell(self, message: RunnerStatus | AuditEnded) -> None:
        with open(self._out, "wb", closefd=False) as stream:
            stream.write(msgspec.json.encode(message) + b"\n")

    def tell_status(
        self, league: _League | None, troubles: dict[str, str], languages: list[Probe]
    ) -> None:
        """The matches change too often to be told at once. Their turn shows that it is alive."""
        troubles = troubles | {PLAY: league.trouble if league else ""}
        troubles = {subject: what for subject, what in troubles.items() if what}
        status = RunnerStatus(
            troubles=troubles, plays=bool(league), workers=self._workers, languages=languages
        )
        playing, moment = (league.playing, league.moment) if league else (None, None)
        if playing and not playing.over and (playing.queue or not playing.unready):
            status = replace(status, state="playing")
        elif (playing and playing.unready) or (moment and moment.state.unchecked):
            status = replace(status, state="opening")
        waiting = playing.queue.newcomers() if playing else []
        if (status, waiting) == self._told and monotonic() < self._due:
            return
        self._told, self._due = (status, waiting), monotonic() + _STATUS_SECONDS
        if playing and moment:
            # Play may have met a newcomer since the last poll, whose name the next line will have.
            names = defaultdict(str, {entry: name for name, entry in moment.ids.items()})
            status = replace(
                status,
                under_way=[[names[entry] for entry in one] for one in playing.queue.under_way()],
                left={names[entry]: left for entry, left in playing.queue.left().items()},
                queue=[names[entry] for entry in waiting],
            )
            self._due = 0 if "" in names.values() else self._due
        self.tell(status)
