"""An entry's versions, and which of them each of its uploads became."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from referee.bots.manifest import Bot, Intake, Version
from referee.bots.references import uploaded
from referee.bots.versions.files import TooLarge
from referee.bots.versions.fingerprints import fingerprint
from referee.errors import BadInput, CannotContinue
from referee.league.uploads import checked
from referee.results.past_play import PastPlay
from referee.results.versions import VersionFindings, bare_versions, versions_of
from referee.site.pages.visitors import Visitors
from referee.store.inbox import Inbox, Submission
from referee.store.reader import Results


class ListedUpload(NamedTuple):
    upload: Submission
    version: int | None  # None unless it has played
    playing: bool
    found: VersionFindings | None  # None too for a version that began after a freeze

    @property
    def editable(self) -> bool:
        return self.upload.file.endswith(".py") and self.upload.size > 0


class Versions:
    """Of one snapshot. While the results file is away, it gives what it can without it."""

    def __init__(self, results: Results, visitors: Visitors, past: PastPlay) -> None:
        """`results` must be open."""
        self._results, self._visitors, self._past = results, visitors, past
        self._seated = {one.bot.name: one for one in results.lineup()}
        self._entries = {name: entry for entry, name in results.names.items()}
        self._found: dict[str, list[VersionFindings]] = {}
        self._stored: dict[str, list[Version]] = {}

    def findings(self, name: str) -> list[VersionFindings]:
        """Oldest first."""
        if name not in self._entries:
            return []
        if name not in self._found:
            stints = self._visitors.stints_of(self._entries[name])
            own = self._results, stints, self._visitors.standing_of(name)
            if len(stints) == 1 and name in self._seated:
                return bare_versions(*own)
            try:
                with self._results.reopened():
                    self._found[name] = versions_of(*own, self._past)
            except (BadInput, CannotContinue):
                return bare_versions(*own)
        return self._found[name]

    def listed(self, inbox: Inbox, own: list[Submission], shown: "Versions") -> list[ListedUpload]:
        """One entry's uploads as they are now, with the results in `shown`, which may be frozen."""
        if not own:
            return []
        seated, versions = self._seated.get(own[0].name), self._versions(own[0].name)
        numbers = {one.id: _version_of(inbox, one, versions) for one in own}
        playing = max((n for n in numbers if seated and numbers[n] == seated.number), default=None)
        found = {one.number: one for one in shown.findings(own[0].name)}
        return [
            ListedUpload(one, numbers[one.id], one.id == playing, found.get(numbers[one.id] or 0))
            for one in own
        ]

    def _versions(self, name: str) -> list[Version]:
        if name in self._entries and name not in self._stored:
            with suppress(BadInput, CannotContinue), self._results.reopened():
                self._stored[name] = self._results.versions_of(self._entries[name])
        return self._stored.get(name, [self._seated[name]] if name in self._seated else [])


def _version_of(inbox: Inbox, upload: Submission, versions: list[Version]) -> int | None:
    """A version names only the last upload that had its files, so the others go by contents."""
    if upload.state != "accepted":
        return None
    # By the end of its path, since the project may have moved.
    same = [one for one in versions if one.bot.path.endswith(upload.file)]
    if not same and (record := checked(inbox, upload)):
        same = [one for one in versions if one.source == record.source]
    elif not same and (contents := _fingerprint(inbox.path_of(upload))):
        same = [one for one in versions if one.bot.fingerprint == contents]
    return same[0].number if same else None


@lru_cache(10_000)
def _fingerprint(path: Path) -> str:
    """For an upload that an earlier release accepted. Its file never changes."""
    with suppress(BadInput, OSError, TooLarge):
        if isinstance(bot := uploaded(path, "bot", Intake()), Bot):
            return fingerprint(bot, None)
    return ""
