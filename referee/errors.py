"""What can go wrong that is neither a bot's fault nor a bug of ours."""

import difflib
from collections.abc import Iterable


class BadInput(Exception):
    """Something the user gave us cannot be used. The message names it and the remedy."""


class CannotContinue(Exception):
    """The machine or the cluster let a run down. Finished matches are safe."""


class Stopped(Exception):
    """`--strict` ended a run at a fault or an exclusion."""


def unknown(what: str, given: str, known: Iterable[str]) -> str:
    """Says that a name is unknown, and which one was probably meant."""
    names = list(known)
    near = difflib.get_close_matches(given[:100], names, n=1)
    if near:
        return f"unknown {what} {given[:100]!r}; did you mean {near[0]!r}?"
    more = ", …" if len(names) > 30 else ""
    return f"unknown {what} {given[:100]!r}; choose from {', '.join(names[:30])}{more}"


def rename_advice(name: str) -> str:
    return (
        f"{name} has an extra .txt at the end of its name; rename it {name[:-4]} "
        '(to see the ending on Windows, turn on "File name extensions" in the View menu)'
    )
