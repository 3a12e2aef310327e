"""What a parameter may be called and hold, and the `[params]` table that declares them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from referee.errors import BadInput, unknown
from referee.game.view import Params, Value
from referee.toml_input import convert

MAX_PARAMS = 1000
MAX_TEXT = 1000
NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,63}"
Ranges = tuple[tuple[str, float, float], ...]
_WHOLE_LIMIT = 2**31  # so that every language's plain integer holds it
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class _Declaration(Struct):
    default: Any
    min: Any = None
    max: Any = None


def declared(table: dict[str, Any], where: str) -> tuple[Params, Ranges]:
    _check_count(len(table), where)
    params, ranges = [], []
    for name, given in table.items():
        _check_name(name, where)
        key = f"{where}.{name}"
        one = convert(given, _Declaration, key) if isinstance(given, dict) else _Declaration(given)
        default = _checked(one.default, one.default, key)
        params.append((name, default))
        if one.min is None and one.max is None:
            continue
        if isinstance(default, bool | str):
            raise BadInput(f"{key}: only a number can have a min and a max")
        if one.min is None or one.max is None:
            raise BadInput(f"{key}: give both min and max, or neither")
        least = float(_checked(one.min, default, f"{key}.min"))
        most = float(_checked(one.max, default, f"{key}.max"))
        if least >= most:
            raise BadInput(f"{key}: min must be less than max")
        _check_range(default, least, most, f"{key}.default")
        ranges.append((name, least, most))
    return tuple(params), tuple(ranges)


def applied(
    params: Params, ranges: Ranges, overrides: Mapping[str, Value], bot: str, *, any_names: bool
) -> Params:
    now, ends = dict(params), {name: (least, most) for name, least, most in ranges}
    for name, value in overrides.items():
        if any_names:
            _check_name(name, bot)
            now[name] = value
        elif name not in now:
            raise BadInput(f"{bot}: {_undeclared(name, list(now))}")
        now[name] = _checked(value, now[name], f"{bot}: {name}")
        if name in ends:
            _check_range(now[name], *ends[name], f"{bot}: {name}")
    _check_count(len(now), bot)
    return tuple(now.items())


def _undeclared(name: str, names: list[str]) -> str:
    if not names:
        return f"has no parameters, so {name[:100]!r} cannot be set; [params] in bot.toml adds them"
    said = unknown("parameter", name, names)
    return f"{said} It has {', '.join(names):.600}" if said.endswith("?") else said


def _check_count(count: int, where: str) -> None:
    if count > MAX_PARAMS:
        raise BadInput(f"{where}: more than the limit of {MAX_PARAMS:,} parameters")


def _check_name(name: str, where: str) -> None:
    if not re.fullmatch(NAME, name):
        raise BadInput(
            f"{where}: {name[:100]!r} cannot name a parameter; use up to 64 ASCII letters, "
            "digits, _ and -, starting with a letter or _"
        )


def _check_range(value: Value, least: float, most: float, where: str) -> None:
    if not least <= float(value) <= most:
        raise BadInput(f"{where}: {value} is out of range; choose from {least:.12g} to {most:.12g}")


def _checked(value: object, like: object, where: str) -> Value:
    """The value, as the type of `like`, if a message can hold it."""
    if type(like) not in _KINDS:
        raise BadInput(f"{where}: expected a number, true, false or text in quotes")
    if type(like) is float and type(value) is int:
        value = float(str(value))  # which cannot overflow
    if not isinstance(value, Value) or type(value) is not type(like):
        fractional = type(like) is int and type(value) is float
        hint = "; to allow fractions, write its default with a decimal point" * fractional
        raise BadInput(f"{where}: expected {_KINDS[type(like)]}, got {value!r:.60}{hint}")
    if isinstance(value, float) and not math.isfinite(value):
        raise BadInput(f"{where}: expected a finite number, got {value}")
    if isinstance(value, int) and abs(value) >= _WHOLE_LIMIT:
        raise BadInput(f"{where}: a whole number is past the limit of ±{_WHOLE_LIMIT - 1:,}")
    if isinstance(value, str) and not (value.isascii() and value.isprintable()):
        raise BadInput(f"{where}: text may hold only printable ASCII")
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise BadInput(f"{where}: text is past the limit of {MAX_TEXT:,} characters")
    return value


def from_text(text: str, like: Value | None) -> Value:
    """As it is written in a reference. With no default to go by, its look decides its type."""
    if isinstance(like, str):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[+-]?[0-9]{1,400}", text):
        return int(text)
    return float(text) if re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", text) else text


def to_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
