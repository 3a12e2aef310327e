"""Plays in a child process. A kernel has threads and an event loop, so it cannot fork."""

import atexit
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
from codecs import getincrementaldecoder
from contextlib import suppress
from pathlib import Path
from typing import Any

from referee.api.bots import SavedFunctions
from referee.api.results import Error, Results, as_error
from referee.bots.folders import remove
from referee.cli.options import new_file
from referee.errors import BadInput
from referee.store.files import check_unused

_STOP_SECONDS = 20
_HOME = str(Path(__file__).parents[2])
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from referee.api.child import main; main()"


def play(command: str, bots: dict[str, Any], given: dict[str, Any]) -> Results:
    """`bots` holds those who play, and a gauntlet's field under `against`."""
    settings = {key: value for key, value in given.items() if value is not None}
    if "with_" in settings:  # `with` is a keyword in Python
        settings["with"] = settings.pop("with_")
    with as_error():
        path = _path(settings.pop("out", None))
        saved = SavedFunctions(path)
        try:
            references = {name: saved.references(some) for name, some in bots.items()}
            for key in settings.keys() & {"with", "baselines"}:
                settings[key] = saved.references(settings[key])
            return Results(path, call(command, path, references, settings))
        finally:
            if not path.exists():
                saved.discard()


def _path(out: Any) -> Path:
    if out is None:
        folder = Path(tempfile.mkdtemp(prefix="referee-"))
        atexit.register(remove, folder)
        return folder / "results.db"
    try:
        path = new_file(os.fspath(out)).expanduser()
    except (TypeError, ValueError) as error:
        raise BadInput(f"out: {error}") from None
    check_unused(path)
    return path.absolute()


def call(
    command: str, path: Path, bots: dict[str, Any], settings: dict[str, Any]
) -> dict[str, str]:
    """Returns the forms that `Results` is made from."""
    request = {"command": command, "path": path, "bots": bots, "settings": settings}
    request |= {"parent": os.getpid(), "watched": "ipykernel" in sys.modules or sys.stderr.isatty()}
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as answered:
        asked.write(json.dumps(request, default=_plain_value, skipkeys=True).encode())
        asked.seek(0)
        # In a group of its own, so that an interrupt reaches it once, and only through `_stop`.
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, _HOME],
            stdin=asked,
            stdout=answered,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as child:
            try:
                _relay(child)
                child.wait()
            except BaseException:
                _stop(child)
                raise
        answered.seek(0)
        answer: dict[str, str] = json.loads(answered.read() or "{}")
    if child.returncode or not answer:
        raise Error(answer.get("error", f"the run ended early, with status {child.returncode}"))
    return answer


def _plain_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # numpy's numbers
        return value.tolist()
    raise Error(f"a setting is text, a number, True, False, a list or a dict, not {value!r:.60}")


def _relay(child: "subprocess.Popen[bytes]") -> None:
    """A notebook shows only what goes through its own `sys.stderr`."""
    assert isinstance(child.stderr, io.BufferedReader)
    decoder = getincrementaldecoder("utf-8")("replace")
    while chunk := child.stderr.read1():
        print(decoder.decode(chunk), end="", file=sys.stderr, flush=True)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    try:
        child.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))
        with suppress(subprocess.TimeoutExpired):
            _, said = child.communicate(timeout=_STOP_SECONDS)
            print(said.decode(errors="replace"), end="", file=sys.stderr, flush=True)
    finally:
        child.kill()  # its workers and bots end with it
        child.wait()
