"""Opens the next round of a stored league, and plays only what it lacks."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import asdict, replace

from referee.analysis.settling import further_series
from referee.analysis.standings import League
from referee.entries.versions import copies
from referee.errors import BadInput, Stopped
from referee.jobs.context import Context
from referee.jobs.rounds.current_entries import Amendments, Reread, reread
from referee.jobs.rounds.lineup import Lineup, Selector
from referee.jobs.rounds.playing import located, play_round, workers_for
from referee.schedule import next_round
from referee.schedule.plan import Plan, Settling
from referee.store import files, writer
from referee.store.reader import Results, open_results
from referee.workers.pool import Pool

# What can differ in a round with no effect on its matches.
_NOTES = ("excluded", "turned_away", "skipped", "flags", "added", "dropped", "intake", "name")
_PATHS = ("source", "base", "beside", "sandbox")


class Request(NamedTuple):
    amendments: Amendments = Amendments()
    fresh: bool = False
    places: int | None = None  # to settle
    margin: float | None = None
    max_hands: int | None = None
    unattended: bool = False  # so no entry may stop it, and nothing need be said of an idle one

    def settling(self, plan: Plan) -> Settling | None:
        margin = plan.measure.margin if self.margin is None else self.margin
        return Settling(self.places, margin, self.max_hands or 100_000) if self.places else None


class Preview(NamedTuple):
    news: list[str]
    plan: Plan | None  # of the round that would be played, if any
    hands: int  # at most


def preview(context: Context, request: Request) -> Preview:
    """Builds nothing and writes nothing, so it supposes that every new version is admitted."""
    with open_results(context.path) as results:
        last, now, selector = _survey(context, results, request)
        selector.suppose_admitted()
        plan = _next_plan(results, last, now, selector.lineup, request)
        news = [*now.entries.notices, *_news(results, last, selector.lineup)]
        series = sum(fixture.series for fixture in plan.fixtures)
        due = _is_due(results, last, plan)
    return Preview(news, plan if due else None, series * plan.rules.players * plan.rules.hands)


def update(context: Context, request: Request) -> Settling | None:
    """Returns what was to be settled, if anything."""
    with open_results(
        context.path
    ) as results:  # first, so that no lock is made beside another file
        settling, resumed = request.settling(results.plan), results.plan.settling
    with files.sole_writer(context.path), context.pool() as pool:
        played = _one_round(context, request, pool)
        if played == "finished" and settling and settling != resumed:
            _one_round(context, request._replace(amendments=Amendments()), pool)
    if not (played or request.unattended):
        context.watcher.notice("Nothing to play, so no round was opened.")
    return settling


def _one_round(
    context: Context, request: Request, pool: Pool
) -> Literal["played", "finished"] | None:
    """An interrupted round is finished if its lineup stands, and is otherwise left as it is."""
    with open_results(context.path) as results:
        last, now, selector = _survey(context, results, request)
        if now.settings.sandbox and selector.untried:
            now.settings.sandbox.require()
        selector.admit(pool)
        lineup = selector.lineup
        for said in (*now.entries.notices, *_news(results, last, lineup)):
            context.watcher.notice(said)
        if context.strict and (refused := lineup.excluded + lineup.turned_away):
            raise Stopped(f"--strict: stopped, since {refused[0].bot} was not admitted")
        plan = _next_plan(results, last, now, lineup, request)
        if plan.sandbox and plan.seed == last.seed and lineup.ready:
            context.watcher.notice(
                f"The authors of {', '.join(sorted(lineup.ready))} may have seen hands of these "
                "deals. For marks that count, have everybody play again with --fresh."
            )
        goes_on = not request.fresh and (plan.lineup, plan.series) == (last.lineup, last.series)
        finishing, due = goes_on and not results.complete, _is_due(results, last, plan)
        stored, was_written = results.plan, results.written()
        # The same files, handed in again, are played from the newer upload.
        paths = {one.bot.path for one in results.lineup()}
        moved = request.unattended and paths != {one.bot.path for one in lineup.versions.values()}
    if finishing or not due:
        plan = replace(last, **{name: getattr(plan, name) for name in (*_NOTES, *_PATHS)})
    with writer.open_writer(context.path, context.watcher.notice) as output:
        if not (finishing or due):
            notes = _NOTES if stored.flags is not None else ("excluded", "turned_away", "dropped")
            if any(getattr(plan, name) != getattr(stored, name) for name in notes) or (
                request.amendments.flags.get("series") or lineup.written != was_written or moved
            ):
                output.revise(plan, lineup.versions.values(), lineup.written)
                output.seal()
            return None
        if plan.fixtures or plan.settling:
            if plan.sandbox:
                plan.sandbox.require()
            selector.make_ready(set(lineup.versions), pool, lenient=request.unattended)
        bots = {one.entry: one.bot for one in lineup.versions.values()}
        with workers_for(context, list(bots.values()), pool) as workers:
            output.revise(plan, lineup.versions.values(), lineup.written)
            copies.discard_unused(list(bots.values()), context.path)
            play_round(context, output, workers, bots)
    return "finished" if finishing else "played"


def _survey(context: Context, results: Results, request: Request) -> tuple[Plan, Reread, Selector]:
    results.require_original("update it")
    last = located(results.plan, context.path)
    if why := last.design.cannot_go_on:
        raise BadInput(f"{context.path}: {why}")
    if request.places and last.design.keeps_deals:
        raise BadInput(
            "--settle cannot give some candidates more of the common deals: use --series"
        )
    now = reread(results, last, request.amendments, fresh=request.fresh)
    return last, now, Selector(context, results, last, now, fresh=request.fresh)


def _next_plan(results: Results, last: Plan, now: Reread, lineup: Lineup, request: Request) -> Plan:
    numbers, size = lineup.numbers, last.rules.players
    if len(numbers) < size:
        raise BadInput(f"too few bots: a table needs {size}, and {len(numbers)} can play")
    number, fresh = last.round + 1, request.fresh
    settling = request.settling(last)
    design = last.design.afresh() if fresh else last.design
    entries = {name: version.entry for name, version in lineup.versions.items()}
    same = {results.names[entry] for entry, _ in numbers.items() & last.lineup.items()}
    plan = Plan(
        **asdict(now.settings),
        design=design.among(now.entries.origins, entries, now.settings.series),
        lineup=numbers,
        tables=[],
        fixtures=[],
        round=number,
        since=number if fresh else last.since,
        first_match=last.first_match + last.match_count,
        excluded=lineup.excluded,
        turned_away=lineup.turned_away,
        skipped=now.entries.skipped,
        changed=[] if fresh else [name for name in last.changed if name in same],
        beside=last.beside,
        settling=settling,
        sequential=bool(settling) or (last.sequential and not fresh),
    )
    plan = replace(plan, seed=next_round.new_seed(plan, last, now.seed))
    rounds = range(plan.since, number) if numbers != last.lineup or fresh else [last.round]
    old = next_round.reusable((t for n in rounds for t in results.plan_of(n).tables), numbers)
    progress = next_round.progress_of(old, results.matches_at(old))
    plan = next_round.with_tables(plan, last, old, progress)
    if plan.fixtures or numbers != last.lineup or settling:
        ranks = {bot.entry: bot.rank for bot in League.of(results).bots if bot.mean is not None}
        plan = replace(plan, previous_ranks=ranks)
    return plan


def _is_due(results: Results, last: Plan, plan: Plan) -> bool:
    if plan.fixtures or plan.lineup != last.lineup:
        return True
    if not plan.settling:
        return False
    return bool(further_series(League(plan, results.names, results.summaries()), plan.settling))


def _news(results: Results, last: Plan, lineup: Lineup) -> Iterator[str]:
    for name, one in lineup.versions.items():
        if (one.entry, one.number) in results.versions:
            if last.lineup.get(one.entry) != one.number:
                yield f"Back: {name}, version {one.number}"
        else:
            yield f"New: {name}" if one.number == 1 else f"Changed: {name}, version {one.number}"
    for gone in lineup.turned_away:
        kept = lineup.versions[gone.bot].number
        yield f"Turned away the new {gone.bot}, so version {kept} plays on: {gone.reason}"
    yield from (f"Excluded {gone.bot}: {gone.reason}" for gone in lineup.excluded)
    here = {*lineup.versions, *(gone.bot for gone in lineup.excluded)}
    yield from (f"Withdrawn: {name}" for e in last.lineup if (name := results.names[e]) not in here)
