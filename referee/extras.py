"""Imports from an extra, which may not be installed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from referee.errors import BadInput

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
