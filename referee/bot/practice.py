"""Bots against each other in one series, with no clock and no stand-in."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from referee.bot.game import LIMITS, MOVE_MS
from referee.bot.seats import AnyBot, seat_for
from referee.game.hand import Outcome
from referee.game.match import Ask, Deals, Finished, Match
from referee.game.presets import DEFAULT, resolve
from referee.game.rules import plain
from referee.game.view import Value


class PlayedSeries(NamedTuple):
    totals: list[int]
    hands: list[Outcome]


def play_series(
    bots: Sequence[AnyBot],
    preset: str = DEFAULT,
    *,
    seed: int | str = 0,
    move_ms: int = MOVE_MS,
    params: Mapping[str, Value] | None = None,
    trust: bool = False,
    **options: Any,
) -> PlayedSeries:
    """Plays one series with `bots[0]` in seat 0, and so on. `options` override the preset.

    A bot is a function or any reference, and `params` are for the functions. `view.time_left_ms`
    counts down from `move_ms`. The same seed deals the same cards to the same seats. A function's
    exception reaches the caller, an illegal move or impossible rules raise `ValueError`, and any
    other fault of a program raises `RuntimeError`.

    A program that is not your own is sandboxed. `trust=True` adds these to your trusted list.
    """
    if not move_ms > 0:
        raise ValueError(f"move_ms must be above 0, not {move_ms}")
    seats = [seat_for(bot, params, trust) for bot in bots]
    deals = Deals(str(seed), {0: "practice"}, "bot")
    match = Match(resolve(preset, len(bots), options), LIMITS | {"move_ms": plain(move_ms)}, deals)
    outcomes = []
    with ExitStack() as stack:
        for number, seat in enumerate(seats):
            stack.callback(seat.close)
            seat.start(match.hello(number))
        for step in match.steps():
            if isinstance(step, Ask):
                match.answer(seats[step.seat].choose(match.turn(0)))
            elif isinstance(step, Finished):
                outcomes.append(step.outcome)
        for number, seat in enumerate(seats):
            seat.leave(match.bye(number))
    return PlayedSeries(match.series.totals, outcomes)
