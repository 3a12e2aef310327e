"""Bot functions against each other in one process, with no clock and no stand-in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgpack

from referee.bot.view import Memory, View
from referee.game.chance import Seeded
from referee.game.hand import Outcome
from referee.game.presets import DEFAULT, resolve
from referee.game.series import Series
from referee.game.view import SeatView, hello

_AN_HOUR_MS = 3_600_000


class Played(NamedTuple):
    totals: list[int]
    hands: list[Outcome]


def play_series(
    bots: Sequence[Callable[[View], str]],
    preset: str = DEFAULT,
    *,
    seed: int | str = 0,
    **options: Any,
) -> Played:
    """Plays one series with `bots[0]` in seat 0, and so on. `options` override the preset.

    The same seed deals the same cards to the same seats. A bot's exception reaches the
    caller, and an illegal move or impossible rules raise `ValueError`.
    """
    rules = resolve(preset, len(bots), options)
    limits = {"move_ms": _AN_HOUR_MS, "bank_ms": 0}
    views = [SeatView(seat) for seat in range(len(bots))]
    memories = [
        Memory(_copy(hello(rules, seat, Seeded(str(seed), f"bot/{seat}").below(2**31), limits)))
        for seat in range(len(bots))
    ]
    series = Series(rules, str(seed), "practice")
    outcomes = []
    while not series.over:
        hand = series.deal()
        for view in views:
            view.begin(series, hand)
        while not hand.outcome:
            if len(hand.legal) == 1:
                hand.play(hand.legal[0])
            else:
                turn = _copy(views[hand.seat].turn(0))
                hand.play(bots[hand.seat](View(memories[hand.seat], turn)))
        for view in views:
            view.finish()
        series.add(hand.outcome.scores)
        outcomes.append(hand.outcome)
    return Played(series.totals, outcomes)


def _copy(message: dict[str, Any]) -> Any:
    """A message shares its lists and events with the engine, and a bot may change them."""
    return msgpack.unpackb(msgpack.packb(message))
