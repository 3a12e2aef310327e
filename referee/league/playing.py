"""What every job that plays a round does: play and store what is missing."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.bots.references import as_text
from referee.bots.versions import files, sources
from referee.bots.versions.changes import Changes
from referee.bots.versions.locations import locate_path
from referee.errors import CannotContinue, Stopped
from referee.host import room
from referee.host.clock import clock_notice
from referee.host.idle import most_kept
from referee.host.sandbox import Sandbox
from referee.league.concurrent import Concurrent
from referee.league.context import Context
from referee.league.match import MatchJob, Workers, finish, play_next
from referee.league.pool import Pool
from referee.results.hands.faults import Incident
from referee.results.judges import judge_of
from referee.results.settling import further_play, league_to_settle
from referee.schedule import next_round
from referee.schedule.designs import Duel
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan
from referee.schedule.runs import runs
from referee.store.reader import open_results
from referee.store.records import HandId, PlayedMatch
from referee.store.writer import Writer


def located(plan: Plan, results: Path) -> Plan:
    """The plan with its paths as they are now, if its project has been moved or copied."""

    def find(path: str) -> str:
        return locate_path(path, plan.beside, results) if os.path.isabs(path) else path

    flags = plan.flags

    return replace(
        plan,
        flags=flags and flags | {key: find(flags[key]) for key in flags.keys() & {"preset"}},
        source=find(plan.source),
        base=find(plan.base),
        sandbox=plan.sandbox and Sandbox(tuple(map(find, plan.sandbox.extra))),
        beside=as_text(results.resolve().parent),
    )


@contextmanager
def workers_for(
    context: Context, bots: list[Bot], pool: Pool, plan: Plan | None = None, *, luck: bool = False
) -> Iterator[Workers]:
    """With no `plan`, or one with no concurrency, they are the pool's or the cluster's."""
    if context.cluster is None:
        play = play_next
        if luck:
            from referee.league.luck import play_and_weigh as play
        if plan and plan.concurrency:
            room.require(plan.concurrency, plan.rules.players)
            pool.close()
            with context.pool(plan.concurrency) as many:
                in_order = isinstance(plan.design, Duel)
                yield Concurrent(many, play, in_order, context.watcher.notice).play
            return
        yield lambda jobs: pool.map_runs(play, jobs)
        pool.each(finish)
        return
    from referee.league.cluster import Cluster

    if plan and plan.concurrency:
        context.watcher.notice(
            "On a cluster, concurrency does not set how many matches play at once: "
            "each worker thread plays one."
        )
    pool.close()
    with Cluster(context.cluster, context.watcher.tick, context.watcher.notice) as cluster:
        yield lambda jobs: cluster.play(bots, context.path.resolve(), jobs)


def play_round(context: Context, output: Writer, workers: Workers, bots: dict[int, Bot]) -> None:
    """Plays what the rounds in play lack. `bots` is those who are to play, ready to start."""
    if context.cluster is None and (notice := clock_notice()):
        context.watcher.notice(notice)
    playing = _Round(context, output, bots)
    try:
        playing.play(workers)
        while playing.extend():
            playing.play(workers)
        playing.finished = True
    finally:
        with suppress(*() if playing.finished else (CannotContinue,)):  # keep the first error
            playing.close()


class _Round:
    def __init__(self, context: Context, output: Writer, bots: dict[int, Bot]) -> None:
        self.finished = False
        self._context, self._output, self._bots = context, output, bots
        self._changes = Changes(bots.values(), context.path)
        self._at_fault: set[str] = set()
        with open_results(context.path) as results:
            self._plan, written = results.plan, results.written()
        self._before = []  # the folders that play can write to
        for bot in bots.values():
            with suppress(files.TooLarge):
                if not bot.copy and bot.kind != "sample":
                    own = written.get(bot.name, sources.Written())
                    self._before.append((bot, sources.listing(bot, own, context.path), own))

    def play(self, workers: Workers) -> None:
        plan, bots, watcher = self._plan, self._bots, self._context.watcher
        with open_results(self._context.path) as results:
            luck, unplayed = None, results.unplayed()
            # An earlier round's seed and series hold, but its folders may have moved since.
            jobs = chain.from_iterable(
                jobs_for(replace(left.plan, sandbox=plan.sandbox), bots, left.wants)
                for left in unplayed
            )
            matches = partial(workers, jobs)
            if plan.design.needs_luck:
                from referee.league.luck import all_weighed, luck_of

                luck = luck_of(results, self._context)
                matches = partial(all_weighed, plan, matches())
            judge = judge_of(results, luck)
            watcher.stage("Playing", judge.planned, results.progress[0])
        for played in () if judge.over else matches():
            if batch := judge.take(played):
                self._output.store(batch)
                watcher.advance(judge.so_far)
            self._note(self._changes.among(bots[e].name for e in played.summary.match.entries))
            for incident in _incidents(bots, batch):
                if incident.bot not in self._at_fault:
                    self._at_fault.add(incident.bot)
                    watcher.first_fault(incident)
                if self._context.strict:
                    self.finished = judge.over and not plan.settling
                    raise Stopped(f"--strict: stopped at the first fault, by {incident.bot}")
            if judge.over:
                return

    def extend(self) -> bool:
        """Adds tables or series to a round that is settling its first places, if it must."""
        if not (asked := self._plan.settling):
            return False
        with open_results(self._context.path) as results:
            companies, more = further_play(league_to_settle(results.plan, results), asked)
            tables = [self._plan.table_numbered[number] for number in more]
            progress = next_round.progress_of(tables, results.matches_at(tables), mixed=True)
        if companies:
            self._plan = next_round.widened(self._plan, companies)
        elif more:
            self._plan = next_round.extended(self._plan, more, progress)
        else:
            return False
        self._output.revise(self._plan)
        return True

    def close(self) -> None:
        self._note(self._changes.last_look())
        path, written = self._context.path, {}
        for bot, listing, own in self._before:
            if (now := sources.after(bot, listing, own, path, play=True)) != own:
                written[bot.name] = now
        if written:
            self._output.revise(self._plan, (), written)
        if self.finished:
            self._output.complete(self._plan)

    def _note(self, changed: Iterable[tuple[str, str]]) -> None:
        for name, file in changed:
            self._context.watcher.notice(
                f"{name} changed during play ({file}). It is not sandboxed, so it plays as its "
                "files are now."
            )
            self._plan = replace(self._plan, changed=sorted({*self._plan.changed, name}))
            self._output.revise(self._plan)


def jobs_for(
    plan: Plan, bots: dict[int, Bot], wanted: Callable[[MatchRecord], bool] = bool
) -> Iterator[list[MatchJob]]:
    """The round's matches, in runs for the workers."""
    keeping = plan.reuse and most_kept() and any(bot.reuse for bot in bots.values())
    for run in runs(plan, most_kept() if keeping else 0):
        yield [job_for(plan, match, bots) for match in run if wanted(match)]


def job_for(plan: Plan, match: MatchRecord, bots: dict[int, Bot]) -> MatchJob:
    seated = [bots[entry] for entry in match.entries]
    deals = match.dealt_by(plan.seed, plan.duplicate)
    return MatchJob(
        match, seated, deals, plan.rules, plan.limits, plan.sandbox, plan.pin, plan.reuse
    )


def _incidents(bots: dict[int, Bot], batch: list[PlayedMatch]) -> Iterator[Incident]:
    for played in batch:
        match = played.summary.match
        for found in played.faults:
            hand = HandId(match.id, found.series, found.number)
            yield Incident(hand, bots[match.entries[found.seat]].name, found.seat, found.fault)
