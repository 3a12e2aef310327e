"""How a league's tournament file differs from the settings in force, and what applying it plays."""

from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.errors import BadInput
from referee.league.admission import terms_of
from referee.league.context import Context
from referee.league.current_entries import flags_of
from referee.league.playing import located
from referee.league.update import Request, preview
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import read_settings
from referee.store.reader import open_results

_KEYS: tuple[str, ...] = ("name", "about", "series", "series_per_match", "max_tables", "opponents")
_KEYS += ("concurrency", "pin", "reuse")


class ChangedKey(NamedTuple):
    key: str
    was: Any
    now: Any
    replays: bool  # hands played before it cannot count with those played after


class Approval(msgspec.Struct, frozen=True):
    """The settings themselves, so that a later change to the file cannot take their place."""

    settings: Settings
    replays: bool


class Proposal(NamedTuple):
    changes: list[ChangedKey]
    approval: Approval
    news: list[str]  # of the entries
    hands: int  # at most

    @property
    def digest(self) -> str:
        """Of all that the staff are told, but for figures that move as play goes on."""
        return sha256(msgspec.json.encode([self.changes, self.approval])).hexdigest()[:32]


def proposal(context: Context) -> Proposal | None:
    """None if there is no file, or nothing differs. Builds nothing and writes nothing."""
    with open_results(context.path) as results:
        plan = located(results.plan, context.path)
        if not plan.source:
            return None
        settings, _, _ = read_settings(Path(plan.source), flags_of(results, plan))
    if plan.sandbox and not settings.sandbox:
        raise BadInput(f"{plan.source}: a league that takes uploads must keep sandbox = true")
    if not (changes := differences(plan, settings)):
        return None
    # Each round of a sandboxed league draws its own seed.
    approval = Approval(replace(settings, seed=""), any(one.replays for one in changes))
    request = Request(fresh=approval.replays, unattended=True, approved=approval.settings)
    found = preview(context, request)
    return Proposal(changes, approval, found.news, found.hands)


def differences(old: Settings, new: Settings) -> list[ChangedKey]:
    was, now, terms = _by_key(old), _by_key(new), terms_of(old)
    return [
        ChangedKey(key, was[key], now[key], key in terms) for key in was if was[key] != now[key]
    ]


def _by_key(settings: Settings) -> dict[str, Any]:
    """By the keys of a tournament file."""
    references, intake = settings.references or [], settings.intake
    return {
        **terms_of(settings),
        **{key: getattr(settings, key) for key in _KEYS},
        "baselines": references[: settings.baseline_references],
        "bots": references[settings.baseline_references :],
        "sandbox_read": list(settings.sandbox.extra) if settings.sandbox else [],
        "uploads": intake.uploads,
        "name_pattern": intake.name_pattern,
        "install_requirements": intake.install_requirements,
    }
