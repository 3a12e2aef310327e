"""Finds the bot among files as they were handed in, whether in a folder or in an archive."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from referee.bots.archives.names import archive_stem, hidden_txt, is_archive
from referee.bots.files import MAX_DEPTH, is_private
from referee.bots.languages import BUILT_IN, Languages, is_library, language_of
from referee.errors import BadInput

_LITTER = {"__macosx", "__pycache__", ".ds_store", "thumbs.db", "desktop.ini"}
_TOOLS = {".git", ".venv", "venv", ".idea", ".vscode", ".ipynb_checkpoints"}
_TOOLS |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
_DOCUMENTS = (".md", ".txt", ".pdf", ".doc", ".docx", ".odt", ".rtf")
_ENVIRONMENT = ["bin", "include", "lib", "lib64", "share", "pyvenv.cfg"]
_ENVIRONMENT += ["Include", "Lib", "Scripts"]
_BESIDE_A_BOT = {"test", "tests", "doc", "docs", "example", "examples", "node_modules"}
_PROJECT_SCRIPTS = {"setup.py", "conftest.py", "noxfile.py"}
_MAIN_STEMS = ("bot", "main")


class NoSource(BadInput):
    """There is no code among the files, as opposed to code that cannot be run."""


class Level(NamedTuple):
    """The names in one folder."""

    files: list[str]
    folders: list[str]


def is_litter(name: str) -> bool:
    """Left by a system, unasked."""
    return name.lower() in _LITTER or name.startswith("._")


def is_ignored(name: str) -> bool:
    return is_litter(name) or name in _TOOLS


def environments(paths: Iterable[PurePosixPath]) -> frozenset[PurePosixPath]:
    """What to leave out of these files, so that no virtual environment is among them."""
    venvs, condas, code = set(), set(), []
    for path in paths:
        if path.name == "pyvenv.cfg":
            venvs.add(path.parent)
        elif path.parent.name == "conda-meta":
            condas.add(path.parent.parent)
        elif _is_code(path.name):
            code.append(path)
    # `python -m venv .` makes one in the bot's own folder, or at the top of its repository.
    shared = condas & {path.parent for path in code}
    for path in code if venvs else ():
        steps = zip(reversed(path.parents), path.parts, strict=True)
        shared.update(home for home, step in steps if home in venvs and step not in _ENVIRONMENT)
    parts = {home / part for home in shared for part in _ENVIRONMENT}
    return frozenset(parts | ((venvs | condas) - shared))


def level_of(folder: Path) -> Level:
    """A link is never taken for a folder, since it could lead to a rival's."""
    try:
        found = {one.name: one.is_dir(follow_symlinks=False) for one in os.scandir(folder)}
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    names = sorted(name for name in found if not (is_ignored(name) or is_private(name)))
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


class Place(NamedTuple):
    folder: PurePosixPath  # the bot's own
    requirements: PurePosixPath | None = None  # a requirements.txt above it, if it has none


def place_of_bot(look: Callable[[PurePosixPath], Level], where: object) -> Place:
    """Inside any wrapping folders, or else in the one folder of a repository that holds a bot."""
    top = unwrapped(look)
    level = look(top)
    if manifest_in(level, where) or _holds_code(level):
        return Place(top)
    found = _folders_with(_holds_code, _is_code, look, top)
    # A bot.EXT at the top may be in a language that only a tournament file knows.
    if not found and not any(is_main(name) and not _is_document(name) for name in level.files):
        found = _folders_with(lambda here: any(map(is_source, here.files)), is_source, look, top)
    if len(found) > 1:
        several = _some(sorted(f"{way.relative_to(top)}/" for way in found))
        raise BadInput(
            f"{where}: no bot.toml, and several folders could be the bot ({several}); "
            "hand in only the one that is to play"
        )
    if not found:
        return Place(top)
    for way in (found[0], *found[0].parents):
        for name in look(way).files:
            if name.lower() == "requirements.txt":
                return Place(found[0], None if way == found[0] else way / name)
    return Place(found[0])


