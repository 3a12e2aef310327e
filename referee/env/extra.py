"""What to say when the extra named learn is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_extra(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            f"{what} needs {missing.name}, which is in the extra named learn: "
            'run pip install ".[learn]" in the referee checkout',
            name=missing.name,
        ) from None
