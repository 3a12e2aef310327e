"""The seats of `play_series` and the environments: a function here, or a program elsewhere."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

import msgpack

from referee.bot.samples import declared_beside, is_python_sample, load_sample
from referee.bot.view import Memory, View
from referee.game.rules import plain
from referee.game.view import Bye, Hello, Params, Turn, Value, with_params

T = TypeVar("T")
AnyBot = Callable[[View], str] | str | os.PathLike[str]


class PracticeSeat(Protocol):
    def start(self, hello: Hello) -> None:
        """Begins a series, even in the middle of another, or after `close`."""

    def choose(self, turn: Turn) -> str: ...

    def leave(self, bye: Bye) -> None: ...

    def close(self) -> None: ...


class FunctionSeat:
    _memory: Memory

    def __init__(self, function: Callable[[View], str], params: Params) -> None:
        self._function, self._params = function, params

    def start(self, hello: Hello) -> None:
        self._memory = Memory(with_params(_copy(hello), self._params))

    def choose(self, turn: Turn) -> str:
        return self._function(View(self._memory, _copy(turn)))

    def leave(self, bye: Bye) -> None:
        pass

    def close(self) -> None:
        pass


class SampleSeat(FunctionSeat):
    """A sample's function is in no module, so a pickle holds its reference instead."""

    def __init__(self, reference: str) -> None:
        super().__init__(*load_sample(reference))
        self._reference = reference

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_function"}
        return SampleSeat, (self._reference,), state


def seat_for(bot: AnyBot, params: Mapping[str, Value] | None, trust: bool = False) -> PracticeSeat:
    """`params` are for a function. A reference has its own, after `@`."""
    if not isinstance(params, Mapping | None):
        raise TypeError('params is a dict from name to value, such as {"suit_weight": 2}')
    if callable(bot):
        given = {name: plain(value) for name, value in (params or {}).items()}
        return FunctionSeat(bot, tuple((declared_beside(bot) | given).items()))
    if not isinstance(bot, str | os.PathLike):
        raise TypeError(f'a bot is a function or a reference such as "sample:keeper", not {bot!r}')
    if is_python_sample(reference := os.fspath(bot)):
        return SampleSeat(reference)
    from referee.bot.program_seat import ProgramSeat  # on demand: it loads trio and the host

    return ProgramSeat(reference, trust)


def _copy(message: T) -> T:
    """A message shares its lists and events with the engine, and a bot may change them."""
    copy: T = msgpack.unpackb(msgpack.packb(message))
    return copy
