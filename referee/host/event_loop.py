"""Runs trio from code that is not async."""

from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Args = TypeVarTuple("Args")


def run_async(main: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
    """`trio.run`, but a Ctrl-C or one kind of error comes out as itself, not in nested groups.

    Nothing is dropped: errors of several kinds stay a group, and the rest become the cause.
    """
    try:
        return trio.run(main, *args)
    except BaseExceptionGroup as group:
        errors = list(_leaves(group))
        interrupts = [error for error in errors if isinstance(error, KeyboardInterrupt)]
        if not interrupts and len({type(error) for error in errors}) > 1:
            raise
        first = (interrupts or errors)[0]
        for error in errors:
            if repr(error) != repr(first):
                first.add_note(f"Also: {error}")
        raise first from (group if len(errors) > 1 else first.__cause__)


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
