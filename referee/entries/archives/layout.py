"""Finds the bot among files as they were handed in, whether in a folder or in an archive."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from referee.entries.versions.files import MAX_DEPTH, is_private
from referee.errors import BadInput

ARCHIVES = (".zip", ".tar.gz", ".tgz")
_LITTER = {"__macosx", "__pycache__", ".ds_store", "thumbs.db", "desktop.ini"}
_TOOLS = {".git", ".venv", "venv", ".idea", ".vscode", ".ipynb_checkpoints"}
_TOOLS |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
_DOCUMENTS = (".md", ".txt", ".pdf", ".doc", ".docx", ".odt", ".rtf")


class Level(NamedTuple):
    """The names in one folder."""

    files: list[str]
    folders: list[str]


def is_litter(name: str) -> bool:
    """Left by a system, unasked."""
    return name.lower() in _LITTER or name.startswith("._")


def is_ignored(name: str) -> bool:
    return is_litter(name) or name in _TOOLS or is_private(name)


def archive_suffix(name: str) -> str:
    return next((suffix for suffix in ARCHIVES if name.lower().endswith(suffix)), "")


def level_of(folder: Path) -> Level:
    """A link is never taken for a folder, since it could lead to a rival's."""
    try:
        found = {one.name: one.is_dir(follow_symlinks=False) for one in os.scandir(folder)}
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    names = sorted(name for name in found if not is_ignored(name))
    return Level([n for n in names if not found[n]], [n for n in names if found[n]])


def unwrapped(look: Callable[[PurePosixPath], Level]) -> PurePosixPath:
    """The way down through folders that hold only one other, and perhaps something to read."""
    way = PurePosixPath()
    while len(way.parts) < MAX_DEPTH:
        files, folders = ([name for name in names if name[0] != "."] for names in look(way))
        if len(folders) != 1 or not all(map(_is_document, files)):
            break
        way /= folders[0]
    return way


def manifest_in(level: Level, where: object) -> str | None:
    found = [name for name in (*level.files, *level.folders) if name.lower() == "bot.toml"]
    if len(found) > 1:
        raise BadInput(f"{where}: holds both {found[0]} and {found[1]}")
    return found[0] if found else None


def script_in(level: Level, where: object) -> str:
    """The file to run when there is no `bot.toml`."""
    scripts = [name for name in level.files if name.lower().endswith(".py")]
    for wanted in ("bot.py", "main.py"):
        if found := [name for name in scripts if name.lower() == wanted]:
            return found[-1]
    if len(scripts) == 1:
        return scripts[0]
    if scripts:
        problem = f"several .py files ({_some(scripts)}); name the one to run bot.py"
    elif packed := [name for name in level.files if archive_suffix(name)]:
        problem = f"an archive inside ({_some(packed)}); hand in that one itself"
    else:
        held = _some([*level.files, *(f"{name}/" for name in level.folders)])
        problem = f"no .py file ({f'it holds {held}' if held else 'it is empty'}); "
        problem += "put a bot.py at the top, or a bot.toml that gives the command"
    raise BadInput(f"{where}: no bot.toml, and {problem}")


def _is_document(name: str) -> bool:
    return name.lower().endswith(_DOCUMENTS) and name.lower() != "requirements.txt"


def _some(names: list[str]) -> str:
    return ", ".join(name[:60] for name in names[:4]) + ", …" * (len(names) > 4)
