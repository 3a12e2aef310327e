"""The process that runs one command for `referee.api`: JSON in on stdin, and out on stdout."""

import json
import os
import sys
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from referee.api.errors import Error, as_error
from referee.api.results import printed
from referee.cli import playing, streams
from referee.cli.running import show
from referee.cli.signals import stop_cleanly
from referee.display.terminal.progress import Progress
from referee.display.text import plain, plain_lines
from referee.errors import BadInput, unknown
from referee.game.rules import OPTIONS
from referee.host.limits import Limits
from referee.schedule.tournament_file import FILE_KEYS
from referee.store.reader import Results

if TYPE_CHECKING:
    from referee.results.luck.adjusted import Luck

_QUIET_SECONDS = 1.0  # a job shorter than this shows no progress
_FRAME_SECONDS = 0.5
_FOR_LEAGUES = {"baselines", "duplicate", "max_tables", "opponents"}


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


class _Parent:
    def __init__(self, parent: int, watched: bool) -> None:
        self._parent, self._watched = parent, watched

    def progress(self, path: Path) -> Progress:
        return _Line(path, self._parent, self._watched)

    def finished(self, results: Results, luck: "Luck | None") -> None:
        print(json.dumps(printed(results, luck)))


def main() -> None:
    streams.prepare()
    request = json.load(sys.stdin)
    front_end, path = _Parent(request["parent"], request["watched"]), Path(request["path"])
    try:
        with as_error():
            if request["command"] == "load":
                stop_cleanly()
                with click.Context(playing.resume, obj=front_end):
                    show(path, "json", False, None)
            else:
                command = next(one for one in playing.COMMANDS if one.name == request["command"])
                _invoke(
                    command, request["bots"], request["settings"] | {"out": str(path)}, front_end
                )
    except Error as error:
        print(json.dumps({"error": str(error)}))
        sys.exit(1)
    except KeyboardInterrupt as error:
        for note in getattr(error, "__notes__", []):
            print(plain_lines(note), file=sys.stderr)
        sys.exit(130)


def _invoke(
    command: click.Command, bots: dict[str, Any], settings: dict[str, Any], front_end: _Parent
) -> None:
    """The command parses its own options. Bots and the file's keys have no words, so join after."""
    options = {
        option.opts[0].removeprefix("--").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option) and option.name not in ("style", *bots)
    }
    keys = {*FILE_KEYS} - {"bots"} - (set() if command is playing.run else _FOR_LEAGUES)
    words = ["--against=BOT"] * ("against" in bots)
    given = dict(bots)
    for key, value in settings.items():
        option = options.get(key)
        if key == "rules" and isinstance(value, dict):
            given[key] = value
            words += [f"--rules={value['preset']}"] if "preset" in value else []
        elif option and key == "with":
            given[str(option.name)] = value
        elif option and option.is_flag:
            if not isinstance(value, bool):
                raise BadInput(f"{key}: expected True or False, not {value!r:.60}")
            given[str(option.name)] = value
        elif option:
            words.append(f"{option.opts[0]}={value}")
        elif key in keys:
            given[key] = value
        elif key in ("preset", *OPTIONS, *Limits.__struct_fields__):
            table = "limits" if key in Limits.__struct_fields__ else "rules"
            raise BadInput(f"{key} belongs under {table}: write {table}={ {key: value}!r:.80}")
        else:
            raise BadInput(unknown("key", key, sorted({*options, *keys})))
    if given.get("against") == [] or given.get("candidates") == []:
        raise BadInput("a gauntlet needs at least one bot, and at least one to play against")
    with command.make_context(command.name, [*words, "BOT"], obj=front_end) as context:
        context.params |= given
        command.invoke(context)
