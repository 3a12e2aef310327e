"""The process that plays for `referee.api`: JSON in on stdin, and out on stdout."""

import json
import os
import sys
from pathlib import Path
from time import monotonic
from typing import Any

import click

from referee.api.results import Error, as_error, printed
from referee.bots.references import Reference
from referee.cli import playing
from referee.cli.running import prepare_streams, running
from referee.cli.signals import stop_cleanly
from referee.display.terminal.progress import Progress
from referee.display.text import plain, plain_lines
from referee.errors import BadInput, unknown
from referee.game.rules import OPTIONS
from referee.host.limits import Limits
from referee.league.context import Context
from referee.league.tournaments import draft_duel, draft_gauntlet, draft_league, play_draft, weigh
from referee.schedule.tournament_file import FILE_KEYS, Draft, Flags
from referee.store.reader import open_results

_QUIET_SECONDS = 1.0  # a job shorter than this shows no progress
_FRAME_SECONDS = 0.5
_FOR_LEAGUES = {"baselines", "duplicate", "max_tables", "opponents"}
_COMMANDS = {"run": playing.run, "duel": playing.duel, "gauntlet": playing.gauntlet}


class _Line(Progress):
    """Progress as one line that is written over, since a notebook cannot move a cursor."""

    def __init__(self, results: Path, parent: int, watched: bool) -> None:
        self._parent, self._width = parent, 0
        super().__init__(results)
        self._next_frame = monotonic() + _QUIET_SECONDS if watched else float("inf")

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = 0

    def tick(self) -> None:
        if os.name == "posix" and os.getppid() != self._parent:  # the kernel was killed
            raise KeyboardInterrupt
        if monotonic() >= self._next_frame:
            self._next_frame = monotonic() + _FRAME_SECONDS
            line = plain(f"{self._label}  {self._status or self._count()}")
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)


def main() -> None:
    prepare_streams()
    stop_cleanly()
    request = json.load(sys.stdin)
    path = Path(request["path"])
    progress = _Line(path, request["parent"], request["watched"])
    try:
        with as_error():
            forms = _answer(
                request["command"], request["bots"], request["settings"], path, progress
            )
        print(json.dumps(forms))
    except Error as error:
        print(json.dumps({"error": str(error)}))
        sys.exit(1)
    except KeyboardInterrupt as error:
        for note in getattr(error, "__notes__", []):
            print(plain_lines(note), file=sys.stderr)
        sys.exit(130)


def _answer(
    command: str, bots: dict[str, Any], settings: dict[str, Any], path: Path, progress: Progress
) -> dict[str, str]:
    flags = _flags(command, settings)
    jobs, cluster = flags.pop("jobs", None), flags.pop("cluster", None)
    strict, luck = flags.pop("strict", False), flags.pop("luck", False)
    trust = flags.pop("trust", False)
    draft = _draft(command, bots["bots"], bots.get("against", []), flags, luck)
    with running(path, jobs, cluster, strict, progress, trust=trust) as context:
        play_draft(context, draft, luck)
    with open_results(path) as results, progress:
        return printed(results, weigh(Context(path, progress, jobs), results) if luck else None)


def _draft(
    command: str, bots: list[Reference], against: list[Reference], flags: Flags, luck: bool
) -> Draft:
    if command == "run":
        return draft_league(bots, flags)
    if command == "gauntlet":
        return draft_gauntlet(bots, against, flags, luck)
    margin, max_hands = flags.pop("margin", None), flags.pop("max_hands", None)
    return draft_duel(bots, flags.pop("company", []), flags, margin, max_hands, luck)


def _flags(command: str, settings: dict[str, Any]) -> Flags:
    """A setting is one of the command's options, or else a key of a tournament file."""
    options = {
        option.opts[0].removeprefix("--").replace("-", "_"): option
        for option in _COMMANDS[command].params
        if isinstance(option, click.Option) and option.name not in ("style", "against")
    }
    keys = {*FILE_KEYS} - {"bots"} - (set() if command == "run" else _FOR_LEAGUES)
    flags: Flags = {}
    for key, value in settings.items():
        if key == "rules" and isinstance(value, dict):
            flags |= {key: value, "preset": str(value["preset"]) if "preset" in value else None}
        elif option := options.get(key):
            flags[str(option.name)] = value if key == "with" else _checked(option, key, value)
        elif key in keys:
            flags[key] = value
        elif key in ("preset", *OPTIONS, *Limits.__struct_fields__):
            table = "limits" if key in Limits.__struct_fields__ else "rules"
            raise BadInput(f"{key} belongs under {table}: write {table}={ {key: value}!r:.80}")
        else:
            raise BadInput(unknown("key", key, sorted({*options, *keys})))
    return flags


def _checked(option: click.Option, key: str, value: object) -> object:
    """An option's type and range are declared once, with the command."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise BadInput(f"{key}: expected True or False, not {value!r:.60}")
        return value
    try:
        return option.type(str(value), option)  # as text, or 2.5 and True would pass for integers
    except click.BadParameter as error:
        raise BadInput(error.format_message()) from None
