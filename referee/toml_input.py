"""Reads the TOML that people write, and says what is wrong with it in their words."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from referee.errors import BadInput, unknown

T = TypeVar("T", bound=msgspec.Struct)

MAX_BYTES = 1024 * 1024
_TYPE_NAMES = {
    "int": "a whole number",
    "float": "a decimal number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def read_toml(path: Path) -> dict[str, Any]:
    text = ""
    try:
        # Opening a named pipe would hang.
        if not path.is_file():
            raise BadInput(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: larger than the limit of 1 MiB")
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid TOML: {error}{_odd_character(text, error)}") from None


def _odd_character(text: str, error: Exception) -> str:
    """A word processor's spaces and quotes look just like the right ones."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        line = text.split("\n")[int(place[1]) - 1]
        found = line[int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f": the character there is {unicodedata.name(found, 'unusual').lower()}"
    return ""


def lower_keys(table: dict[str, Any], where: str) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise BadInput(f"{where}: {key.lower()} is given twice, in different letter cases")
        lowered[key.lower()] = value
    return lowered


def convert(table: dict[str, Any], shape: type[T], where: str) -> T:
    """Checks a table's keys, types and ranges against a struct."""
    table = lower_keys(table, where)
    for key in table:
        if key not in shape.__struct_fields__:
            raise BadInput(f"{where}: {unknown('key', key, shape.__struct_fields__)}")
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        problem = re.sub(r"`([a-z| ]+)`", _in_words, problem.removeprefix("Object "))
        problem = problem.replace(" >= ", " of at least ").replace(" <= ", " of at most ")
        problem = problem.replace("of length of", "with a length of").replace(
            "Expected", "expected"
        )
        raise BadInput(": ".join(filter(None, [where, key.rstrip("`"), problem]))) from None


def _in_words(types: re.Match[str]) -> str:
    return " or ".join(
        _TYPE_NAMES.get(name, name) for name in types[1].split(" | ") if name != "null"
    )
