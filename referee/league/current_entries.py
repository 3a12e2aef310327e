"""Reads a stored run's tournament file or references again, with what `update` has added."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.bots import manifest
from referee.bots.manifest import Bot, Excluded, Intake, Version
from referee.bots.params import settings_of, split
from referee.bots.references import Entries, Reference, find_bots, is_upload, uploaded
from referee.bots.versions.locations import locate
from referee.errors import BadInput, unknown
from referee.league import uploads
from referee.league.added_uploads import as_upload
from referee.league.admission import terms_of
from referee.league.uploads import CheckedUpload
from referee.schedule.plan import Plan
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import check_size, read_settings, with_move_ms
from referee.store.inbox import Inbox
from referee.store.reader import Results


class Amendments(NamedTuple):
    """All of these last."""

    add: Sequence[str] = ()
    drop: Sequence[str] = ()
    flags: dict[str, Any] = {}  # noqa: RUF012  # as for `read_settings`


class UnusableSettings(BadInput):
    """The tournament file cannot be followed as it is now, though the stored settings could be."""


class Reread(NamedTuple):
    settings: Settings
    entries: Entries
    seed: str | None  # the one that the organiser set, if any
    checked: dict[str, CheckedUpload]  # by name, the uploads whose files need not be read
    some_out: bool  # the staff have taken an entry out


def reread(
    results: Results,
    plan: Plan,
    amendments: Amendments,
    *,
    fresh: bool,
    stored: bool = False,
    approved: Settings | None = None,
) -> Reread:
    """`plan` is the latest, with its paths as they are now. If `stored`, its settings hold.

    `approved` is the tournament file as it was read earlier, and stands in for it.
    """
    uploads.require_inbox(results)
    lineup = results.lineup()
    known = _known(results, lineup)
    flags = flags_of(results, plan) | {k: v for k, v in amendments.flags.items() if v is not None}
    source, base = Path(plan.source) if plan.source else None, Path(plan.base or plan.beside)
    with _blaming_the_settings():
        if approved:
            settings, references, seed = approved, list(approved.references or ()), None
        elif stored:
            base = Path(plan.base or (source.parent if source else base))
            series = amendments.flags.get("series") or plan.series
            settings = replace(_settings_of(plan), series=series, base=str(base))
            references, seed = list(plan.references or ()), None
        elif source:
            settings, references, seed = read_settings(source, flags)
        elif plan.references is not None:
            given = flags | {"bots": plan.references[plan.baseline_references :]}
            settings, references, seed = read_settings(None, given, base)
            settings = replace(settings, name=plan.name)
        else:  # format 1 kept the bots alone
            settings, references, seed = _as_stored(plan, flags, base), [], flags.get("seed")
            played = [_reference_to(locate(one, results.path), base) for one in lineup]
            plan = replace(plan, added=plan.added or played)
        if not fresh:
            _refuse_changes(plan, settings)
    base = Path(settings.base or base)

    def find(wanted: Sequence[Reference]) -> Entries:
        return find_bots(
            wanted,
            base,
            confined=settings.sandbox is not None,
            intake=settings.intake,
            known=known,
            baselines=settings.baseline_references,
            failed=lambda reference, error: _failed(reference, error, base, known),
        )

    added, dropped = list(plan.added), set(plan.dropped)
    with _blaming_the_settings():
        entries = find([*references, *added])
    handed_in, checked = _handed_in(results, settings, lineup)
    for reference in amendments.add:
        if returning := {name for name in handed_in if name.casefold() == reference.casefold()}:
            dropped -= returning
            continue
        if found := as_upload(reference, settings, handed_in):  # which is yet to be handed in
            name, bot = found
            handed_in[name] = replace(bot, name=name)
            checked.pop(name, None)
            dropped.discard(name)
            continue
        new = find_bots(
            [reference], Path(), confined=settings.sandbox is not None, intake=settings.intake
        )
        there = {_identity(bot): bot.name for bot in entries.bots}
        back = {there.get(_identity(bot)) for bot in new.bots}
        dropped = {name for name in dropped if name not in back}
        if new.excluded or None in back:
            added.append(_from_base(reference, base))
            entries = find([*references, *added])
    if stored and plan.references is None:
        _keep_seated(entries, lineup, results.path)
    _overlay(entries, handed_in)
    names = [*(bot.name for bot in entries.bots), *(gone.bot for gone in entries.excluded)]
    dropped |= {_named(name, [*names, *results.names.values()]) for name in amendments.drop}
    out = Inbox(results).statuses()
    for name in (name for name in out if name.casefold() in map(str.casefold, amendments.add)):
        entries.notices.append(f"{name} is {out[name][0]}. Reinstate it on the staff page.")
    left_out = dropped | out.keys()
    entries.bots[:] = [bot for bot in entries.bots if bot.name not in left_out]
    entries.excluded[:] = [gone for gone in entries.excluded if gone.bot not in left_out]
    with _blaming_the_settings():
        check_size(settings, len(entries.bots), plan.source or str(results.path))
    settings = replace(settings, flags=flags, added=added, dropped=sorted(dropped))
    baselines = entries.from_first(settings.baseline_references)
    settings = replace(settings, baselines=[name for name in baselines if name not in handed_in])
    return Reread(settings, entries, seed, checked, bool(out))


@contextmanager
def _blaming_the_settings() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise UnusableSettings(str(error)) from None


def _keep_seated(entries: Entries, lineup: list[Version], results: Path) -> None:
    """Stands in for the references of a tournament file, which earlier releases did not store."""
    found = {*(bot.name for bot in entries.bots), *(gone.bot for gone in entries.excluded)}
    for one in lineup:
        if one.bot.name not in found and not is_upload(one.bot):
            try:
                entries.bots.append(manifest.reread(locate(one, results)))
            except BadInput as error:
                entries.excluded.append(Excluded(one.bot.name, str(error)))


def _known(results: Results, lineup: list[Version]) -> list[Bot]:
    """Each entry that has ever played, as it last did. No reference leads to an upload."""
    versions = {(one.entry, one.number): one for one in (*results.newest_versions(), *lineup)}
    return [
        one.bot if is_upload(one.bot) else locate(one, results.path) for one in versions.values()
    ]


def _handed_in(
    results: Results, settings: Settings, lineup: list[Version]
) -> tuple[dict[str, Bot | Excluded], dict[str, CheckedUpload]]:
    """Each entrant's latest upload. One that is seated or was checked is not read again."""
    inbox, intake = Inbox(results), settings.intake
    accepted, seated = inbox.playing(), {one.bot.name: one for one in lineup}
    if accepted and not settings.sandbox:
        raise BadInput(f"{results.path}: it has entrants' uploads, so it must stay sandboxed")
    bots, checked = dict[str, Bot | Excluded](), dict[str, CheckedUpload]()
    for one in accepted:
        path, was = inbox.path_of(one), seated.get(one.name)
        # By the end of its path, since the project may have moved.
        if was and was.source and was.bot.path.endswith(one.file):
            found: CheckedUpload | None = CheckedUpload(was.bot, was.source)
        else:
            found = uploads.checked(inbox, one)
        if found and os.path.exists(path):
            install = intake.install_requirements
            bots[one.name] = replace(found.bot, path=str(path), install_requirements=install)
            checked[one.name] = found
        else:
            bots[one.name] = uploaded(path, one.name, intake)
    return bots, checked


