"""Imports from an extra, which may not be installed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from referee.errors import BadInput

Function = TypeVar("Function", bound=Callable[..., Any])

_THREADS = "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"


@contextmanager
def from_extra(extra: str, needs: str) -> Iterator[None]:
    """`needs` starts the message, as in "tune needs cmaes"."""
    # numpy starts threads as it loads, and our workers are forked. Bots keep the user's values.
    before = {name: os.environ[name] for name in _THREADS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREADS, "1"))
    try:
        yield
    except ImportError:
        raise BadInput(
            f"{needs}, from the extra named {extra}: "
            f'run pip install ".[{extra}]" in the referee checkout'
        ) from None
    finally:
        for name in _THREADS:
            del os.environ[name]
        os.environ.update(before)


def compiled(*signature: str, **options: Any) -> Callable[[Function], Function]:
    """numba's `njit`, with its cache if there is anywhere to write one."""
    from numba import njit

    jit: Any = njit

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, jit(*signature, cache=True, **options)(function))
        except RuntimeError:  # the install and the home folder are both read-only
            return cast(Function, jit(*signature, **options)(function))

    return decorate
