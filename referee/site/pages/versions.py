"""An entry's versions, and which of them each of its uploads became."""

from contextlib import suppress
from typing import NamedTuple

from referee.bots.languages import language_of, languages_of
from referee.errors import BadInput, CannotContinue
from referee.results.past_play import PastPlay
from referee.results.versions import VersionFindings, bare_versions, versions_of
from referee.schedule.plan import Entry
from referee.site.pages.taking_part import has_passed
from referee.site.pages.visitors import Visitors
from referee.store.private import Upload
from referee.store.reader import Results


class ListedUpload(NamedTuple):
    upload: Upload
    version: int | None  # None unless it has played
    playing: bool
    found: VersionFindings | None  # None too for a version that began after a freeze
    editable: bool
    warning: str | None  # of the faults in the test hands of one that was accepted


class Versions:
    """Of one snapshot. While the results file is away, it gives what it can without it."""

    def __init__(self, results: Results, visitors: Visitors, past: PastPlay) -> None:
        self._results, self._visitors, self._past = results, visitors, past
        self._entries = {name: entry for entry, name in results.names.items()}
        self._found: dict[str, list[VersionFindings]] = {}
        self._numbers: dict[str, dict[str, int]] = {}

    def findings(self, name: str) -> list[VersionFindings]:
        """Oldest first."""
        if name not in self._entries:
            return []
        if name not in self._found:
            stints = self._visitors.stints_of(self._entries[name])
            own = self._results, stints, self._visitors.standing_of(name)
            if len(stints) == 1 and self._entries[name] in self._results.plan.lineup:
                return bare_versions(*own)
            try:
                with self._results.reopened():
                    self._found[name] = versions_of(*own, self._past)
            except (BadInput, CannotContinue):
                return bare_versions(*own)
        return self._found[name]

    def listed(self, own: list[Upload], shown: "Versions") -> list[ListedUpload]:
        """One entry's uploads as they are now, with the results in `shown`, which may be frozen."""
        if not own:
            return []
        name = own[0].name
        entry, numbers = self._results.moment.entries.get(name, Entry()), self._by_digest(name)
        found, listed = {one.number: one for one in shown.findings(name)}, []
        languages = languages_of(self._results.plan.settings)
        for one in own:
            latest = one.state == "accepted" and one.id == entry.upload
            number = entry.latest if latest and entry.latest else numbers.get(one.digest)
            plays = latest and entry.status == "playing" and bool(entry.latest)
            editable = one.size > 0 and language_of(one.file, languages) is not None
            warning = self._warning(one, own)
            listed.append(
                ListedUpload(one, number, plays, found.get(number or 0), editable, warning)
            )
        return listed

    def _warning(self, upload: Upload, own: list[Upload]) -> str | None:
        if upload.state != "accepted" or not upload.reason:
            return None
        said, moment = f"It was accepted, but {upload.reason.rstrip('.')}.", self._results.moment
        *earlier, counting = (one for one in own if one.state == "accepted")
        if (
            upload.id == counting.id
            and any(one.size and one.digest != upload.digest for one in earlier)
            and not (upload.name in moment.out or has_passed(moment.deadline_of(upload.name)))
        ):
            said += " It replaces your earlier bot, which Restore brings back."
        return said

    def _by_digest(self, name: str) -> dict[str, int]:
        """The numbers of an entry's versions."""
        if name in self._entries and name not in self._numbers:
            with suppress(BadInput, CannotContinue), self._results.reopened():
                versions = self._results.versions_of(self._entries[name])
                self._numbers[name] = {one.bot.digest: one.number for one in versions}
        return self._numbers.get(name, {})