def _overlay(entries: Entries, handed_in: dict[str, Bot | Excluded]) -> None:
    """An upload outranks any entry of its name, even one added since its author was invited."""
    entries.bots[:] = [bot for bot in entries.bots if bot.name not in handed_in]
    entries.excluded[:] = [gone for gone in entries.excluded if gone.bot not in handed_in]
    entries.bots.extend(one for one in handed_in.values() if isinstance(one, Bot))
    entries.excluded.extend(one for one in handed_in.values() if isinstance(one, Excluded))
    entries.matched.update(handed_in)


def _identity(bot: Bot) -> tuple[str, str]:
    """The same files with other overrides are another entry. As text, since True equals 1."""
    return bot.path, repr(sorted(bot.overrides.items()))


def flags_of(results: Results, plan: Plan) -> dict[str, Any]:
    if plan.flags is not None:
        return plan.flags
    # Format 1 did not keep them, so whatever a flag could have set stays as it is.
    flags = {"series": plan.series, "pin": plan.pin, "sandbox": plan.sandbox is not None}
    random = len(plan.seed) == 32 and not plan.seed.strip("0123456789abcdef")
    return flags | {"table_size": plan.rules.players} | ({} if random else {"seed": plan.seed})


def _settings_of(plan: Plan) -> Settings:
    return Settings(**{name: getattr(plan, name) for name in Settings.__struct_fields__})


