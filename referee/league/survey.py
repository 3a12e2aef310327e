"""Looks again at a league's settings and references, to find the organiser's bots as they are now.

Entrants' uploads are not looked for. Each was entered when it passed its check.
"""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.bots.manifest import Bot, Excluded
from referee.bots.names import folded
from referee.bots.params import settings_of, split
from referee.bots.references import Entries, Reference, find_bots
from referee.bots.versions import locate
from referee.errors import BadInput, unknown
from referee.schedule.plan import Entry, Status
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import check_size, read_settings
from referee.store.private import PrivateFolder
from referee.store.reader import Results

_KEYS: tuple[str, ...] = ("name", "about", "series", "series_per_match", "max_tables", "opponents")
_KEYS += ("concurrency", "pin", "reuse", "challenges")


class ChangedKey(NamedTuple):
    key: str
    was: Any
    now: Any
    replays: bool  # hands played before it cannot count with those played after


class HandIn(NamedTuple):
    """A file or folder that `--add` gave for an entrant."""

    reference: str
    bot: Bot  # under the entrant's name


def stored_settings(results: Results) -> Settings:
    return results.plan.settings.located(results.path)


def settings_now(stored: Settings, flags: dict[str, Any], *, anew: bool = False) -> Settings:
    """The tournament file as it is now, under the stored options and these new ones.

    If they say nothing of the sandbox, the league stays as it is, unless that is decided `anew`.
    """
    flags = stored.flags | {key: value for key, value in flags.items() if value is not None}
    if stored.source:
        now = read_settings(Path(stored.source), flags)
    else:
        bots = stored.references[stored.baseline_references :]
        now = read_settings(None, flags | {"bots": bots}, Path(stored.base or stored.beside))
    if now.sandbox_asked is None and not anew:
        kept = stored.sandbox and now.sandbox
        now = replace(now, sandbox=kept, sandbox_asked=stored.sandbox_asked)
    name = now.name or stored.name
    return replace(now, name=name, design=stored.design, added=stored.added, beside=stored.beside)


def require_same_conditions(stored: Settings, now: Settings) -> None:
    was, is_now = stored.conditions, now.conditions
    changed = [f"{key} ({was[key]} to {is_now[key]})" for key in was if was[key] != is_now[key]]
    if changed:
        raise BadInput(
            f"{stored.source or 'the rules'}: changed since the last round: {', '.join(changed)}. "
            "Put that back, or pass --fresh to have everybody play again under the new settings."
        )


def differences(old: Settings, new: Settings) -> list[ChangedKey]:
    was, now, conditions = _by_key(old), _by_key(new), old.conditions
    changed = (key for key in was if was[key] != now[key])
    return [ChangedKey(key, was[key], now[key], key in conditions) for key in changed]


def _by_key(settings: Settings) -> dict[str, Any]:
    """By the keys of a tournament file."""
    references, intake = settings.references, settings.intake
    return {
        **settings.conditions,
        **{key: getattr(settings, key) for key in _KEYS},
        "baselines": references[: settings.baseline_references],
        "bots": references[settings.baseline_references :],
        "sandbox_read": list(settings.sandbox.extra) if settings.sandbox else [],
        "uploads": intake.uploads,
        "languages": [
            f"{one.name} ({' '.join(one.extensions)}): {' '.join((*one.build, *one.command))}"
            for one in intake.languages
        ],
        "name_pattern": intake.name_pattern,
        "install_requirements": intake.install_requirements,
    }


