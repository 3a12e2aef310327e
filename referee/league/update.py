"""Opens the next round of a stored league, and plays only what it lacks."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Literal, NamedTuple

from msgspec.structs import asdict, replace

from referee.bots.versions import copies
from referee.errors import BadInput, Stopped
from referee.league import added_uploads
from referee.league.context import Context
from referee.league.current_entries import Amendments, Reread, reread
from referee.league.lineup import Lineup, Selector
from referee.league.match import Workers
from referee.league.playing import located, play_round, workers_for
from referee.league.pool import Pool
from referee.results.provisional import provisional_on_opening
from referee.results.settling import further_play, league_to_settle
from referee.results.standings import ranks_of, tally_of_means
from referee.results.versions import last_results
from referee.schedule import next_round
from referee.schedule.measures import measure_for
from referee.schedule.opponents import plays_every_table
from referee.schedule.plan import Plan, Settling
from referee.schedule.settings import Settings
from referee.store import files, writer
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results

# What can differ in a round with no effect on its matches.
_NOTES: tuple[str, ...] = ("excluded", "turned_away", "skipped", "flags", "added", "dropped")
_NOTES += ("intake", "name", "concurrency", "opponents")  # for the last, see `_redrawn`
_NOTES += ("about", "baselines", "baseline_references")
_PATHS = ("source", "base", "references", "beside", "sandbox")


class Request(NamedTuple):
    amendments: Amendments = Amendments()
    fresh: bool = False
    places: int | None = None  # to settle
    margin: float | None = None
    max_hands: int | None = None
    unattended: bool = False  # so no entry may stop it, and nothing need be said of an idle one
    stored_settings: bool = False  # the last round's, so the tournament file is not read
    approved: Settings | None = None  # read from that file earlier, and to be stored whole

    def settling(self, settings: Settings) -> Settling | None:
        margin = measure_for(settings.rules).margin if self.margin is None else self.margin
        return Settling(self.places, margin, self.max_hands or 100_000) if self.places else None


class Preview(NamedTuple):
    news: list[str]
    plan: Plan | None  # of the round that would be played, if any
    hands: int  # at most
    tables: int


def preview(context: Context, request: Request) -> Preview:
    """Builds nothing and writes nothing, so it supposes that every new version is admitted."""
    with open_results(context.path) as results:
        last, now, selector = _survey(context, results, request)
        selector.suppose_admitted()
        plan = _next_plan(results, last, now, selector.lineup, request)
        news = [*now.entries.notices, *_news(results, last, selector.lineup)]
        series = plan.rules.players * sum(fixture.series for fixture in plan.fixtures)
        left = (m for one in results.unplayed() for m in one.plan.matches() if one.wants(m))
        carried = [match for match in left if match.table in plan.table_numbered]
        due = _is_due(results, last, plan)
    series += sum(match.series for match in carried)
    tables = {one.table for one in plan.fixtures} | {match.table for match in carried}
    played = plan if due else last if carried else None
    return Preview(news, played, series * plan.rules.hands, len(tables))


def update(context: Context, request: Request, workers: Workers | None = None) -> Settling | None:
    """Returns what was to be settled, if anything. A site brings `workers` that outlast a round."""
    # First, so that no lock is made beside another kind of file.
    with open_results(context.path) as results:
        resumed = results.plan.settling
    with files.sole_writer(context.path), context.pool() as pool:
        if request.amendments.add:
            request = _with_uploads_taken(context, request)
        played, settling = _one_round(context, request, pool, workers)
        if played == "finished" and settling and settling != resumed:
            _one_round(context, request._replace(amendments=Amendments()), pool, workers)
    if not (played or request.unattended):
        context.watcher.notice("Nothing to play, so no round was opened.")
    return settling


def _with_uploads_taken(context: Context, request: Request) -> Request:
    with open_results(context.path) as results:
        inbox = Inbox(results)
        if not (inbox.playing() or inbox.waiting()):
            return request
        _, now, _ = _survey(context, results, request)  # so that a refused update takes nothing
    add = added_uploads.hand_in(context, now.settings, inbox, request.amendments.add)
    return request._replace(amendments=request.amendments._replace(add=add))


def _one_round(
    context: Context, request: Request, pool: Pool, given: Workers | None
) -> tuple[Literal["played", "finished"] | None, Settling | None]:
    """What earlier rounds left unplayed at the tables that still count is played too."""
    with open_results(context.path) as results:
        last, now, selector = _survey(context, results, request)
        if now.settings.sandbox and selector.untried:
            now.settings.sandbox.require()
        selector.admit(pool)
        lineup = selector.lineup
        for said in (*now.entries.notices, *_news(results, last, lineup)):
            context.watcher.notice(said)
        if context.strict and (refused := lineup.excluded + lineup.turned_away):
            raise Stopped(f"--strict: stopped, since {refused[0].bot} was rejected")
        plan = _next_plan(results, last, now, lineup, request)
        if plan.sandbox and plan.seed == last.seed and lineup.ready:
            context.watcher.notice(
                f"The authors of {', '.join(sorted(lineup.ready))} may have seen hands of these "
                "deals. For marks that count, have everybody play again with --fresh."
            )
        goes_on = not request.fresh and (plan.lineup, plan.series) == (last.lineup, last.series)
        needed = bool(request.approved) and _needs_own_round(last, plan)
        goes_on = goes_on and not (needed or _redrawn(last, plan))
        finishing, due = goes_on and not results.complete, needed or _is_due(results, last, plan)
        stored, was_written, settling = results.plan, results.written(), plan.settling
        playing = _about_to_play(results, last if finishing else plan)
        # The same files, handed in again, are played from the newer upload.
        paths = {one.bot.path for one in results.lineup()}
        moved = request.unattended and paths != {one.bot.path for one in lineup.versions.values()}
    if finishing or not due:
        plan = replace(last, **{name: getattr(plan, name) for name in (*_NOTES, *_PATHS)})
    with writer.open_writer(context.path, context.watcher.notice) as output:
        if not (finishing or due):
            notes = _NOTES if stored.flags is not None else ("excluded", "turned_away", "dropped")
            notes += _PATHS if request.approved else ()
            if any(getattr(plan, name) != getattr(stored, name) for name in notes) or (
                request.amendments.flags.get("series") or lineup.written != was_written or moved
            ):
                output.revise(plan, lineup.versions.values(), lineup.written)
                output.seal()
            return None, settling
        names = {name for name, one in lineup.versions.items() if one.entry in playing}
        if playing:
            if plan.sandbox:
                plan.sandbox.require()
            selector.make_ready(names, pool, lenient=request.unattended)
        bots = {one.entry: one.bot for one in lineup.versions.values() if one.entry in playing}
        hired = workers_for(context, list(bots.values()), pool, plan if playing else None)
        with nullcontext(given) if given else hired as workers:
            output.revise(plan, lineup.versions.values(), lineup.written)
            copies.discard_unused([one.bot for one in lineup.versions.values()], context.path)
            play_round(context, output, workers, bots)
    return "finished" if finishing else "played", settling


def _about_to_play(results: Results, plan: Plan) -> set[int]:
    if plan.settling:
        return set(plan.lineup)
    tables = results.tables_to_play & plan.table_numbered.keys()
    tables |= {fixture.table for fixture in plan.fixtures if plan.round > results.plan.round}
    return {entry for number in tables for entry in plan.table_numbered[number].entries}


def _survey(context: Context, results: Results, request: Request) -> tuple[Plan, Reread, Selector]:
    results.require_original("update it")
    last = located(results.plan, context.path)
    if why := last.design.cannot_go_on:
        raise BadInput(f"{context.path}: {why}")
    if request.places and last.design.keeps_deals:
        raise BadInput(
            "--settle cannot give some candidates more of the common deals: use --series"
        )
    if request.amendments.flags.get("opponents") is not None and last.design.shares_deals:
        raise BadInput("--opponents is for a league: a gauntlet's candidates meet the whole field")
    now = reread(
        results,
        last,
        request.amendments,
        fresh=request.fresh,
        stored=request.stored_settings,
        approved=request.approved,
    )
    return last, now, Selector(context, results, last, now, fresh=request.fresh)


def _next_plan(results: Results, last: Plan, now: Reread, lineup: Lineup, request: Request) -> Plan:
    numbers, size = lineup.numbers, now.settings.rules.players
    if len(numbers) < size and last.tables and not (request.unattended or now.some_out):
        raise BadInput(f"too few bots: a table needs {size}, and {len(numbers)} can play")
    number, fresh = last.round + 1, request.fresh
    settling = request.settling(now.settings)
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
        sequential=last.sequential and not fresh,
    )
    plan = replace(plan, seed=next_round.new_seed(plan, last, now.seed))
    plan = replace(plan, provisional=provisional_on_opening(plan, results))
    plan = next_round.with_tables(plan, last, results)
    if plan.fixtures or numbers != last.lineup or settling or _redrawn(last, plan):
        tally = tally_of_means(results)
        gone = last_results(tally, numbers)
        plan = replace(plan, previous_ranks=ranks_of(tally), last_results=gone)
    return plan


def _redrawn(last: Plan, plan: Plan) -> bool:
    """Whether a change of `opponents` has any effect on the tables or on their meaning."""
    if plan.opponents == last.opponents:
        return False
    size, count = plan.rules.players, len(plan.lineup)
    # `verify` draws the first round again, which any N that leaves tables out would alter.
    sampled = (not plays_every_table(count, size, n) for n in (last.opponents, plan.opponents) if n)
    return any(sampled) or len(plan.tables) != len(last.tables)


def _needs_own_round(last: Plan, plan: Plan) -> bool:
    """Whether a setting differs that the last round cannot be revised to have."""
    fixed = set(Settings.__struct_fields__) - {"seed", *_NOTES, *_PATHS}
    return any(getattr(plan, name) != getattr(last, name) for name in fixed)


def _is_due(results: Results, last: Plan, plan: Plan) -> bool:
    if _redrawn(last, plan):
        return True
    if plan.fixtures or plan.lineup != last.lineup or plan.since != last.since:
        return True
    if not plan.settling:
        return False
    return any(further_play(league_to_settle(plan, results), plan.settling))


def _news(results: Results, last: Plan, lineup: Lineup) -> Iterator[str]:
    for name, one in lineup.versions.items():
        if last.lineup.get(one.entry) == one.number:
            continue
        if any(known.number == one.number for known in results.versions_of(one.entry)):
            yield f"Back: {name}, version {one.number}"
        else:
            yield f"New: {name}" if one.number == 1 else f"Changed: {name}, version {one.number}"
    for gone in lineup.turned_away:
        kept = lineup.versions[gone.bot].number
        yield f"Rejected the new {gone.bot}, so version {kept} plays on: {gone.reason}"
    yield from (f"Excluded {gone.bot}: {gone.reason}" for gone in lineup.excluded)
    here = {*lineup.versions, *(gone.bot for gone in lineup.excluded)}
    yield from (f"Withdrawn: {name}" for e in last.lineup if (name := results.names[e]) not in here)