def _as_stored(plan: Plan, flags: dict[str, Any], base: Path) -> Settings:
    intake = Intake(flags.get("uploads", False), "", flags.get("install_requirements", False))
    limits = with_move_ms(plan.limits, flags.get("move_ms"))
    stored = replace(_settings_of(plan), limits=limits, concurrency=flags.get("concurrency"))
    return replace(stored, series=flags["series"], base=str(base), intake=intake)


def _refuse_changes(plan: Plan, now: Settings) -> None:
    """Hands played under other terms could not count together."""
    was, is_now = (terms_of(one) | {"sandbox": one.sandbox is not None} for one in (plan, now))
    if changed := [
        f"{key} ({was[key]} to {is_now[key]})" for key in was if was[key] != is_now[key]
    ]:
        raise BadInput(
            f"{plan.source or 'the rules'}: changed since the last round: {', '.join(changed)}. "
            "Put that back, or pass --fresh to have everybody play again under the new settings."
        )


def _failed(reference: Reference, error: BadInput, base: Path, known: list[Bot]) -> Excluded | None:
    """A bot that played before must not stop the update, and nor must a glob that is now empty."""
    if isinstance(reference, str):
        whole = os.path.realpath(base / os.path.expanduser(reference))
        if not os.path.lexists(whole) and any(bot.path == whole for bot in known):
            return None  # its own name may look like an override
        reference, settings = split(reference, base)
        path = os.path.realpath(base / os.path.expanduser(reference))
        for bot in (bot for bot in reversed(known) if settings_of(bot) == settings):
            wrapped = bot.kind == "folder" and Path(path) in Path(bot.path).parents
            if wrapped or bot.path in (path, path.removesuffix(os.sep + "bot.toml")):
                return Excluded(bot.name, str(error)) if os.path.lexists(path) else None
        if glob.has_magic(reference) and not os.path.lexists(path):
            return None
    raise error


def _reference_to(bot: Bot, base: Path) -> str:
    if bot.kind == "sample":
        return f"sample:{bot.path}"
    path = bot.path
    with suppress(ValueError):  # on another drive
        path = os.path.join(os.curdir, os.path.relpath(path, base))
    # A script that a glob found must go on being kept from its neighbours.
    return f"{glob.escape(path[:-1])}[{path[-1]}]" if "-P" in bot.command else path


def _from_base(reference: str, base: Path) -> str:
    """A reference typed in this folder, as the tournament would write it, so that it can move."""
    if reference.lower().startswith(("sample:", "~")):
        return reference
    try:
        here = os.path.relpath(Path.cwd(), base)
    except ValueError:  # on another drive
        here = os.getcwd()
    plain, _ = split(reference, Path())
    pattern = glob.has_magic(plain) and not os.path.exists(plain)
    return os.path.join(glob.escape(here) if pattern else here, reference)


def _named(given: str, names: list[str]) -> str:
    wanted = given.casefold().removeprefix("sample:")
    found = {name for name in names if name == given} or {
        n for n in names if n.casefold() == wanted
    }
    if len(found) != 1:
        raise BadInput(f"--drop: {unknown('bot', given, dict.fromkeys(names))}")
    return found.pop()
