"""What a bot is and how to run it: `bot.toml`, a source file, an archive, or an inline table."""

import glob
import re
import shlex
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from referee.bots.archives import layout, unpacking
from referee.bots.languages import (
    BUILT_IN,
    SHEBANG,
    Language,
    language_of,
    stamp_of,
    with_added,
)
from referee.bots.param_values import Ranges, applied, declared
from referee.errors import BadInput, unknown
from referee.game.view import Params, Value
from referee.protocol import ENCODERS
from referee.toml_input import convert, read_toml

Kind = Literal["sample", "folder", "script", "inline", "archive"]
_MAX_CHARACTERS = 100_000  # `shlex` takes time by the square of a word's length
Added = tuple[Language, ...]  # the languages that a tournament file adds or changes
_ESCAPE = "" if sys.platform == "win32" else "\\"  # there, a backslash is part of a path
_QUOTED = re.compile(
    r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""" if _ESCAPE else r"""'[^']*'|"[^"]*\"""", re.S
)
# A ; or | inside a word may be meant, as in a class path.
_JOINS = re.compile(r"&&|(?<!\S)(?:\|\|?|&)(?!\S)|;(?=\s+\S)")
# A bot that ignores its arguments plays as well with these, but a build would not make its file.
_REDIRECTS = re.compile(r"(?<!\S)(?:>>?|<)(?!&|\s*/dev/null)")


