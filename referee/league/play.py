"""Drains a league's queue, and follows whatever is applied meanwhile. See `apply.py`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.bots.edits import Edited, Edits
from referee.bots.manifest import Bot, Version
from referee.errors import CannotContinue, Stopped
from referee.host.clock import clock_notice
from referee.host.idle import most_kept
from referee.league.admission import intact
from referee.league.apply import apply
from referee.league.changes import Change, Conclude, NoteWritten, PlayMore
from referee.league.context import Context
from referee.league.match import MatchJob, job_for
from referee.league.pool import Done, Pool
from referee.league.queue import MatchQueue, Newcomer
from referee.league.workers import LocalWorkers, Workers, workers_for
from referee.results.duel import DuelJudge
from referee.results.hands.faults import Incident
from referee.results.settling import further_play
from referee.results.standings import League
from referee.results.versions import recap_of
from referee.schedule.designs import Duel
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan
from referee.store.reader import Results, open_results, read_present
from referee.store.records import HandId, PlayedMatch
from referee.store.writer import Writer


def play(
    context: Context,
    output: Writer,
    pool: Pool,
    concurrency: int | None = None,
    workers: Workers | None = None,
) -> None:
    """Until nothing is left. Hold `files.sole_writer`, and admit the bots that are to play first.

    `concurrency` takes the place of the league's own.
    """
    settings = read_present(context.path).settings
    settings = replace(settings, concurrency=concurrency or settings.concurrency)
    if context.cluster is None and (notice := clock_notice()):
        context.watcher.notice(notice)
    with nullcontext(workers) if workers else workers_for(context, settings, pool) as hired:
        playing = Playing(context, output, pool, hired)
        try:
            playing.step()
            while not playing.over:
                for version in playing.unready:
                    raise CannotContinue(f"{version.bot.name} has lost the files that it needs")
                for done in hired.finished() if playing.queue.under_way() else ():
                    playing.take(done)
                playing.step()
        except BaseException:
            with suppress(CannotContinue):  # which would hide the first error
                playing.stop()
                if playing.over:
                    output.seal()
            raise
    output.seal()


def play_unstored(workers: Workers, plan: Plan, bots: Mapping[int, Bot]) -> Iterator[PlayedMatch]:
    """A first round that no file keeps. Its matches come as they finish."""
    kept = _kept(workers, plan, list(bots.values()))
    queue, tasks = MatchQueue(kept, in_step=plan.design.shares_deals), 0
    queue.add(list(plan.matches()))
    workers.expect(bots.values())
    while queue:
        while matches := (most := workers.room(tasks, len(queue))) and queue.next(most):
            seated = ([bots[entry] for entry in match.entries] for match in matches)
            workers.start([*map(partial(job_for, plan.settings, plan.seed), matches, seated)])
            tasks += 1
        for done in workers.finished():
            tasks -= 1
            for played in done.value():
                queue.finish(played)
                yield played


class Playing:
    """`play` in steps, so that a site's runner can do other work between them.

    With no `workers` it is a site's. Newcomers then play first, quick bots get an extra worker
    while slow ones hold every core, and all slow work is left to the pool.
    """

    def __init__(
        self, context: Context, output: Writer, pool: Pool, workers: Workers | None = None
    ) -> None:
        self._context, self._output, self._pool = context, output, pool
        self._for_site = workers is None
        self._workers = workers or LocalWorkers(pool, context.workers)
        self._tasks: dict[int, list[MatchJob]] = {}  # by ticket
        self._chore: tuple[int, Callable[[Any], object]] | None = None  # and what takes its result
        self._bots: dict[tuple[int, int], Bot] = {}  # by entry and version
        self._edits: Edits | None = None
        self._at_fault: set[str] = set()
        self._start_over()

    @property
    def over(self) -> bool:
        waiting = self.queue or self._held or self._unsaved or self._chore or self._recaps
        return bool(self._event) and not (waiting or self._deciding)

    def step(self) -> None:
        self._save()
        if self._output.latest_event() != self._event:
            self._follow()
        self._fill()
        drained = not (self.queue or self._held or self._unsaved)
        drained = drained or bool(self._judge and self._judge.over)
        if self._chore:
            return
        # The latest round's recap is shown in the standings, so it does not wait for play.
        if self._recaps and (drained or self._recaps[0] == self._plan.round):
            number = self._recaps.pop(0)
            self._do(partial(recap_of, number=number), partial(self._output.note_recap, number))
        elif drained and self._deciding:
            self._decide()
        elif drained:
            self._finish()

    def take(self, done: Done) -> bool:
        """Says whether it was one of its own jobs."""
        if self._chore and self._chore[0] == done.ticket:
            (_, then), self._chore = self._chore, None
            then(done.value())
            return True
        if not (jobs := self._tasks.pop(done.ticket, None)):
            return False
        for job, played in zip(jobs, done.value(), strict=True):
            self.queue.finish(played)
            self._unsaved.append((job, played))
        if not self._judge:
            self._fill()  # first, so that the worker plays on while the result is stored
        self._save()
        return True

    def recheck(self) -> None:
        """Looks again for the files of the versions that were `unready`."""
        self._event = 0

    def stop(self) -> None:
        """Ends its jobs, and stores what was finished. A later step starts from the file."""
        try:
            with suppress(Stopped):
                self._save(now=True)
        finally:
            left = not self.over
            self._stop_jobs()
            if left:
                self._start_over()
            self._finish()

    def _start_over(self) -> None:
        self.queue = MatchQueue()
        self.unready: list[Version] = []
        self._event = 0  # at which the league was last read, or 0 if it must be read again
        self._event_read = 0  # the latest whose matches have been taken in
        self._held: list[MatchRecord] = []  # for the sake of the unready
        self._unsaved: list[tuple[MatchJob, PlayedMatch]] = []
        self._recaps: list[int] = []
        self._judge: DuelJudge | None = None
        self._deciding = False

    def _stop_jobs(self) -> None:
        while self._tasks:
            self._workers.stop(self._tasks.popitem()[0])
        if self._chore:
            self._pool.stop(self._chore[0])
            self._chore = None

    def _follow(self) -> None:
        """Takes in the events since the last."""
        path, since = self._context.path, self._event_read
        with open_results(path) as results:
            self._plan = plan = replace(results.plan, settings=results.plan.settings.located(path))
            self._names = results.names
            self._seeds = {number: one.seed for number, one in results.rounds.items()}
            self._deciding = results.moment.state.deciding
            self._recaps = results.rounds_without_recap()
            dropped = set(results.dropped_after(since) if since else ())
            matches = [one for one in self._held if one.id not in dropped] + results.unplayed(since)
            self._find_bots(results, matches)
            if not since:
                self.queue = MatchQueue(in_step=plan.design.shares_deals)
                self._judge = self._duel_judge(results, matches)
            if self._for_site:
                self.queue.put_first(newcomers(results))
            if matches or not since:
                done, planned = results.progress
                self._context.watcher.stage("Playing", None if self._judge else planned, done)
            self._event = self._event_read = results.moment.event
        for ticket, jobs in list(self._tasks.items()):
            # A task of several matches plays on, and the store throws away what is not wanted.
            if dropped.issuperset(job.record.id for job in jobs):
                self._workers.stop(ticket)
                del self._tasks[ticket]
            else:
                dropped.difference_update(job.record.id for job in jobs)
        if dropped:
            self.queue.drop(dropped)
        unready = {version.entry for version in self.unready}
        self._held = [match for match in matches if not unready.isdisjoint(match.entries)]
        self.queue.kept = _kept(self._workers, plan, list(self._bots.values()))
        if ready := [match for match in matches if unready.isdisjoint(match.entries)]:
            self._output.begin_play()
            self.queue.add(ready)

    def _find_bots(self, results: Results, matches: list[MatchRecord]) -> None:
        lineup, path = self._plan.lineup.items(), self._context.path
        wanted = {seat for one in matches for seat in zip(one.entries, one.versions, strict=True)}
        wanted.update(lineup if self._deciding else ())
        present = {*lineup, *self._plan.late.items()}
        self._bots = {key: bot for key, bot in self._bots.items() if key in present}
        found, self.unready = [], []
        for seat in sorted(wanted - self._bots.keys()):
            version = results.version(*seat)
            if bot := intact(version, self._plan.settings, path):
                found.append(self._bots.setdefault(seat, bot))
            else:
                self.unready.append(version)
        if found:
            self._workers.expect(self._bots.values())
            # Only the first can run in place, since a league that others change is sandboxed.
            self._edits = self._edits or Edits(found, results.written(), path)

    def _duel_judge(self, results: Results, unplayed: list[MatchRecord]) -> DuelJudge | None:
        plan = results.plan
        if not (isinstance(plan.design, Duel) and self._deciding):
            return None
        first = min([*results.counted(), *(match.id for match in unplayed)])
        if not plan.design.luck:
            return DuelJudge(plan, plan.design, results.summaries(), None, first)
        from referee.league.luck import luck_of

        luck = luck_of(results, self._context)
        return DuelJudge(plan, plan.design, luck.summaries, luck.league.measure, first)

    def _fill(self) -> None:
        while not (self._judge and self._judge.over):
            tasks = len(self._tasks)
            if most := self._workers.room(tasks, len(self.queue)):
                matches = self.queue.next(most)
            # This costs nobody anything, since a bot's clock leaves out its waits for a core.
            elif self._for_site and tasks <= 2 * self._context.workers and self.queue.all_slow():
                matches = self.queue.next(quick=True)
            else:
                return
            if not matches:
                return
            jobs = [self._job_for(match) for match in matches]
            self._tasks[self._workers.start(jobs)] = jobs

    def _job_for(self, match: MatchRecord) -> MatchJob:
        bots = [self._bots[seat] for seat in zip(match.entries, match.versions, strict=True)]
        job = job_for(self._plan.settings, self._seeds[match.round], match, bots)
        # Each kept process slows the watching of all others, and an upload's opponents play once.
        return job if self._deciding else job._replace(leaving=self.queue.leaving_after(match))

    def _save(self, *, now: bool = False) -> None:
        """A match is stored only once its bots' files are known to have stayed the same."""
        if not (self._unsaved and self._edits and (now or not self._tasks or self._edits.due())):
            return
        finished, self._unsaved = self._unsaved, []
        if self._touched(self._edits):
            return
        for job, played in finished:
            batch = [self._with_luck(job, played)]
            if self._judge:
                batch = self._judge.take(batch[0])
            if stored := batch and self._output.store(batch):
                self._context.watcher.advance(self._judge.so_far if self._judge else "")
                if self._judge and self._judge.over:
                    self._decide()
                self._report_faults(stored)

    def _touched(self, edits: Edits) -> bool:
        try:
            touched = edits.look()
        except Edited as edit:
            self._start_over()
            otherwise = "add --allow-changed below" if edit.in_version else "start a new run"
            raise Stopped(
                f"{edit.name} was changed during play ({edit.file}), so the run has stopped. "
                f"Put that file back before you resume, or {otherwise} to play the new version."
            ) from None
        if touched:  # a bot may have been started from a file that was different for a moment
            self._stop_jobs()
            self._workers.dismiss_bots()
            self._start_over()
        return touched

    def _with_luck(self, job: MatchJob, played: PlayedMatch) -> PlayedMatch:
        if not self._plan.design.needs_luck:
            return played
        from referee.league.luck import weighed

        return weighed(job, played)  # which a cluster's workers cannot do if they have no numba

    def _report_faults(self, stored: list[PlayedMatch]) -> None:
        for played in stored:
            match = played.summary.match
            for found in played.faults:
                name = self._names[match.entries[found.seat]]
                if name not in self._at_fault:
                    self._at_fault.add(name)
                    hand = HandId(match.id, found.series, found.number)
                    self._context.watcher.first_fault(Incident(hand, name, found.seat, found.fault))
                    self._context.advise(name, found.fault.stderr)
                if self._context.strict:
                    raise Stopped(f"--strict: stopped at the first fault, by {name}")

    def _decide(self) -> None:
        if not (judge := self._judge):
            self._do(further_change, lambda change: apply(self._output, change))
            return
        change: Change = Conclude(self._event)
        if not judge.over:
            settings = self._plan.settings
            more = min(settings.series_ahead, settings.series - judge.series)
            change = PlayMore(self._event, series={one.number: more for one in self._plan.tables})
        apply(self._output, change)
        self._follow()

    def _do(self, work: Callable[[Path], Any], then: Callable[[Any], object]) -> None:
        if self._for_site:
            self._chore = self._pool.start(work, self._context.path), then
        else:
            then(work(self._context.path))

    def _finish(self) -> None:
        edits, self._edits = self._edits, None
        if edits:
            self._bots.clear()
            self._workers.dismiss_bots()
            if written := edits.written():
                apply(self._output, NoteWritten(written))
            for name, changed in edits.newly_rewritten(written):
                more = f" and {len(changed) - 1:,} more" if changed[1:] else ""
                self._context.watcher.notice(
                    f"{name}: {changed[0]}{more} changed during play, which is taken to be the "
                    "bot's own writing. If it was your edit, these results mix two versions, so "
                    "start a new run."
                )


