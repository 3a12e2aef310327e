"""Reads the TOML that people write, and says what is wrong with it in their words."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from referee.errors import BadInput, unknown
from referee.text_input import decode

T = TypeVar("T", bound=msgspec.Struct)

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 16
MAX_ITEMS = 50_000
MAX_TEXT = 128 * 1024  # characters of one value
MAX_DIGITS = 4300  # past this, Python refuses to write a number out
_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
_TOO_LONG = f"a number is past the limit of {MAX_DIGITS:,} digits"
_TOO_BIG = 10**MAX_DIGITS
# Comments and the four kinds of string. None backtracks, or needs its closing quote.
_PROSE = re.compile(
    r"#[^\n]*+"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]++){{{MAX_DEPTH}}}")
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
        if (size := path.stat().st_size) > MAX_BYTES:
            raise BadInput(f"{path}: larger than the limit of 1 MiB")
        with path.open("rb") as file:
            data = file.read(size)  # a file of the kernel's claims no size, and may have no end
        text = re.sub(r"\r\n?", "\n", decode(data))  # TOML itself refuses a lone carriage return
        _check_cost(text, path)
        table = tomllib.loads(text)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        problem, at, place = str(error).rpartition(" (at ")
        said = f"{problem:.200}{at}{place}{_odd_character(text, place)}"
        raise BadInput(f"{path}: not valid TOML: {said}") from None
    except RecursionError:
        raise BadInput(f"{path}: {_TOO_DEEP}") from None
    except ValueError:
        raise BadInput(f"{path}: {_TOO_LONG}") from None
    for key, value in table.items():
        _check_value(value, 1, f"{path}: {key:.100}")
    return table


def _check_cost(text: str, path: Path) -> None:
    """`tomllib` takes a kilobyte for each table, and memory quadratic in the parts of a key."""
    bare = _PROSE.sub("_", text)
    if _LONG_KEY.search(bare):
        raise BadInput(f"{path}: a dotted key is {_TOO_DEEP}")
    if sum(map(bare.count, ".=,[{")) > MAX_ITEMS:
        raise BadInput(f"{path}: more than the limit of {MAX_ITEMS:,} keys and values")


def _check_value(value: object, depth: int, where: str) -> None:
    """Whatever passes can be put into a message, or split into words, safely and quickly."""
    if depth > MAX_DEPTH:
        raise BadInput(f"{where}: {_TOO_DEEP}")
    if isinstance(value, int) and abs(value) >= _TOO_BIG:
        raise BadInput(f"{where}: {_TOO_LONG}")
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise BadInput(f"{where}: text is past the limit of {MAX_TEXT:,} characters")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_value(inner, depth + 1, where)


def _odd_character(text: str, where: str) -> str:
    """A word processor's spaces and quotes look just like the right ones."""
    if place := re.search(r"line (\d+), column (\d+)", where):
        line = text.split("\n")[int(place[1]) - 1]
        found = line[int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f": the character there is {unicodedata.name(found, 'unusual').lower()}"
    return ""


def lower_keys(table: dict[str, Any], where: str) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise BadInput(f"{where}: {key.lower():.100} is given twice, in different letter cases")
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
