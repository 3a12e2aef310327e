"""Plays and reads tournaments from a script or a notebook.

    from referee import api

    print(api.duel(lambda view: view.legal[0], "sample:keeper"))

A bot is a function like `choose`, or any reference that the commands take. `settings` are the
tournament file's keys and the command's options. With no `out`, the results file is temporary.
"""

import os
from pathlib import Path
from typing import Any

from referee.api.bots import AnyBot, Bots
from referee.api.calling import play
from referee.api.results import Error, Results, as_error, printed
from referee.store.reader import open_results

__all__ = ["Error", "Results", "duel", "gauntlet", "load", "run"]


def run(bots: Bots, **settings: Any) -> Results:
    """Plays a round robin. `bots` is a list, a dict from name to bot, or a tournament file."""
    return play("run", {"bots": bots}, settings)


def duel(a: AnyBot, b: AnyBot, **settings: Any) -> Results:
    """Plays duplicate deals until it can say that `a` is better than `b`, worse or equal."""
    return play("duel", {"bots": [a, b]}, settings)


def gauntlet(bots: Bots, against: Bots, **settings: Any) -> Results:
    """Plays each of `bots` against the same field, and gives its gap to the first one."""
    return play("gauntlet", {"bots": bots, "against": against}, settings)


def load(path: str | os.PathLike[str]) -> Results:
    """Opens any results file."""
    file = Path(path).expanduser().absolute()
    with as_error(), open_results(file) as stored:
        return Results(file, printed(stored, None))
