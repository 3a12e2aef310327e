"""Overrides a bot's parameters, as in the reference `mybot@stuck=6,greedy=false`."""

import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from referee.bots import param_values as values
from referee.bots.manifest import Bot, override
from referee.errors import BadInput
from referee.game.view import Value

_SETTING = r"\s*[\w-]+\s*="


def split(reference: str, base: Path) -> tuple[str, str]:
    """The bot, and what follows its `@`. A reference that finds a file as written has none."""
    bot, settings = _cut(reference)
    if settings and "\0" not in reference:
        path = os.path.expanduser(reference)
        if os.path.exists(base / path) or glob.glob(path, root_dir=base):
            return reference, ""
    return bot, settings


def with_settings(bot: Bot, settings: str) -> Bot:
    """`settings` is what follows the `@`, which goes into the name as it was written."""
    if not settings:
        return bot
    defaults = dict(bot.params)
    texts = _texts(settings, bot.name)
    overrides = {name: values.from_text(text, defaults.get(name)) for name, text in texts.items()}
    return replace(override(bot, overrides), name=f"{bot.name}@{settings}")


def with_params(bot: Bot, overrides: Mapping[str, Value]) -> Bot:
    """The bot with these values on top of its own, and named for them."""
    plain = _cut(bot.name)[0] if bot.overridden else bot.name
    return replace(override(bot, overrides), name=_joined(plain, settings_of(bot), overrides))


def reference_with(reference: str, params: Mapping[str, Value]) -> str:
    """What to type, in this folder, for that bot with these values on top of its own."""
    return _joined(*split(reference, Path()), params)


def settings_of(bot: Bot) -> str:
    """What followed the `@` in its reference."""
    return _cut(re.sub(r"#\d+$", "", bot.name))[1] if bot.overridden else ""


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
