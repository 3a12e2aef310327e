"""Part of `to_4`: a round's settings, and what the earliest releases left out of them."""

import glob
import os
import re
from contextlib import suppress
from pathlib import PurePath

from referee.store.migrations.old_bots import OldBots
from referee.store.migrations.rows import Json

_KEPT = "name rules limits series series_per_match design duplicate max_tables opponents"
_KEPT += " concurrency pin reuse sandbox about source flags references baseline_references added"
_KEPT += " base beside intake baselines skipped public"
_RANDOM_SEED = re.compile("[0-9a-f]{32}")


def kept_settings(plan: Json) -> Json:
    kept = {key: plan[key] for key in _KEPT.split() if plan.get(key) is not None}
    # A sandbox had to be asked for, but to be without one was no choice.
    return kept | {"sandbox_asked": True} if "sandbox" in kept and not plan.get("public") else kept


def settings_of(plan: Json, first_seed: str, bots: OldBots) -> Json:
    settings = kept_settings(plan)
    settings["design"] = {key: value for key, value in plan["design"].items() if key != "stages"}
    if plan.get("public"):
        return settings
    # Only a round's own seed was stored, and the first round's is the organiser's if they set one.
    chosen = None if _RANDOM_SEED.fullmatch(first_seed) else first_seed
    if not plan.get("beside"):
        settings |= _located(plan, bots)
    if "flags" not in settings:
        settings["flags"] = _flags_of(plan, chosen)
    if not (plan["source"] or "references" in settings):
        settings["flags"] = _rules_as_flags(plan) | settings["flags"]
        played = (_reference_to(bot, settings["base"] or bots.beside) for bot in bots.first_ones())
        settings["added"] = plan.get("added") or list(played)
    return settings | {"seed": settings["flags"].get("seed", chosen)}


def origin_of(name: str, bot: Json, plan: Json) -> str | None:
    """None if the references that led to it were not stored."""
    if bot["kind"] in ("sample", "inline") or name in plan.get("baselines", ()):
        return "named"
    references = [*(plan.get("references") or ()), *plan.get("added", ())]
    if any(one.get("name") == name for one in references if isinstance(one, dict)):
        return "named"
    texts = [one for one in references if isinstance(one, str)]
    homes = {PurePath(bot["path"]), *PurePath(bot["path"]).parents[:2]}
    for text in texts:
        for plain in {text, text.rpartition("@")[0] or text}:
            path = PurePath(os.path.normpath(os.path.join(plan["base"], os.path.expanduser(plain))))
            if (path.parent if path.name == "bot.toml" else path) in homes:
                return "named"
    known = plan.get("references") is not None
    return "matched" if known and any(map(glob.has_magic, texts)) else None


def _located(plan: Json, bots: OldBots) -> Json:
    """Format 1 did not note where the results lay, so its paths are found now."""
    source, sandbox = plan["source"] and bots.found(plan["source"]), plan["sandbox"]
    return {
        "source": source,
        "base": os.path.dirname(source) or bots.beside,
        "beside": bots.beside,
        "sandbox": sandbox and {"extra": [bots.found(path) for path in sandbox["extra"]]},
    }


def _flags_of(plan: Json, seed: str | None) -> Json:
    """Format 1 did not keep them, so whatever an option could have set stays as it is."""
    flags = {"series": plan["series"], "pin": plan["pin"]}
    if plan["sandbox"]:
        flags["sandbox"] = True
    return flags | {"table_size": plan["rules"]["players"]} | ({"seed": seed} if seed else {})


def _rules_as_flags(plan: Json) -> Json:
    """Nor did it keep the name of the preset or the file that gave a run its rules."""
    rules = {key: value for key, value in plan["rules"].items() if key != "players"}
    others = "name", "limits", "series_per_match", "duplicate", "max_tables"
    flags = {key: plan[key] for key in others} | {"rules": rules}
    return flags | ({"sandbox_read": plan["sandbox"]["extra"]} if plan["sandbox"] else {})


def _reference_to(bot: Json, base: str) -> str:
    path: str = bot["path"]
    if bot["kind"] == "sample":
        return f"sample:{path}"
    with suppress(ValueError):  # on another drive
        path = os.path.join(os.curdir, os.path.relpath(path, base))
    # A script that a pattern found must go on being kept from its neighbours.
    return f"{glob.escape(path[:-1])}[{path[-1]}]" if "-P" in bot["command"] else path