class Survey:
    """What some settings' references lead to, once these are added and those names dropped."""

    def __init__(
        self,
        results: Results,
        settings: Settings,
        add: Sequence[str] = (),
        drop: Sequence[str] = (),
        *,
        refuse_clashes: bool = True,
    ) -> None:
        self.settings = settings  # with the references that were added, and what all led to
        self.statuses: dict[str, Status] = {}  # those that change
        self.hand_ins: list[HandIn] = []
        self.notices: list[str] = []
        self.added = Entries([], [], set(), [])  # what the references in `add` led to
        self._stored = results.moment.entries
        self._base = Path(settings.base or settings.beside)
        self._known = _known(results)
        private = PrivateFolder(results.path)
        private.require()
        self._uploaded = {name for name, one in self._stored.items() if one.origin == "upload"}
        self._entrants = {folded(name): name for name in (*private.links.names(), *self._uploaded)}
        self._added_before = range(len(settings.references), len(self._references()))

        self.found = self._find()
        for reference in add:
            self._add(reference)
        for name in drop:
            self._set_status(_named(name, self._names()), "withdrawn")
        if results.moment.state.hosted or settings.challenges:
            self.found = self.found.for_a_site(self._stored, refuse=refuse_clashes)
        if refuse_clashes:
            self._refuse_entrants_names()
        strangers = {*self.found.matched} - {*self._stored, *self._entrants.values()}
        forgotten = private.people.forgotten_among("bot", strangers)
        self.notices += [
            f"Left out {name}, whose author was forgotten. Delete its file, or enter it with --add."
            for name in sorted(forgotten)
        ]
        left_out = self._uploaded | forgotten
        self.found = self.found._replace(
            bots=[bot for bot in self.found.bots if bot.name not in left_out],
            excluded=[gone for gone in self.found.excluded if gone.bot not in left_out],
        )
        self.notices += self.found.notices
        self.settings = replace(
            self.settings,
            design=settings.design.named(self.found.origins),
            baselines=self.found.from_first(settings.baseline_references),
            skipped=self.found.skipped,
        )

    @property
    def out(self) -> set[str]:
        """The entries that are withdrawn or disqualified, or about to be."""
        statuses = {name: entry.status for name, entry in self._stored.items()} | self.statuses
        return {name for name, status in statuses.items() if status != "playing"}

    def require_playable_size(self, results: Path) -> None:
        playing = {bot.name for bot in self.found.bots} | self._uploaded
        check_size(self.settings, len(playing - self.out), self.settings.source or str(results))

    def _references(self) -> list[Reference]:
        return [*self.settings.references, *self.settings.added]

    def _find(self) -> Entries:
        return find_bots(
            self._references(),
            self._base,
            sandboxed=self.settings.sandbox is not None,
            intake=self.settings.intake,
            known=self._known,
            baselines=self.settings.baseline_references,
            failed=lambda reference, error: _failed(reference, error, self._base, self._known),
        )

    def _names(self) -> list[str]:
        return [*(name for name, _ in self.found.origins), *self._stored, *self._entrants.values()]

    def _add(self, reference: str) -> None:
        """It may be an entry's name, a file for an entrant, or a reference, old or new."""
        names = [*self._entrants.values()]
        if not os.path.exists(reference):
            names += [*(name for name, _ in self.found.origins), *self.out]
        if named := _spelt(reference, names):
            for name in named:
                self._set_status(name, "playing")
            return
        settings = self.settings
        sandboxed = settings.sandbox is not None
        new = find_bots([reference], Path(), sandboxed=sandboxed, intake=settings.intake)
        self.added.bots.extend(new.bots)
        self.added.matched.update(new.matched)
        there = {_identity(b): b.name for b in self.found.bots if b.name not in self._uploaded}
        names = [there[key] for bot in new.bots if (key := _identity(bot)) in there]
        if new.excluded or len(names) < len(new.bots):
            if sandboxed and not new.matched and self._take_for_entrant(reference, new):
                return
            place = len(self._references())
            self.settings = replace(
                settings, added=[*settings.added, _from_base(reference, self._base)]
            )
            self.found = self._find()
            names += [name for name, origin in self.found.origins if origin == place]
        for name in names:
            self._set_status(name, "playing")

    def _take_for_entrant(self, reference: str, new: Entries) -> bool:
        """Says whether this one file or folder is named after an entrant."""
        ((own_name, _),) = new.origins
        if not (name := self._entrants.get(folded(own_name))):
            return False
        if new.excluded:
            raise BadInput(f"--add {reference}: {new.excluded[0].reason}")
        (bot,) = new.bots
        if bot.kind == "sample" or bot.overridden:
            raise BadInput(f"--add {reference}: {name} is the name of an entry of the site")
        self.hand_ins.append(HandIn(reference, replace(bot, name=name)))
        self._set_status(name, "playing")
        return True

    def _set_status(self, name: str, status: Status) -> None:
        was = self._stored.get(name, Entry()).status
        if was == "disqualified":
            self.notices.append(f"{name} is disqualified. Only the staff page can change that.")
        elif status == was:
            self.statuses.pop(name, None)
        else:
            self.statuses[name] = status

    def _refuse_entrants_names(self) -> None:
        """An upload replaces files that a pattern found, but never a bot that was chosen."""
        found = self.found
        for name, place in found.origins:
            origin = self._stored.get(name, Entry()).origin
            baseline = place < self.settings.baseline_references
            # Nothing takes back an `--add`, so an old one must not block every update.
            gives_way = (name in found.matched and not baseline) or place in self._added_before
            entrant = self._entrants.get(folded(name))
            if entrant and not gives_way and origin != "named":
                raise BadInput(
                    f"the {'baseline' if baseline else 'bot'} {name} cannot be entered, because "
                    f"{entrant} is the name of an entrant, whose uploads would take its place; "
                    "give it another name"
                )


def _known(results: Results) -> list[Bot]:
    """Each of the organiser's bots that has ever played, as it last did."""
    entries = results.moment.entries
    # A first upload may have been entered since the moment was read.
    newest = [one for one in results.newest_versions() if one.bot.name in entries]
    versions = {(one.entry, one.number): one for one in newest}
    versions |= {(one.entry, one.number): one for one in results.lineup()}
    own = (one for one in versions.values() if entries[one.bot.name].origin != "upload")
    return [locate(one, results.path) for one in own]


def _identity(bot: Bot) -> tuple[str, str]:
    """The same files with other overrides are another entry. As text, since True equals 1."""
    return bot.path, repr(sorted(bot.overrides.items()))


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


def _spelt(given: str, names: Iterable[str]) -> set[str]:
    """The name itself, or else those that differ from it only in letter case."""
    alike = {name for name in names if name.casefold() == given.casefold()}
    return {given} if given in alike else alike


def _named(given: str, names: list[str]) -> str:
    found = _spelt(given, names) or _spelt(given.casefold().removeprefix("sample:"), names)
    if len(found) != 1:
        raise BadInput(f"--drop: {unknown('bot', given, dict.fromkeys(names))}")
    return found.pop()
