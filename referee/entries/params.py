"""Overrides a bot's parameters, as in the reference `mybot@stuck=6,greedy=false`."""

import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from referee.entries import param_values as values
from referee.errors import BadInput, unknown
from referee.game.view import Value

if TYPE_CHECKING:
    from referee.entries.manifest import Bot

_SETTING = r"\s*[\w-]+\s*="


def split(reference: str, base: Path) -> tuple[str, str]:
    """The bot, and what follows its `@`. A reference that finds a file as written has none."""
    bot, settings = _cut(reference)
    if settings and "\0" not in reference:
        path = os.path.expanduser(reference)
        if os.path.exists(base / path) or glob.glob(path, root_dir=base):
            return reference, ""
    return bot, settings


def with_settings(bot: "Bot", settings: str) -> "Bot":
    """`settings` is what follows the `@`, which goes into the name as it was written."""
    if not settings:
        return bot
    defaults = dict(bot.params)
    texts = _texts(settings, bot.name)
    overrides = {name: values.from_text(text, defaults.get(name)) for name, text in texts.items()}
    return replace(_overridden(bot, overrides), name=f"{bot.name}@{settings}")


def with_params(bot: "Bot", overrides: Mapping[str, Value]) -> "Bot":
    """The bot with these values on top of its own, and named for them."""
    plain, settings = _cut(bot.name) if bot.overridden else (bot.name, "")
    return replace(_overridden(bot, overrides), name=_joined(plain, settings, overrides))


def reference_with(reference: str, params: Mapping[str, Value]) -> str:
    """What to type, in this folder, for that bot with these values on top of its own."""
    return _joined(*split(reference, Path()), params)


def overrides_of(bot: "Bot") -> dict[str, Value]:
    return {name: value for name, value in bot.params if name in bot.overridden}


def carried_over(stored: "Bot", now: "Bot") -> "Bot":
    """A bot that has been read again, with the name and the overrides that it was stored with."""
    return _overridden(replace(now, name=stored.name), overrides_of(stored))


def _overridden(bot: "Bot", overrides: Mapping[str, Value]) -> "Bot":
    params, ranges = dict(bot.params), {name: ends for name, *ends in bot.ranges}
    for name, value in overrides.items():
        where = f"{bot.name}: {name:.100}"
        if bot.kind == "script":  # it has nowhere to declare any
            values.check_name(name, bot.name)
            params[name] = value
        elif name not in params:
            raise BadInput(f"{bot.name}: {_undeclared(bot, name)}")
        params[name] = values.checked(value, params[name], where)
        if name in ranges:
            values.check_range(params[name], ranges[name][0], ranges[name][1], where)
    values.check_count(len(params), bot.name)
    overridden = tuple(sorted({*bot.overridden, *overrides}))
    return replace(bot, params=tuple(params.items()), overridden=overridden)


def _undeclared(bot: "Bot", name: str) -> str:
    if not (names := list(dict(bot.params))):
        remedy = "; declare it under [params] in its bot.toml" * (bot.kind != "sample")
        return f"has no parameters, so {name[:100]!r} cannot be set{remedy}"
    said = unknown("parameter", name, names)
    return f"{said} It has {', '.join(names):.600}" if said.endswith("?") else said


def _cut(text: str) -> tuple[str, str]:
    places = [found.start() for found in re.finditer(f"@(?={_SETTING})", text)]
    return (text[: places[-1]], text[places[-1] + 1 :]) if places else (text, "")


def _texts(settings: str, where: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for setting in re.split(f",(?={_SETTING})", settings) if settings else []:
        name, _, text = map(str.strip, setting.partition("="))
        if name in texts:
            raise BadInput(f"{where}: {name:.100} is given twice")
        texts[name] = text
    return texts


def _joined(plain: str, settings: str, overrides: Mapping[str, Value]) -> str:
    texts = _texts(settings, plain) | {name: values.to_text(v) for name, v in overrides.items()}
    return f"{plain}@{','.join(map('='.join, texts.items()))}" if texts else plain
