"""The languages in which one source file is a bot. `languages.toml` holds those that are built in.

A tournament file can add more, or change one, and its league's `Intake` then holds them.
"""

import hashlib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec import Struct

from referee.bots import files
from referee.host import toolchains
from referee.host.sandbox import PACKAGE

# A wheel has the samples inside the package, and a checkout beside it.
SAMPLES = next(
    folder
    for folder in (PACKAGE / "sample_bots", PACKAGE.parent / "sample_bots")
    if folder.is_dir()
)
# The editor begins with this Python bot. It has ideas to try, and is narrow enough for a phone.
EDITORS_STARTER = Path(__file__).with_name("starter.py.txt")


class Language(Struct, frozen=True, omit_defaults=True):
    name: str
    title: str
    extensions: tuple[str, ...]  # in lower case, each with its dot
    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    wire: str = "json"
    file: str = ""  # the author's file in its kit, if it has a kit
    library: tuple[str, ...] = ()  # the kit's files that are put beside an author's own
    read: tuple[str, ...] = ()  # folders that the sandbox must show
    version: tuple[str, ...] = ()  # the command that prints its toolchain's version
    install: str = ""  # what to install, to follow the word "install"

    @property
    def sample(self) -> str:
        """The sample that is its kit."""
        return "keeper" if self.name == "python" else self.name

    @property
    def programs(self) -> list[str]:
        """Those that must be installed."""
        first = dict.fromkeys((*self.build[:1], *self.command[:1]))
        return [word for word in first if not word.startswith(("{", "."))]


Languages = Mapping[str, Language]


class _Intake(Protocol):
    @property
    def languages(self) -> tuple[Language, ...]: ...


class _Settings(Protocol):
    """A league's `Settings`, which import this module."""

    @property
    def intake(self) -> _Intake: ...


def _built_in() -> dict[str, Language]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: msgspec.convert({"name": name} | row, Language) for name, row in rows.items()}


BUILT_IN = _built_in()
# For a file that no extension claims, and whose first line names its own interpreter.
SHEBANG = Language("#!", "#! script", (), ("{file}",))


def with_added(added: Iterable[Language]) -> dict[str, Language]:
    """An added language takes its extensions from any built-in one that has them."""
    own = {language.name: language for language in added}
    taken = {extension for language in own.values() for extension in language.extensions}
    table = {
        name: msgspec.structs.replace(
            language, extensions=tuple(one for one in language.extensions if one not in taken)
        )
        for name, language in BUILT_IN.items()
    }
    return {name: language for name, language in (table | own).items() if language.extensions}


def languages_of(settings: _Settings) -> dict[str, Language]:
    return with_added(settings.intake.languages)


def language_of(file_name: str, languages: Languages = BUILT_IN) -> Language | None:
    extension = os.path.splitext(file_name)[1].lower()
    return next((one for one in languages.values() if extension in one.extensions), None)


def starter(language: Language) -> str:
    """The author's file of its kit, or "" if it has no kit."""
    if not language.file:
        return ""
    return (SAMPLES / language.sample / language.file).read_text(encoding="utf-8")


def stamp_of(language: Language) -> str:
    """It changes with the language's row, its library and its toolchain."""
    library = [files.contents(SAMPLES / language.sample / name) for name in language.library]
    tools = [toolchains.stamp(program) for program in language.programs]
    return hashlib.sha256(repr((language, library, tools)).encode()).hexdigest()[:16]


def is_library(file_name: str) -> bool:
    return any(file_name in language.library for language in BUILT_IN.values())


def has_shebang(file: Path) -> bool:
    if not os.path.isfile(file):  # opening a named pipe would hang
        return False
    try:
        with file.open("rb") as opened:
            return opened.read(2) == b"#!"
    except OSError:
        return False
