"""Writes a league's rules, limits and table size as a file for `--rules`. Anyone may see it."""

import json

from msgspec.structs import asdict

from referee.game.rules import OPTIONS, Rules
from referee.host.limits import Limits


def rules_file(rules: Rules, limits: Limits) -> str:
    lines = [
        "# The league's rules and limits. To test a bot under them, run:",
        "#   referee check mybot --rules rules.toml",
        "",
        f"table_size = {rules.players}",
        "",
        "[rules]",
        *(f"{key} = {_toml(getattr(rules, key))}" for key in ("preset", *OPTIONS)),
        "",
        "[limits]",
        *(f"{key} = {value}" for key, value in asdict(limits).items()),
    ]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """For the values that options have, JSON differs only in the sign after a key."""
    return json.dumps(value, separators=(", ", " = "))
