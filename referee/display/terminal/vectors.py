"""Prints test vectors, and says which situations they leave out."""

import json
import secrets
import sys
from itertools import chain

from referee.game.rules import Rules
from referee.results.vectors.lines import covering, further
from referee.results.vectors.situations import allowed


def print_vectors(rules: Rules, hands: int, seed: str | None) -> None:
    seed = secrets.token_hex(8) if seed is None else seed
    first, missing = covering(rules, seed), allowed(rules)
    for _, vector in zip(range(hands), chain(first, further(rules, seed)), strict=False):
        print(json.dumps(vector.line, separators=(",", ":")))
        missing = [name for name in missing if name not in vector.reached]
    found = {name for vector in first for name in vector.reached}
    if later := [name for name in missing if name in found]:
        _warn(f"these hands do not reach {', '.join(later)}. With this seed, {len(first)} would.")
    if never := [name for name in missing if name not in found]:
        _warn(f"no hand was found with {', '.join(never)}. These rules may not allow that.")


def _warn(words: str) -> None:
    print(f"referee: warning: {words}", file=sys.stderr)
