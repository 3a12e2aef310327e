"""Bot functions against each other in one process, with no clock and no stand-in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgpack

from referee.bot.view import Memory, View
from referee.game.hand import Outcome
from referee.game.match import Ask, Deals, Finished, Match
from referee.game.presets import DEFAULT, resolve

T = TypeVar("T")

_LIMITS = {"move_ms": 3_600_000, "bank_ms": 0, "fault_penalty": 0, "faults_per_match": 1}


class PlayedSeries(NamedTuple):
    totals: list[int]
    hands: list[Outcome]


def play_series(
    bots: Sequence[Callable[[View], str]],
    preset: str = DEFAULT,
    *,
    seed: int | str = 0,
    **options: Any,
) -> PlayedSeries:
    """Plays one series with `bots[0]` in seat 0, and so on. `options` override the preset.

    The same seed deals the same cards to the same seats. A bot's exception reaches the
    caller, and an illegal move or impossible rules raise `ValueError`.
    """
    deals = Deals(str(seed), {0: "practice"}, "bot")
    match = Match(resolve(preset, len(bots), options), _LIMITS, deals)
    memories = [Memory(_copy(match.hello(seat))) for seat in range(len(bots))]
    outcomes = []
    for step in match.steps():
        if isinstance(step, Ask):
            match.answer(bots[step.seat](View(memories[step.seat], _copy(match.turn(0)))))
        elif isinstance(step, Finished):
            outcomes.append(step.outcome)
    return PlayedSeries(match.series.totals, outcomes)


def _copy(message: T) -> T:
    """A message shares its lists and events with the engine, and a bot may change them."""
    copy: T = msgpack.unpackb(msgpack.packb(message))
    return copy
