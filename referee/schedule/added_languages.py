"""Reads the `[languages.NAME]` tables of a tournament file."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from referee.bots.archives.names import archive_stem
from referee.bots.languages import BUILT_IN, Language
from referee.bots.manifest import Added, words_of
from referee.errors import BadInput, unknown
from referee.protocol import ENCODERS
from referee.toml_input import convert, lower_keys


class _Row(Struct):
    """What it leaves out stays as it is, in a language that is built in."""

    extensions: list[str] | None = None
    command: str | list[str] | None = None
    build: str | list[str] | None = None
    wire: str | None = None
    read: list[str] = []


def added_languages(tables: dict[str, dict[str, Any]], where: str, folder: Path) -> Added:
    """`folder` is the one that paths are relative to."""
    added = [
        _language(name, table, f"{where}: [languages.{name:.40}]", folder)
        for name, table in lower_keys(tables, f"{where}: [languages]").items()
    ]
    owners: dict[str, str] = {}
    for language in added:
        for extension in language.extensions:
            if (first := owners.setdefault(extension, language.name)) != language.name:
                raise BadInput(f"{where}: both {first} and {language.name} have {extension} files")
    return tuple(added)


def _language(name: str, table: dict[str, Any], where: str, folder: Path) -> Language:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_+-]{0,39}", name):
        raise BadInput(f"{where}: a language's name is up to 40 letters, digits, _, + and -")
    row, language = convert(table, _Row, where), BUILT_IN.get(name, Language(name, name, (), ()))
    if row.extensions is not None:
        extensions = dict.fromkeys(_extension(one, where) for one in row.extensions)
        language = replace(language, extensions=tuple(extensions))
    programs = language.programs
    if row.command is not None:
        language = replace(language, command=words_of(row.command, f"{where}: command"))
    if row.build is not None:
        language = replace(language, build=words_of(row.build, f"{where}: build", building=True))
    if language.programs != programs:  # the table knows these only of its own toolchain
        language = replace(language, version=(), install="")
    if not language.extensions:
        raise BadInput(f'{where}: give its extensions, as in extensions = [".lua"]')
    if not (language.command and language.command[0]):
        raise BadInput(f'{where}: give its command, as in command = ["lua5.4", "{{file}}"]')
    if (wire := (row.wire or language.wire).strip().lower()) not in ENCODERS:
        raise BadInput(f"{where}: {unknown('wire', wire, ENCODERS)}")
    paths = [folder / os.path.expanduser(one) for one in row.read]
    for path in paths:
        if not os.path.exists(path):
            raise BadInput(f"{where}: read: {path} does not exist")
    return replace(language, wire=wire, read=tuple(str(path.resolve()) for path in paths))


def _extension(given: str, where: str) -> str:
    extension = "." + given.strip().lower().removeprefix(".")
    if not re.fullmatch(r"\.[a-z0-9_+-]{1,20}", extension):
        raise BadInput(f'{where}: extensions: {given!r:.40} is not one such as ".lua"')
    if extension == ".toml" or archive_stem(extension) is not None:
        raise BadInput(f"{where}: extensions: {extension} files are not source files")
    return extension
