"""The Python samples as functions, for playing against in one's own process."""

import runpy
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from referee.bot.view import View
from referee.game.view import Params, Value

_PACKAGE = Path(__file__).resolve().parent.parent


def is_python_sample(reference: str) -> bool:
    return reference.partition("@")[0].strip().lower() in _folders()


def declared_beside(function: object) -> dict[str, Value]:
    """The defaults in the bot.toml beside a function's file, which it gets as a bot."""
    source = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    with suppress(OSError, ValueError, KeyError):
        if source.is_file():
            return {key: spec["default"] for key, spec in _declared(source.parent).items()}
    return {}


def load_sample(reference: str) -> tuple[Callable[[View], str], Params]:
    """The function and parameters of `sample:tracker` or `sample:tracker@stuck=6`."""
    name, _, overrides = reference.partition("@")
    name, folders = name.strip().lower(), _folders()
    if name not in folders:
        raise ValueError(f"{name!r} is not a Python sample; choose from {', '.join(folders)}")
    choose, declared = _load(folders[name])
    params = {key: spec["default"] for key, spec in declared.items()}
    for override in overrides.split(",") if overrides else ():
        key, _, text = (part.strip() for part in override.partition("="))
        if key not in declared:
            has = ", ".join(declared) or "none"
            raise ValueError(f"{name} has no parameter {key!r}; it has {has}")
        params[key] = _value(key, text, declared[key])
    return choose, tuple(params.items())


@cache
def _folders() -> dict[str, Path]:
    # A wheel has them inside the package, and a checkout beside it.
    home = _PACKAGE if (_PACKAGE / "sample_bots").is_dir() else _PACKAGE.parent
    scripts = sorted(home.glob("sample_bots/*/bot.py"))
    return {f"sample:{script.parent.name}": script.parent for script in scripts}


@cache
def _load(folder: Path) -> tuple[Callable[[View], str], dict[str, dict[str, Any]]]:
    return runpy.run_path(str(folder / "bot.py"))["choose"], _declared(folder)


def _declared(folder: Path) -> dict[str, dict[str, Any]]:
    table = tomllib.loads((folder / "bot.toml").read_text(encoding="utf-8-sig")).get("params", {})
    return {key: v if isinstance(v, dict) else {"default": v} for key, v in table.items()}


def _value(key: str, text: str, spec: dict[str, Any]) -> Value:
    kind = type(spec["default"])
    try:
        value: Any = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise ValueError(f"{key} takes a value like {spec['default']}, not {text!r}") from None
    low, high = spec.get("min", float("-inf")), spec.get("max", float("inf"))
    if kind in (int, float) and not low <= value <= high:
        raise ValueError(f"{key} must be from {low} to {high}, not {text}")
    checked: Value = value
    return checked
