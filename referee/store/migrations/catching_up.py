"""Applies what an earlier release's site had agreed to, and had not yet put in force.

Its staff and its checker left notes in the inbox, on which its player acted when it could. Those
notes are changes now. So this runs after the last step, and is the one part of the store that
calls on the league.
"""

import sqlite3
from pathlib import Path

import msgspec
from msgspec.structs import replace

from referee.league.apply import foresee, has_effect
from referee.league.changes import (
    Change,
    Enter,
    PutSettings,
    Remove,
    SetStatus,
    Settle,
    SetUnchecked,
    StartFinal,
)
from referee.schedule.plan import Status
from referee.schedule.settings import Settings
from referee.store.events import put_event
from referee.store.migrations.inbox import OldSite
from referee.store.migrations.old_bots import OldBots
from referee.store.migrations.old_settings import kept_settings
from referee.store.moments import Moment, read_moment
from referee.store.schedule_reader import ScheduleReader


def apply_statuses(path: Path, database: sqlite3.Connection, site: OldSite) -> None:
    """A reader needs these too, or `marks` would show a disqualified entry as playing."""
    entries = read_moment(database).entries
    statuses = msgspec.convert(site.statuses, dict[str, Status])
    late = [SetStatus(name, one) for name, one in statuses.items() if entries[name].status != one]
    _apply(path, database, [*late])


def apply_the_rest(path: Path, database: sqlite3.Connection, site: OldSite, bots: OldBots) -> None:
    now = read_moment(database)
    changes = [*_settings(now, site), *_uploads(now, site, bots), *_final(now, site)]
    _apply(path, database, changes)


def _settings(now: Moment, site: OldSite) -> list[Change]:
    """They stayed in the inbox until their round was over, so they may be in force already."""
    if not site.approved:
        return []
    was, approved = (
        now.settings,
        msgspec.convert(kept_settings(site.approved["settings"]), Settings),
    )
    others = "design", "seed", "flags", "added", "beside", "baselines", "skipped"
    approved = replace(approved, **{name: getattr(was, name) for name in others})
    if approved == was:
        return []
    same = approved.conditions == was.conditions
    return [PutSettings(approved), SetUnchecked("organiser's" if same else "all")]


def _uploads(now: Moment, site: OldSite, bots: OldBots) -> list[Change]:
    """One that is passed over here is checked again: it may be the one that was refused."""
    changes: list[Change] = []
    latest = {one["name"]: one for one in site.uploads if one["state"] == "accepted"}
    for name, upload in latest.items():
        entry = now.entries.get(name)
        if entry and (entry.refusal or entry.upload == upload["id"]):
            continue
        if bot := bots.checked(upload):
            if entry and entry.origin == "named":  # an upload used to displace any bot of its name
                changes.append(Remove(name))
            changes.append(Enter(bot, "upload", upload["id"]))
    return changes


def _final(now: Moment, site: OldSite) -> list[Change]:
    if not site.final or site.final["state"] == "done":
        return []
    if not now.state.final:
        has_a_table = len(now.lineup) >= now.settings.rules.players
        return [StartFinal(site.final["places"])] if has_a_table else []
    return [] if now.state.settling else [Settle(site.final["places"])]


def _apply(path: Path, database: sqlite3.Connection, changes: list[Change]) -> None:
    league = ScheduleReader(path, database)  # which also refuses rows that make no sense
    if changes and has_effect(event := foresee(league, changes), league):
        put_event(database, event)