def newcomers(results: Results) -> list[Newcomer]:
    """Those whose versions have yet to play at half of their tables, in order of arrival."""
    plan = results.plan
    noted = plan.provisional or frozenset()
    theirs = [table for table in plan.tables if not noted.isdisjoint(table.entries)]
    planned = results.blocks_at(table.number for table in theirs)
    seats, lacking = Counter[int](), defaultdict[int, set[int]](set)
    for table in theirs:
        for entry in noted.intersection(table.entries):
            seats[entry] += 1
            if not any(one.played for one in planned[table.number]):
                lacking[entry].add(table.number)
    arrived = results.arrivals()
    found = [Newcomer(entry, tables, seats[entry] // 2) for entry, tables in lacking.items()]
    return sorted(found, key=lambda one: (arrived[one.entry], one.entry))


def further_change(path: Path) -> Change:
    with open_results(path) as results:
        event, asked = results.moment.event, results.plan.settling
        if not (asked and results.moment.state.deciding):
            return Conclude(event)
        further = further_play(League.of(results), asked)
    return PlayMore(event, *further) if further else Conclude(event)


def _kept(workers: Workers, plan: Plan, bots: list[Bot]) -> int:
    """A duel's matches count only in order, so they are given out one by one."""
    keeping = workers.keeps_bots and plan.settings.reuse and any(bot.reuse for bot in bots)
    return most_kept() if keeping and not plan.design.ends_early else 0
