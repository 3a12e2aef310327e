"""Compares bots' files with their stored versions, and turns what differs into changes."""

import dataclasses
import glob
import os
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from referee.bots import manifest
from referee.bots.copies import variant_of
from referee.bots.files import TooLarge
from referee.bots.manifest import Bot, Excluded
from referee.bots.references import Entries
from referee.bots.versions import Written, digest_of, locate
from referee.errors import BadInput
from referee.league.admission import Admission, admit, intact, screen
from referee.league.changes import Change, Enter, NoteWritten, Refuse, Remove
from referee.league.context import Context
from referee.league.pool import Pool
from referee.schedule.plan import Entry, Origin
from referee.schedule.settings import Settings
from referee.store.reader import Results


def origin_of(name: str, found: Entries, settings: Settings) -> Origin:
    """A baseline counts as named even if a pattern found it, so that no upload replaces it."""
    return "matched" if name in found.matched and name not in settings.baselines else "named"


class Lineup:
    """First compare the files, with `follow` or `reread`, and then `admit` what differs.

    Only the constructor reads the results, so close them before a pool is used.
    """

    def __init__(self, context: Context, results: Results, settings: Settings) -> None:
        self.untried: dict[str, Enter] = {}  # new or changed, by name
        self.admitted: list[str] = []  # those of them that have passed the start-up check
        self._context, self._settings, self._path = context, settings, context.path
        self._entries, self._written = results.moment.entries, results.written()
        self._versions = {
            name: results.version(results.moment.ids[name], entry.latest)
            for name, entry in self._entries.items()
            if entry.latest
        }
        # The limits under which an upload was refused may have been the organiser's mistake.
        self._refused_uploads = [
            version
            for name, entry in self._entries.items()
            if entry.origin == "upload" and entry.refusal and not entry.latest
            for version in results.versions_of(results.moment.ids[name])
            if version.bot.digest == entry.refusal.digest
        ]
        self._started: set[str] = set()
        self._changes: dict[str, Change] = {}
        self._newly_written: dict[str, Written] = {}

    def changes(self) -> list[Change]:
        """Until `admit`, they suppose that every new version passes the start-up check."""
        changes = [*self._changes.values(), *self.untried.values()]
        return [*changes, NoteWritten(self._newly_written)] if self._newly_written else changes

    @property
    def touched(self) -> set[str]:
        """The entries that `changes` name."""
        return {*self._changes, *self.untried}

    def present(self) -> Entries:
        """The bots that have a version now."""
        bots = [locate(version, self._path) for version in self._versions.values()]
        origins = {bot.name: self._entries[bot.name].origin for bot in bots}
        matched = {name for name in origins if origins[name] in ("matched", "upload")}
        return Entries(bots, [], matched | self._matched_baselines(), [])

    def newcomers(self, matched: Collection[str]) -> Entries:
        """The bots that `admit` would be the first to run."""
        bots = [one.bot for one in self.untried.values()]
        return Entries(bots, [], {name for name in self.untried if name in matched}, [])

    def _matched_baselines(self) -> set[str]:
        """A baseline's origin does not tell, so all count as matched if any of them may be."""
        settings = self._settings
        references = settings.references[: settings.baseline_references]
        patterns = any(isinstance(one, str) and glob.has_magic(one) for one in references)
        return set(settings.baselines) if patterns else set()

    def playing(self, out: Collection[str]) -> list[str]:
        """Of the entries that have a version now, those that are still to have one."""

        def stays(change: Change | None) -> bool:
            return change.plays_on if isinstance(change, Refuse) else not isinstance(change, Remove)

        return [
            name for name in self._versions if name not in out and stays(self._changes.get(name))
        ]

    def follow(self, found: Entries, out: Collection[str], *, retry_slow: bool = False) -> None:
        """Brings the organiser's bots into line with what the references led to."""
        present = {name for name, _ in found.origins}
        for name, entry in self._entries.items():
            if entry.origin == "upload":
                if self._upload_is_lost(name):
                    self._changes[name] = Remove(name, entry.upload)
            elif name not in present and (entry.latest or entry.refusal):
                self._changes[name] = Remove(name)
        found = found._replace(bots=[bot for bot in found.bots if bot.name not in out])
        bots, refused = screen(found, self._settings, self._path)
        for bot in bots:
            try:
                bot = replace(bot, digest=self._digest_of(bot))
            except TooLarge as error:
                refused.append(Excluded(bot.name, str(error)))
            else:
                self._compare(bot, origin_of(bot.name, found, self._settings), retry_slow)
        for version in self._refused_uploads:
            bot = locate(version, self._path)
            if bot.name not in out and os.path.exists(bot.path):
                self._try(Enter(bot, "upload", self._entries[bot.name].upload), retry_slow)
        for refusal in refused:
            if refusal.bot not in out:
                self._refuse(refusal)

    def reread(self) -> list[str]:
        """Looks at the files of those that play, and at no reference. Returns the changed."""
        playing = {name: entry for name, entry in self._entries.items() if entry.plays}
        bots = [locate(self._versions[name], self._path) for name in playing]
        screen(Entries(bots, [], set(), []), self._settings, self._path)
        changed = []
        for bot, entry in zip(bots, playing.values(), strict=True):
            # Only the copy matters where a new version was turned away, and an upload is final.
            if entry.origin == "upload" or (entry.refusal and self._intact(bot.name)):
                continue
            try:
                if self._digest_of(bot) == bot.digest:
                    continue
                now = manifest.reread(bot)
                now = replace(now, digest=self._digest_of(now))
                self.untried[bot.name] = Enter(now, entry.origin or "matched", changed=True)
            except (BadInput, TooLarge) as error:
                self._refuse(Excluded(bot.name, str(error)))
            changed.append(bot.name)
        return changed

    def keep_refusals(self) -> None:
        """Supposes that files which were refused would be refused again."""
        for name, enter in list(self.untried.items()):
            refusal = self._entries.get(name, Entry()).refusal
            if refusal and refusal.digest == enter.bot.digest:
                del self.untried[name]

    def suppose_uploaded(self, bot: Bot) -> None:
        bot = replace(bot, digest=digest_of(bot, Written(), self._path))
        self.untried[bot.name] = Enter(bot, "upload", self._entries.get(bot.name, Entry()).upload)

    def admit(self, pool: Pool | None) -> None:
        """Gives the start-up check to what is new or changed."""
        untried, self.untried = self.untried, {}
        for found in self._check([replace(one.bot, digest="") for one in untried.values()], pool):
            name = found.bot.name
            if found.refusal:
                self._refuse(found.refusal)
            else:
                self._changes[name] = dataclasses.replace(untried[name], bot=found.bot)
                self.admitted.append(name)

    def check_again(
        self, names: Iterable[str], pool: Pool | None, *, with_uploads: bool
    ) -> list[Excluded]:
        """The same for those that are unchanged. Any that fail are refused, and returned.

        Unless `with_uploads`, an upload is started only if its copy has to be built again.
        """
        bots = {}
        for name in set(names).difference(self._started):
            ready, change = self._intact(name), self._changes.get(name)
            if isinstance(change, Enter):
                bots[name] = change.bot
            elif with_uploads or not ready or self._entries[name].origin != "upload":
                bots[name] = ready or locate(self._versions[name], self._path)
        failed = []
        for found in self._check([bots[name] for name in sorted(bots)], pool):
            name, entry = found.bot.name, self._entries[found.bot.name]
            if found.refusal:
                failed.append(found.refusal)
                self._changes[name] = Refuse(found.refusal, upload=entry.upload)
            elif found.bot.digest != bots[name].digest:  # its copy was lost, or it was just edited
                self._changes[name] = Enter(found.bot, entry.origin or "matched", entry.upload)
        return failed

    def _compare(self, bot: Bot, origin: Origin, retry_slow: bool) -> None:
        entry, was = self._entries.get(bot.name, Entry()), self._versions.get(bot.name)
        # Of another kind or variant, it has no copy yet, though it may keep its number.
        alike = was and (was.bot.kind, variant_of(was.bot)) == (bot.kind, variant_of(bot))
        if was and alike and was.bot.digest == bot.digest:
            old = now = locate(was, self._path)
            if bot.kind != "sample":  # the same files may have been renamed
                now = replace(bot, likeness=old.likeness, reuse=old.reuse, owner=old.owner)
            if entry.refusal or entry.origin not in (origin, None) or now != old:
                self._changes[bot.name] = Enter(now, origin)
        else:
            self._try(Enter(bot, origin), retry_slow)

    def _try(self, enter: Enter, retry_slow: bool) -> None:
        refusal = self._entries.get(enter.bot.name, Entry()).refusal
        if retry_slow or not (refusal and refusal.slow and refusal.digest == enter.bot.digest):
            self.untried[enter.bot.name] = enter

    def _refuse(self, refusal: Excluded) -> None:
        """Only a copy is sure to be the earlier version still."""
        earlier = self._settings.sandbox and self._intact(refusal.bot)
        entry, plays_on = self._entries.get(refusal.bot, Entry()), bool(earlier and earlier.copy)
        if (entry.refusal, entry.latest is not None) != (refusal, plays_on):
            self._changes[refusal.bot] = Refuse(refusal, plays_on, entry.upload)

    def _check(self, bots: list[Bot], pool: Pool | None) -> list[Admission]:
        done = admit(self._context, self._settings, bots, self._written, pool)
        for one in done:
            if not one.refusal:
                self._started.add(one.bot.name)
            if one.written != self._written.get(one.bot.name, Written()):
                self._written[one.bot.name] = self._newly_written[one.bot.name] = one.written
        return done

    def _upload_is_lost(self, name: str) -> bool:
        """That happens only if the organiser has given up a private folder for lost."""
        version = self._versions.get(name)
        missing = version and not os.path.exists(locate(version, self._path).path)
        return bool(missing and not self._intact(name))

    def _intact(self, name: str) -> Bot | None:
        version = self._versions.get(name)
        return intact(version, self._settings, self._path) if version else None

    def _digest_of(self, bot: Bot) -> str:
        return digest_of(bot, self._written.get(bot.name, Written()), self._path)
