"""Bot functions against each other in one process, with no timeouts and no stand-in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgpack

from referee.bot.game import LIMITS, MOVE_MS
from referee.bot.samples import load_sample
from referee.bot.view import Memory, View
from referee.game.hand import Outcome
from referee.game.match import Ask, Deals, Finished, Match
from referee.game.presets import DEFAULT, resolve
from referee.game.view import with_params

T = TypeVar("T")


class PlayedSeries(NamedTuple):
    totals: list[int]
    hands: list[Outcome]


def play_series(
    bots: Sequence[Callable[[View], str] | str],
    preset: str = DEFAULT,
    *,
    seed: int | str = 0,
    move_ms: int = MOVE_MS,
    **options: Any,
) -> PlayedSeries:
    """Plays one series with `bots[0]` in seat 0, and so on. `options` override the preset.

    A bot is a function, or a Python sample's name. `view.time_left_ms` counts down from `move_ms`.
    The same seed deals the same cards to the same seats. A bot's exception reaches the
    caller, and an illegal move or impossible rules raise `ValueError`.
    """
    if not move_ms > 0:
        raise ValueError(f"move_ms must be above 0, not {move_ms}")
    seated = [load_sample(bot) if isinstance(bot, str) else (bot, ()) for bot in bots]
    deals = Deals(str(seed), {0: "practice"}, "bot")
    match = Match(resolve(preset, len(bots), options), LIMITS | {"move_ms": move_ms}, deals)
    memories = [
        Memory(_copy(with_params(match.hello(seat), params)))
        for seat, (_, params) in enumerate(seated)
    ]
    outcomes = []
    for step in match.steps():
        if isinstance(step, Ask):
            choose, _ = seated[step.seat]
            match.answer(choose(View(memories[step.seat], _copy(match.turn(0)))))
        elif isinstance(step, Finished):
            outcomes.append(step.outcome)
    return PlayedSeries(match.series.totals, outcomes)


def _copy(message: T) -> T:
    """A message shares its lists and events with the engine, and a bot may change them."""
    copy: T = msgpack.unpackb(msgpack.packb(message))
    return copy
