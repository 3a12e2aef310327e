"""What every job that plays a round does: admit bots, and play and store what is missing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from referee.analysis.faults import Incident
from referee.analysis.judges import judge_of
from referee.entries.admission import Trial, by_home, try_out
from referee.entries.changes import Changes
from referee.entries.locations import locate_path
from referee.entries.manifest import Bot, Excluded
from referee.entries.references import as_text
from referee.errors import Stopped
from referee.host.clock import clock_notice
from referee.host.sandbox import Sandbox
from referee.jobs.watcher import Watcher
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan
from referee.schedule.settings import Settings
from referee.store.reader import open_results
from referee.store.records import HandId, PlayedMatch
from referee.store.writer import Writer
from referee.workers.play import MatchJob, play_match
from referee.workers.pool import Pool

Workers = Callable[[Iterable[MatchJob]], Iterator[PlayedMatch]]


class Run(NamedTuple):
    """Where a round is stored, and how it is played."""

    path: Path
    watcher: Watcher
    jobs: int
    cluster: str | None = None
    strict: bool = False


def located(plan: Plan, results: Path) -> Plan:
    """The plan with its paths as they are now, if its project has been moved or copied."""

    def find(path: str) -> str:
        return locate_path(path, plan.beside, results)

    return replace(
        plan,
        source=find(plan.source),
        base=find(plan.base),
        sandbox=plan.sandbox and Sandbox(tuple(map(find, plan.sandbox.extra))),
        beside=as_text(results.resolve().parent),
    )


def try_out_all(run: Run, settings: Settings, bots: list[Bot], pool: Pool) -> list[Bot | Excluded]:
    """In the order of the bots."""
    run.watcher.stage("Building bots", len(bots))
    terms = settings.rules, settings.limits, settings.sandbox, run.path.resolve()
    verdicts = {}
    for some in pool.map(try_out, [Trial(own, *terms) for own in by_home(bots)]):
        for verdict in some:
            verdicts[verdict.name if isinstance(verdict, Bot) else verdict.bot] = verdict
            run.watcher.advance()
    return [verdicts[bot.name] for bot in bots]


@contextmanager
def workers_for(run: Run, bots: list[Bot], pool: Pool) -> Iterator[Workers]:
    if run.cluster is None:
        yield lambda jobs: pool.map(play_match, jobs)
        return
    from referee.workers.cluster import Cluster

    pool.close()
    with Cluster(run.cluster, run.watcher.tick, run.watcher.notice) as cluster:
        yield lambda jobs: cluster.play(bots, run.path.resolve(), jobs)


def play_round(run: Run, output: Writer, workers: Workers, bots: dict[int, Bot]) -> None:
    """Plays what the latest round lacks. `bots` is its lineup, by entry, ready to start."""
    with open_results(run.path) as results:
        plan, done, judge = results.plan, set(results.match_ids()), judge_of(results)
        run.watcher.stage("Playing", judge.planned, results.round.stored)
    if run.cluster is None and not judge.over and (notice := clock_notice()):
        run.watcher.notice(notice)
    changes = Changes(bots.values(), run.path)
    at_fault: set[str] = set()

    def note(changed: Iterable[tuple[str, str]]) -> None:
        nonlocal plan
        for name, file in changed:
            run.watcher.notice(
                f"{name} changed during play ({file}). It is not confined, so it plays as its "
                "files are now."
            )
            plan = replace(plan, changed=sorted({*plan.changed, name}))
            output.revise(plan)

    missing = (job_for(plan, match, bots) for match in plan.matches() if match.id not in done)
    for played in () if judge.over else workers(missing):
        if batch := judge.take(played):
            output.store(batch)
            run.watcher.advance(judge.so_far)
        note(changes.among(bots[entry].name for entry in played.summary.match.entries))
        if judge.over:
            note(changes.last_look())
            output.complete(plan)
        for incident in _incidents(bots, batch):
            if incident.bot not in at_fault:
                at_fault.add(incident.bot)
                run.watcher.first_fault(incident)
            if run.strict:
                raise Stopped(f"--strict: stopped at the first fault, by {incident.bot}")
        if judge.over:
            return
    output.complete(plan)


def job_for(plan: Plan, match: MatchRecord, bots: dict[int, Bot]) -> MatchJob:
    seated = [bots[entry] for entry in match.entries]
    deals = match.dealt_by(plan.seed, plan.duplicate)
    return MatchJob(match, seated, deals, plan.rules, plan.limits, plan.sandbox, plan.pin)


def _incidents(bots: dict[int, Bot], batch: list[PlayedMatch]) -> Iterator[Incident]:
    for played in batch:
        match = played.summary.match
        for found in played.faults:
            hand = HandId(match.id, found.series, found.number)
            yield Incident(hand, bots[match.entries[found.seat]].name, found.seat, found.fault)
