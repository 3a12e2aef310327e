"""Turns what Python code calls a bot into a reference. A function is saved as a bot's folder."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from referee.bot import View
from referee.bots.files import functions_folder, make_private_folder
from referee.bots.references import Reference
from referee.errors import BadInput

AnyBot = Callable[[View], str] | str | os.PathLike[str] | dict[str, Any]
Bots = Iterable[AnyBot] | Mapping[str, AnyBot] | AnyBot

_MAX_NAME = 200
_PROGRAM = """\
\"\"\"Plays a function that was given to referee.api.\"\"\"

import pickle
import sys

from referee.bot import run

with open("function.pickle", "rb") as file:
    sys.path += [folder for folder in pickle.load(file) if folder not in sys.path]
    choose = pickle.load(file)
run(choose)
"""


class SavedFunctions:
    """The functions that play in a results file, which are kept in its private folder."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._folder = functions_folder(results)
        self._new_parents = [path for path in (self._folder / "_").parents if not path.exists()]
        self._made: list[Path] = []

    def references(self, bots: Any) -> list[Reference]:
        if isinstance(bots, Mapping):
            for name in bots:
                if not (isinstance(name, str) and name.strip() and len(name) <= _MAX_NAME):
                    raise BadInput(
                        f"a bot's name is text of 1 to {_MAX_NAME} characters, not {name!r:.60}"
                    )
            return [self._reference(bot, name) for name, bot in bots.items()]
        several = isinstance(bots, Iterable) and not isinstance(bots, str) and not callable(bots)
        return [self._reference(bot, "") for bot in (bots if several else [bots])]

    def discard(self) -> None:
        """For a run that never started."""
        for folder in self._made:
            shutil.rmtree(folder, ignore_errors=True)
        for folder in self._new_parents:
            with suppress(OSError):
                folder.rmdir()

    def _reference(self, bot: Any, name: str) -> Reference:
        if isinstance(bot, str | os.PathLike):
            return {"name": name, "reference": os.fspath(bot)} if name else os.fspath(bot)
        if isinstance(bot, dict):
            return bot | {"name": name} if name else bot
        if callable(bot):
            return str(self._save(bot, name or _name_of(bot)))
        raise BadInput(f"a bot is a function or a reference like 'sample:keeper', not {bot!r:.60}")

    def _save(self, function: object, name: str) -> Path:
        pickled = _pickled(function, name)
        manifest = f'name = {_quoted(name)}\ncommand = ["{{python}}", "bot.py"]\n'.encode()
        # Named for its contents, so that nothing left by an earlier run is overwritten.
        digest = hashlib.sha256(manifest + pickled).hexdigest()[:10]
        folder = self._folder / f"{re.sub('[^a-z0-9]+', '_', name.lower())[:30]}-{digest}"
        if not folder.exists():
            self._made.append(folder)
        make_private_folder(self._results)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "function.pickle").write_bytes(pickled)
        (folder / "bot.py").write_text(_PROGRAM, encoding="utf-8")
        (folder / "bot.toml").write_bytes(manifest)
        return folder


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False).replace("\x7f", r"\u007f")  # which TOML forbids


def _name_of(function: object) -> str:
    function = getattr(function, "func", function)  # of a `functools.partial`
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")[:_MAX_NAME]


def _pickled(function: object, name: str) -> bytes:
    """With the import path first, for modules that the function imports only as it plays."""
    try:
        with _own_modules_by_value():
            pickled: bytes = cloudpickle.dumps(function)
    except Exception as error:  # an object's own pickling code may raise anything
        raise BadInput(
            f"{name} cannot be sent to a process of its own: {error}. If it uses an open file, "
            "a lock or a connection, make that inside the function."
        ) from None
    return pickle.dumps([os.path.abspath(folder) for folder in sys.path]) + pickled


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Modules beside the notebook or script are saved as they are now, since they will change."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    homes = {os.getcwd(), *([os.path.dirname(os.path.abspath(script))] if script else [])}
    left = {"__main__", "referee", *cloudpickle.list_registry_pickle_by_value()}
    own = [
        module
        for name, module in list(sys.modules.items())
        if "." not in name and name not in left and _home_of(module, name) in homes
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _home_of(module: object, name: str) -> str | None:
    """The folder from which a module of Python source was imported, unless it is installed."""
    if type(module) is not ModuleType or module.__name__ != name:
        return None
    file = vars(module).get("__file__") or ""
    if name in sys.stdlib_module_names or (file and not file.endswith(".py")):
        return None
    place = next(iter(vars(module).get("__path__") or [file]), "")
    home = os.path.dirname(os.path.abspath(place)) if place else None
    return None if home and home.endswith(("site-packages", "dist-packages")) else home
