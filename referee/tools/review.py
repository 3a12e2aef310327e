"""Shows a coach the positions that a bot met, as its seat saw them, and prices each difference."""

from collections import Counter, defaultdict
from itertools import groupby, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from referee.bots.build import prepared
from referee.bots.manifest import Bot
from referee.bots.samples import program_of
from referee.errors import BadInput, CannotContinue
from referee.game.faults import Fault
from referee.host.event_loop import run_async
from referee.host.limits import DAY_MS, Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from referee.league.context import Context
from referee.league.sandboxing import advising
from referee.results.hands.stored_moves import sent
from referee.results.luck.review import Advice, Difference, Review, differences
from referee.schedule.matches import MatchRecord
from referee.store.reader import Results, open_results
from referee.store.records import HandId
from referee.tools.stored_bots import bot_named, sandbox_for

_PATIENCE_MS = 10_000  # beyond the limits that the coach is told of


class Lesson(NamedTuple):
    bot: str
    coach: str
    round: int | None = None
    max_hands: int | None = None
    sandbox: bool | None = None


class _Part(NamedTuple):
    """The start of a match, or all of it."""

    match: MatchRecord
    hands: list[int]  # how many of each series

    @property
    def last(self) -> HandId:
        series = self.match.first_series + len(self.hands) - 1
        return HandId(self.match.id, series, self.hands[-1] - 1)


class _Job(NamedTuple):
    path: Path
    last: HandId
    seat: int
    coach: Bot
    limits: Limits
    sandbox: Sandbox | None


def review(context: Context, lesson: Lesson) -> Review:
    with open_results(context.path) as results:  # and closed, since no connection may cross a fork
        if lesson.round is not None:
            results.go_back_to(lesson.round)
        entry, coach = results.find_bot(lesson.bot), bot_named(results, lesson.coach)
        found = Review(results.names[entry], coach.name)
        matches = {one.match.id: one for one in _chosen(results, entry, lesson.max_hands)}
        context, sandbox = sandbox_for(context, results, coach, lesson.coach, lesson.sandbox)
        told = results.plan.limits
    if not matches:
        raise BadInput(f"{context.path}: {found.bot} has no hands in this round's standings")
    limits = replace(
        told,
        move_ms=min(DAY_MS, told.move_ms + told.bank_ms + _PATIENCE_MS),
        start_ms=min(DAY_MS, told.start_ms + _PATIENCE_MS),
    )
    with (
        advising(context, coach.name),
        prepared(coach, limits, sandbox) as ready,
        context.pool() as pool,
    ):
        context.watcher.stage("Reviewing", len(matches))
        jobs = (
            _Job(context.path, one.last, one.match.entries.index(entry), ready, limits, sandbox)
            for one in matches.values()
        )
        for done in pool.map(_review_match, jobs):
            if isinstance(done, BadInput):
                raise done
            found.add(*matches[done[0]], *done[1:])
            context.watcher.advance()
    return found


def _chosen(results: Results, entry: int, max_hands: int | None) -> list[_Part]:
    """Blocks drawn from all its tables alike. The last is cut short in every seating alike."""
    own = (one for one in results.summaries() if entry in one.match.entries)
    blocks = [[*block] for _, block in groupby(own, lambda one: (one.match.deals, one.match.block))]
    Random(0).shuffle(blocks)
    hands = (
        hand
        for block in blocks
        for hand in sorted(
            (series, number, one.match.id)
            for one in block
            for series, totals in enumerate(one.series)
            for number in range(totals.hands)
        )
    )
    taken = defaultdict[int, Counter[int]](Counter)
    for series, _, match in islice(hands, max_hands):
        taken[match][series] += 1
    records = {one.match.id: one.match for block in blocks for one in block}
    return [_Part(records[match], [*counts.values()]) for match, counts in taken.items()]


def _review_match(job: _Job) -> tuple[int, int, list[Difference]] | BadInput:
    try:
        with open_results(job.path) as results:
            decisions, advice = run_async(_consult, results, job)
            match = results.match(job.last.match)
            return match.id, decisions, [*differences(results, match, advice)]
    except BadInput as error:
        return error


async def _consult(results: Results, job: _Job) -> tuple[int, Advice]:
    """The coach is started whenever the bot was, and so never sees a deal twice."""
    decisions, advice = 0, defaultdict[HandId, dict[int, str]](dict)
    async with hosting(job.limits, job.sandbox) as seat:
        coach = seat(program_of(job.coach), job.coach.wire)
        for asked in sent(results, job.last.match, [job.seat], job.last):
            message, answer = asked.message, None
            if isinstance(asked.then, Fault):
                await coach.aclose()
            elif message["type"] == "bye":
                await coach.leave(message)
            elif message["type"] == "hello":
                answer = await coach.start(message)
            else:
                decisions += 1
                if (move := await coach.choose(message)) == asked.then:
                    continue
                if isinstance(move, Fault):
                    answer = move
                elif asked.move:
                    advice[asked.hand][asked.move] = move
            if answer:
                raise CannotContinue(
                    f"the coach {job.coach.name} had a fault in hand {asked.hand}: "
                    f"{answer.in_brief}\nTo see more, give that hand to it with replay --into."
                )
    return decisions, advice
