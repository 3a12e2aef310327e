"""Shows a coach the positions that a bot met, as its seat saw them, and prices each difference."""

from collections import defaultdict
from itertools import groupby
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
from referee.store.reader import Results, open_results
from referee.store.records import HandId, Summary
from referee.tools.stored_bots import bot_named, sandbox_for

_PATIENCE_MS = 10_000  # beyond the limits that the coach is told of


class Lesson(NamedTuple):
    bot: str
    coach: str
    round: int | None = None
    max_hands: int | None = None
    sandbox: bool | None = None


class _Job(NamedTuple):
    path: Path
    match: int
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
            _Job(context.path, number, one.match.entries.index(entry), ready, limits, sandbox)
            for number, one in matches.items()
        )
        for done in pool.map(_review_match, jobs):
            if isinstance(done, BadInput):
                raise done
            summary = matches[done[0]]
            found.add(summary.match, [series.hands for series in summary.series], *done[1:])
            context.watcher.advance()
    return found


def _chosen(results: Results, entry: int, max_hands: int | None) -> list[Summary]:
    """Whole blocks, drawn from all its tables alike."""
    own = (one for one in results.summaries() if entry in one.match.entries)
    blocks = [[*block] for _, block in groupby(own, lambda one: (one.match.deals, one.match.block))]
    Random(0).shuffle(blocks)
    chosen, hands = list[Summary](), 0
    for block in blocks:
        hands += sum(series.hands for one in block for series in one.series)
        if chosen and max_hands and hands > max_hands:
            break
        chosen += block
    return chosen


def _review_match(job: _Job) -> tuple[int, int, list[Difference]] | BadInput:
    try:
        with open_results(job.path) as results:
            decisions, advice = run_async(_consult, results, job)
            return job.match, decisions, [*differences(results, results.match(job.match), advice)]
    except BadInput as error:
        return error


async def _consult(results: Results, job: _Job) -> tuple[int, Advice]:
    """The coach is started whenever the bot was, and so never sees a deal twice."""
    decisions, advice = 0, defaultdict[HandId, dict[int, str]](dict)
    async with hosting(job.limits, job.sandbox) as seat:
        coach = seat(program_of(job.coach), job.coach.wire)
        for asked in sent(results, job.match, [job.seat]):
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