class Bot(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: Kind
    path: str  # its folder, script or archive, or a sample's name
    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    wire: str = "msgpack"
    params: Params = ()  # every one, with its value
    ranges: Ranges = ()  # the least and most of those that may be tuned
    overridden: tuple[str, ...] = ()  # the names of those that its reference set
    install_requirements: bool = False
    digest: str = ""  # of its author's files and how they are run, which makes it a version
    reuse: bool = False  # whether it offered to be kept running when it was greeted
    likeness: str = ""  # equal for two bots whose authors handed in the same code
    owner: Annotated[str, Meta(pattern="^[0-9a-f]*$")] = ""  # tells its copy from a twin's
    # These are for a source file that is built and run as its language says. Python needs none.
    language: str = ""
    source: str = ""  # that file's name in its copy
    added: Language | None = None  # its language, if a tournament file added or changed that
    stamp: str = ""  # of its language's library and toolchain, when its files were read
    copy: str = ""  # the files that it plays from, unless it runs in place. Never stored

    @property
    def overrides(self) -> dict[str, Value]:
        return {name: value for name, value in self.params if name in self.overridden}


class Version(Struct, frozen=True):
    """One state of an entry's files."""

    entry: int
    number: int  # from 1
    bot: Bot
    beside: str = ""  # the results file's folder when `bot.path` was noted


class Excluded(Struct, frozen=True):
    bot: str
    reason: str
    output: str = ""  # the end of what it or its build printed
    digest: str = ""  # of the files that were refused, if they were read
    slow: bool = False  # failing took long, so the same files are not tried again
    line: int | None = None  # as in its `Fault`


class Skipped(Struct, frozen=True):
    """A file that a glob matched, and that is not an entry."""

    file: str
    reason: str


class Intake(Struct, frozen=True):
    """Which forms an entry may be handed in."""

    uploads: bool = False
    name_pattern: str = ""
    install_requirements: bool = False
    languages: Added = ()


class _Manifest(Struct):
    command: str | list[str]
    name: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    build: str | list[str] = []
    wire: str = "msgpack"
    params: dict[str, Any] = {}


def from_table(table: dict[str, Any], where: str, kind: Kind, path: str, default_name: str) -> Bot:
    manifest = convert(table, _Manifest, where)
    wire = manifest.wire.strip().lower()
    if wire not in ENCODERS:
        raise BadInput(f"{where}: {unknown('wire', wire, ENCODERS)}")
    command = words_of(manifest.command, f"{where}: command")
    if not command or not command[0]:
        raise BadInput(f"{where}: command is empty")
    build = words_of(manifest.build, f"{where}: build", building=True)
    params, ranges = declared(manifest.params, f"{where}: params")
    return Bot(manifest.name or default_name, kind, path, command, build, wire, params, ranges)


def from_folder(folder: Path) -> Bot:
    try:
        found = sorted(file for file in folder.iterdir() if file.name.lower() == "bot.toml")
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    if not found:
        if advice := layout.misnamed_in(file.name for file in folder.glob("[Bb]ot.toml.*")):
            raise BadInput(f"{folder}: {advice}")
        below = sorted(glob.glob("*/bot.toml", root_dir=folder))
        hint = f"; there is one at {below[0]}" if below else ""
        if len(below) > 1:
            hint = f'; for all the bots inside it, write "{folder / "*"}"'
        raise BadInput(f"{folder}: no bot.toml in this folder{hint}")
    if len(found) > 1:
        raise BadInput(f"{folder}: holds both {found[0].name} and {found[1].name}")
    home = folder.resolve()
    return from_table(read_toml(found[0]), str(found[0]), "folder", str(home), home.name)


def from_upload(folder: Path, added: Added = ()) -> Bot:
    """A folder that may wrap the bot's own, which may have no `bot.toml` or be an archive."""
    try:
        way, requirements = layout.place_of_bot(lambda way: layout.level_of(folder / way), folder)
    except BadInput:
        if len(glob.glob("*/bot.toml", root_dir=folder)) > 1:  # a folder of bots, not one of them
            return from_folder(folder)
        raise
    inner = folder / way
    level, name, home = layout.level_of(inner), folder.resolve().name, str(inner.resolve())
    if found := layout.manifest_in(level, inner):
        return from_table(read_toml(inner / found), str(inner / found), "folder", home, name)
    if len(glob.glob("*/bot.toml", root_dir=folder)) > 1:  # a folder of bots, not one of them
        return from_folder(folder)
    languages = with_added(added)
    has_source = any(layout.is_source(file, languages) for file in level.files)
    if not has_source and (archive := layout.archive_in(level, inner)):
        return from_archive(archive, name, added)
    script = layout.script_in(level, folder, languages)
    if bot := _in_language(Bot(name, "folder", home, ()), script, added):
        return bot
    if requirements:  # they are read from the bot's home, and a folder is never rearranged
        home = str((folder / requirements.parent).resolve())
        script = str(way.relative_to(requirements.parent) / script)
    return Bot(name, "folder", home, _running(script))


def from_archive(archive: Path, name: str, added: Added = ()) -> Bot:
    held, home = unpacking.contents(archive), str(archive.resolve())
    if not (found := layout.manifest_in(held.level, archive)):
        script = layout.script_in(held.level, archive, with_added(added))
        bot = Bot(name, "archive", home, _running(script))
        return _in_language(bot, script, added) or bot
    where = f"{archive}: {found}"
    with tempfile.TemporaryDirectory() as aside:
        (file := Path(aside, found)).write_bytes(held.manifest)
        try:
            table = read_toml(file)
        except BadInput as error:
            raise BadInput(str(error).replace(str(file), where)) from None
    return replace(from_table(table, where, "archive", home, name), name=name)


def reread(bot: Bot) -> Bot:
    """A stored bot as its files describe it now, not yet built."""
    home, added = Path(bot.path), (bot.added,) if bot.added else ()
    now = from_upload(home, added) if bot.kind == "folder" else bot
    now = from_archive(home, bot.name, added) if bot.kind == "archive" else now
    if bot.kind == "script" and bot.language:
        now = _in_language(bot, bot.source, added) or from_script(home)
    now = replace(carried_over(bot, now), install_requirements=bot.install_requirements)
    return replace(now, digest="", likeness="", owner=bot.owner, copy="")


def override(bot: Bot, overrides: Mapping[str, Value]) -> Bot:
    """A script has nowhere to declare parameters, so it takes any."""
    params = applied(bot.params, bot.ranges, overrides, bot.name, any_names=bot.kind == "script")
    return replace(bot, params=params, overridden=tuple(sorted({*bot.overridden, *overrides})))


def carried_over(stored: Bot, now: Bot) -> Bot:
    """A bot that has been read again, with the name and the overrides that it was stored with."""
    return override(replace(now, name=stored.name), stored.overrides)


def from_script(script: Path, added: Added = ()) -> Bot:
    """A lone source file. If no language has its extension, it is taken for a #! script."""
    home = script.resolve()
    bot = Bot(script.stem, "script", str(home), _running(home.name))
    return _in_language(bot, script.name, added) or bot


def language_row(bot: Bot) -> Language | None:
    return bot.added or (SHEBANG if bot.language == SHEBANG.name else BUILT_IN.get(bot.language))


def _in_language(bot: Bot, source: str, added: Added) -> Bot | None:
    """None for Python, which imports its library from ours, and so needs no copy."""
    language = language_of(source, with_added(added)) or SHEBANG
    own = language if language in added else None
    if language.name == "python" and not own:
        return None
    if bot.kind == "script" and source.lower() in map(str.lower, language.library):
        source = language.file
    return replace(
        bot,
        command=language.command,
        build=language.build,
        wire=language.wire,
        language=language.name,
        source=source,
        added=own,
        stamp=stamp_of(language),
    )


def _running(script: str) -> tuple[str, ...]:
    # With "./" a name that starts with a dash is not taken for one of Python's options.
    return "{python}", f"./{script}"


def words_of(command: str | list[str], where: str, *, building: bool = False) -> tuple[str, ...]:
    """A command may be written as one string."""
    words = _split(command, where, building) if isinstance(command, str) else command
    if any("\0" in word for word in words):
        raise BadInput(f"{where}: holds a NUL character")
    return tuple(words)


def _split(command: str, where: str, building: bool) -> list[str]:
    if len(command) > _MAX_CHARACTERS:
        raise BadInput(f"{where}: longer than the limit of {_MAX_CHARACTERS:,} characters")
    splitter = shlex.shlex(command, posix=True)
    splitter.whitespace_split, splitter.commenters, splitter.escape = True, "", _ESCAPE
    try:
        words = list(splitter)
    except ValueError as error:
        raise BadInput(f"{where}: {str(error).lower()}") from None
    bare = _QUOTED.sub("_", command)
    if found := _JOINS.search(bare) or (_REDIRECTS.search(bare) if building else None):
        shell = '"cmd", "/c"' if sys.platform == "win32" else '"sh", "-c"'
        raise BadInput(
            f'{where}: no shell is run, so {found[0]} does not work; write [{shell}, "…"], '
            f"or put {found[0]} in quotes to pass it as a word"
        )
    return words
