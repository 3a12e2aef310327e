"""Starts and resumes a run. Only this process writes the results file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from referee.errors import BadInput, Stopped
from referee.host import files, manifest
from referee.host.manifest import Bot
from referee.results import writer
from referee.results.duel import Judge
from referee.results.faults import Incident
from referee.results.reader import HandId, open_results
from referee.runner.watcher import Watcher
from referee.tournament import admission
from referee.tournament.match import play_match
from referee.tournament.plan import Excluded, Match, Plan
from referee.tournament.pool import Pool
from referee.tournament.record import Played
from referee.tournament.settings import Draft
from referee.tournament.tables import choose_tables

Play = Callable[[Iterable[Match]], Iterator[Played]]


class Run(NamedTuple):
    path: Path
    watcher: Watcher
    jobs: int
    cluster: str | None = None
    strict: bool = False


def start(run: Run, draft: Draft) -> None:
    writer.check_unused(run.path)
    with Pool(run.jobs, run.watcher.tick) as pool:
        plan = _admit(run, draft, pool)
        with _workers(run, plan, pool) as play:
            writer.create(run.path, plan)
            with writer.open_writer(run.path) as output:
                _play_out(run, output, play)


def resume(run: Run, *, allow_changed: bool) -> None:
    with open_results(run.path) as results:
        if results.complete:
            return
    with writer.open_writer(run.path) as output, Pool(run.jobs, run.watcher.tick) as pool:
        with open_results(run.path) as results:
            stored = results.plan
        plan = _readmit(run, stored, pool, allow_changed)
        with _workers(run, plan, pool) as play:
            if plan != stored:
                output.revise(plan)
            _play_out(run, output, play)


def _admit(run: Run, draft: Draft, pool: Pool) -> Plan:
    plan, excluded = draft.plan, list(draft.plan.excluded)
    for notice in draft.entries.notices:
        run.watcher.notice(notice)
    if plan.sandbox:
        plan.sandbox.require()
        excluded += admission.unconfinable(plan, run.path.resolve(), draft.entries.matched)
    refused = {exclusion.bot for exclusion in excluded}
    plan = replace(plan, bots=[bot for bot in plan.bots if bot.name not in refused])
    verdicts = _try_out(run, plan, pool)
    bots = [verdict for verdict in verdicts if isinstance(verdict, Bot)]
    excluded += [verdict for verdict in verdicts if isinstance(verdict, Excluded)]
    for exclusion in excluded:
        run.watcher.excluded(exclusion)
    if excluded and run.strict:
        raise Stopped(f"--strict: stopped, since {excluded[0].bot} was excluded")
    size = plan.rules.players
    if plan.duel and excluded:
        raise BadInput(f"the duel cannot be played without {excluded[0].bot}")
    if len(bots) < size:
        raise BadInput(f"too few bots: a table needs {size}, and {len(bots)} can play")
    tables = plan.tables or choose_tables(len(bots), size, plan.max_tables, plan.seed)
    return replace(plan, bots=bots, excluded=excluded, tables=tables)


def _readmit(run: Run, plan: Plan, pool: Pool, allow_changed: bool) -> Plan:
    if plan.sandbox:
        plan.sandbox.require()
        admission.unconfinable(plan, run.path.resolve(), ())  # the results may have been moved
    changed = [bot.name for bot in plan.bots if _has_changed(bot, run.path)]
    if changed and not allow_changed:
        raise BadInput(
            f"{run.path}: the files of {', '.join(changed)} have changed since the run began; "
            "put them back, or pass --allow-changed"
        )
    bots = list(plan.bots)
    for place, bot in enumerate(bots):
        if bot.name in changed:
            with suppress(BadInput):  # a withdrawn entry stays in its seat, and takes faults
                bots[place] = manifest.reread(bot)
    for place, verdict in enumerate(_try_out(run, replace(plan, bots=bots), pool)):
        if isinstance(verdict, Bot):
            bots[place] = verdict
        elif not allow_changed:  # this machine may be what has changed
            raise BadInput(
                f"{verdict.bot} no longer starts: {verdict.reason}\n"
                "Mend that, or pass --allow-changed to let it take the faults."
            )
    return replace(plan, bots=bots, changed=sorted({*plan.changed, *changed}))


def _has_changed(bot: Bot, results: Path) -> bool:
    try:
        return admission.fingerprint(bot, results.resolve()) != bot.fingerprint
    except files.TooLarge:
        return True


def _try_out(run: Run, plan: Plan, pool: Pool) -> list[Bot | Excluded]:
    """In the order of the plan's bots."""
    run.watcher.stage("Building bots", len(plan.bots))
    verdicts = {}
    for verdict in admission.admit(plan, run.path.resolve(), pool):
        verdicts[verdict.name if isinstance(verdict, Bot) else verdict.bot] = verdict
        run.watcher.advance()
    return [verdicts[bot.name] for bot in plan.bots]


@contextmanager
def _workers(run: Run, plan: Plan, pool: Pool) -> Iterator[Play]:
    if run.cluster is None:
        yield lambda matches: pool.map(play_match, matches)
        return
    from referee.tournament.cluster import Cluster

    pool.close()
    with Cluster(run.cluster, run.watcher.tick, run.watcher.notice) as cluster:
        yield lambda matches: cluster.play(plan, run.path.resolve(), matches)


def _play_out(run: Run, output: writer.Writer, play: Play) -> None:
    with open_results(run.path) as results:
        plan, done = results.plan, set(results.match_ids())
        judge = Judge.of(plan, results.summaries()) if plan.duel else None
    finished = play(plan.match(number) for number in range(plan.match_count) if number not in done)
    stored = len(done)
    at_fault: set[str] = set()
    run.watcher.stage("Playing", None if judge else plan.match_count, stored)
    for batch in _in_blocks(finished, stored, plan) if judge else ([one] for one in finished):
        stored += len(batch)
        if judge:
            judge.add([played.summary for played in batch])
            run.watcher.judged(judge)
        complete = stored == plan.match_count or bool(judge and judge.over)
        output.store(batch, complete=complete)
        run.watcher.advance()
        for incident in _incidents(plan, batch):
            if incident.bot not in at_fault:
                at_fault.add(incident.bot)
                run.watcher.first_fault(incident)
            if run.strict:
                raise Stopped(f"--strict: stopped at the first fault, by {incident.bot}")
        if complete:
            return


def _in_blocks(finished: Iterator[Played], first: int, plan: Plan) -> Iterator[list[Played]]:
    """A duel keeps whole blocks in schedule order, and nothing past the one that decides it."""
    early: dict[int, Played] = {}
    size = plan.matches_per_block
    for played in finished:
        early[played.summary.id] = played
        while all(number in early for number in range(first, first + size)):
            yield [early.pop(number) for number in range(first, first + size)]
            first += size


def _incidents(plan: Plan, batch: list[Played]) -> Iterator[Incident]:
    for played in batch:
        for found in played.faults:
            bot = plan.bots[played.summary.seats[found.seat].bot]
            hand = HandId(played.summary.id, found.series, found.number)
            yield Incident(hand, bot.name, found.seat, found.fault)
