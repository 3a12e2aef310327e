"""What `referee.api` gives back: a results file as Python values, or its one exception."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from referee.display.terminal import league
from referee.display.text import plain_lines
from referee.errors import BadInput, CannotContinue, Stopped
from referee.results.findings import findings_of
from referee.results.hands import export
from referee.results.hands.replay import game_at
from referee.store import reader

if TYPE_CHECKING:
    from referee.bot import Game
    from referee.results.luck.adjusted import Luck

Row = dict[str, Any]


class Error(Exception):
    """Bad input, or a run that could not go on. The message is the command's."""

    __module__ = "referee.api"


@contextmanager
def as_error() -> Iterator[None]:
    try:
        yield
    except (BadInput, CannotContinue, Stopped, OSError) as error:
        lines = [str(error), *getattr(error, "__notes__", [])]
        raise Error(plain_lines("\n".join(lines))) from None


def printed(stored: reader.Results, luck: Luck | None) -> dict[str, str]:
    """What the commands print of these results, in each form that `Results` gives."""
    findings = findings_of(stored, luck)
    return {
        "summary": league.outcome(findings, "json"),
        "table": league.table(findings, "json"),
        "text": league.table(findings, "text"),
        "html": league.table(findings, "html"),
    }


class Results:
    """What `run`, `duel`, `gauntlet` and `load` return. It keeps no file open."""

    __module__ = "referee.api"

    def __init__(self, path: Path, forms: dict[str, str]) -> None:
        self.path = path
        self._forms = forms

    def summary(self) -> Row:
        """What the command prints with `--format json`."""
        return dict(json.loads(self._forms["summary"]))

    def standings(self) -> list[Row]:
        """A dict for each bot, best first."""
        return list(json.loads(self._forms["table"])["standings"])

    def hands(self, bot: str | None = None) -> Iterator[Row]:
        """A dict for each hand, as `referee export` prints them."""
        return self._exported(export.lines, bot)

    def decisions(self, bot: str | None = None) -> Iterator[Row]:
        """A dict for each move that a bot chose, as `referee export --decisions` prints them."""
        return self._exported(export.decisions, bot)

    def game(self, id: str, move_number: int) -> Game:
        """The game just before that move of a stored hand."""
        with as_error(), reader.open_results(self.path) as stored:
            return game_at(stored, stored.find_hand(str(id)), move_number)

    def __repr__(self) -> str:
        return self._forms["text"].rstrip()

    def _repr_html_(self) -> str:
        # These classes keep a notebook from setting a name such as $x$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self._forms["html"]}</div>'

    def _exported(
        self, lines: Callable[[reader.Results, str | None], Iterator[str]], bot: str | None
    ) -> Iterator[Row]:
        def rows() -> Iterator[Row]:
            with as_error(), reader.open_results(self.path) as stored:
                yield from map(json.loads, lines(stored, bot))

        if bot is not None:  # a wrong name is refused now, and not at the first row
            with as_error(), reader.open_results(self.path) as stored:
                stored.find_bot(bot)
        return rows()