def _folders_with(
    holds: Callable[[Level], bool],
    is_code: Callable[[str], bool],
    look: Callable[[PurePosixPath], Level],
    top: PurePosixPath,
) -> list[PurePosixPath]:
    """The outermost that hold code. If any has a file named as a bot's is, only those."""
    found, left = [], [top]
    while left:
        here = look(way := left.pop())
        if holds(here):
            found.append(way)
        elif len(way.parts) < MAX_DEPTH and not _is_environment(here):
            inside = (name for name in here.folders if name.lower() not in _BESIDE_A_BOT)
            left += [way / name for name in inside if name[0] != "."]
    return [way for way in found if any(map(is_code, filter(is_main, look(way).files)))] or found


def misnamed_in(names: Iterable[str]) -> str:
    """Advice on a file that would have made a bot, but for a hidden .txt."""
    code = (name for name in names if _is_code(name[:-4]))
    return next(filter(None, map(hidden_txt, code)), "")


def manifest_in(level: Level, where: object) -> str | None:
    found = [name for name in (*level.files, *level.folders) if name.lower() == "bot.toml"]
    if len(found) > 1:
        raise BadInput(f"{where}: holds both {found[0]} and {found[1]}")
    return found[0] if found else None


def script_in(level: Level, where: object, languages: Languages = BUILT_IN) -> str:
    """The file to run when there is no `bot.toml`."""
    scripts = [name for name in level.files if name.lower().endswith(".py")]
    for wanted in ("bot.py", "main.py"):
        if found := [name for name in scripts if name.lower() == wanted]:
            return found[-1]
    if len(scripts) == 1:
        return scripts[0]
    sources = [name for name in level.files if is_source(name, languages)]
    mains = list(filter(is_main, sources))
    if advice := misnamed_in(level.files):
        raise BadInput(f"{where}: {advice}")
    if len(mains or sources) == 1:
        return (mains or sources)[0]
    if mains:
        problem = f"several files could be the bot ({_some(mains)}); keep only one of those names"
    elif sources:
        kinds = {os.path.splitext(name)[1].lower() for name in sources}
        kind, name = (min(kinds), f"bot{min(kinds)}") if len(kinds) == 1 else ("source", "bot")
        problem = f"several {kind} files ({_some(sources)}); name the one to run {name}"
    elif misnamed := [name for name in level.files if hidden_txt(name) and is_source(name[:-4])]:
        problem = hidden_txt(misnamed[0])
    elif packed := [name for name in level.files if archive_stem(name) is not None]:
        which = "only the bot's" if packed[1:] else "that one itself"
        problem = f"an archive inside ({_some(packed)}); hand in {which}"
    else:
        held = _some([*level.files, *(f"{name}/" for name in level.folders)])
        problem = f"no source file ({f'it holds {held}' if held else 'it is empty'}); "
        problem += "put a file such as bot.py at the top, or a bot.toml that gives the command"
        raise NoSource(f"{where}: no bot.toml, and {problem}")
    raise BadInput(f"{where}: no bot.toml, and {problem}")


def archive_in(level: Level, folder: Path) -> Path | None:
    """The one that stands for a folder. It is never a link, which could lead to a rival's."""
    files = (folder / name for name in level.files)
    packed = [file for file in files if not file.is_symlink() and is_archive(file)]
    packed = [file for file in packed if is_main(archive_stem(file.name) or file.name)] or packed
    return packed[0] if len(packed) == 1 else None


def _is_code(name: str) -> bool:
    return name.lower() == "bot.toml" or name.lower().endswith(".py")


def is_source(name: str, languages: Languages = BUILT_IN) -> bool:
    return language_of(name, languages) is not None and not is_library(name)


def is_main(name: str) -> bool:
    return os.path.splitext(name)[0].lower() in _MAIN_STEMS


def _holds_code(level: Level) -> bool:
    names = (name for name in level.files if name not in _PROJECT_SCRIPTS)
    return any(map(_is_code, names)) or bool(misnamed_in(level.files))


def _is_environment(level: Level) -> bool:
    return "pyvenv.cfg" in level.files or "conda-meta" in level.folders


def _is_document(name: str) -> bool:
    return name.lower().endswith(_DOCUMENTS) and name.lower() != "requirements.txt"


def _some(names: list[str]) -> str:
    return ", ".join(name[:60] for name in names[:4]) + ", …" * (len(names) > 4)
