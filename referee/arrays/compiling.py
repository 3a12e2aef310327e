"""How the engine, and whatever calls it, is compiled."""

from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files
from typing import Any

from referee import extras
from referee.extras import Function, from_extra

with from_extra("lab", "--luck and review need numba"):
    from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
    from numba.extending import overload

_sources = [file for file in files("referee.arrays").iterdir() if file.name.endswith(".py")]
SOURCE_DIGEST = sha256(b"".join(sorted(file.read_bytes() for file in _sources))).hexdigest()


def compiled(function: Function) -> Function:
    """For a function that Python calls."""
    # numba's cache notices a change to the function's own file only. Its entries go by name.
    function.__qualname__ += f"_{SOURCE_DIGEST[:8]}"
    return extras.compiled(error_model="numpy", no_cfunc_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """For a function that becomes part of its compiled callers. From Python it runs as Python."""
    _compiles_as(function, function)
    return function


def _compiles_as(function: Callable[..., Any], body: Callable[..., Any]) -> None:
    options = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
    register: Any = overload
    register(function, jit_options=options, strict=False)(lambda *_: body)


def lowest(cards: int) -> int:
    """The first of a set of cards, which must not be empty."""
    return int(cards & -cards).bit_length() - 1


def highest(cards: int) -> int:
    """The last of a set of cards, or -1."""
    return int(cards).bit_length() - 1


_leading: Any = leading_zeros
_trailing: Any = trailing_zeros
_compiles_as(lowest, lambda cards: _trailing(cards))
_compiles_as(highest, lambda cards: 63 - _leading(cards))
