"""The site's pages for one state of the results. Each is made once, however many ask for it."""

import gzip
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from jinja2 import Environment
from msgspec.structs import replace

from referee.display import verdicts
from referee.display.narration import played_by
from referee.display.pages.feedback import Entrants, Private
from referee.display.pages.hands import Library, Pick
from referee.display.pages.paths import PathHider
from referee.display.verdicts.entry import of_late
from referee.errors import BadInput, CannotContinue
from referee.results.final import LateResult, late_results
from referee.results.gate import PUBLIC, Gate
from referee.results.hands.faults import FaultTally
from referee.results.marks import Marks, marks_of
from referee.results.past_play import PastPlay
from referee.results.standings import KeptSums
from referee.results.subset import take_out
from referee.schedule.plan import Entry, Status
from referee.site.pages.final import StaffFinal, staff_final
from referee.site.pages.staff import EntryEvidence, StaffEntry, evidence_of, staff_entries
from referee.site.pages.taking_part import TakingPart, taking_part
from referee.site.pages.versions import Versions
from referee.site.pages.visitors import Visitors
from referee.site.trials.challenges import why_closed
from referee.site.trials.opponents import plain_samples
from referee.store.connection import blaming_the_file
from referee.store.moments import Moment
from referee.store.private import PrivateFolder
from referee.store.private.announcements import Announcement
from referee.store.reader import KeptSummaries, Results, open_results
from referee.store.records import HandId

T = TypeVar("T")
_HANDS_KEPT = 50
_PAGES_KEPT = 200
_FAULTS_SHOWN = 10  # of one bot's
_NEAR = 100  # hands on either side of one that are listed


class Page(NamedTuple):
    body: bytes
    tag: str
    gzipped: bytes | None = None

    @classmethod
    def of(cls, text: str) -> "Page":
        body = text.encode(errors="backslashreplace")
        return cls(body, f'"{sha256(body).hexdigest()[:24]}"')

    @classmethod
    def public(cls, text: str) -> "Page":
        """Compressed once for all its readers. A private page's size could give its key away."""
        page = cls.of(text)
        return page._replace(gzipped=gzip.compress(page.body, 6, mtime=0))


class Front(NamedTuple):
    """What most readers ask for."""

    table: Page
    table_json: Page
    policy: str  # the Content-Security-Policy of every page
    title: str
    taking_part: TakingPart | None


class StaffChoices(NamedTuple):
    """What the pages follow at once, even while they are frozen."""

    league: str  # the file may be replaced by another league's
    freeze: int | None
    final_begun: bool  # and not whether it is over, which a freeze keeps secret
    out: dict[str, Status]
    extensions: dict[str, datetime]
    taking_part: TakingPart | None  # None on a site that takes no uploads
    challenges: bool  # whether one can be made now
    announcements: list[Announcement]


def staff_choices(moment: Moment, private: PrivateFolder, takes_uploads: bool) -> StaffChoices:
    invitation = taking_part(moment, private) if takes_uploads else None
    out = {name: entry.status for name, entry in moment.out.items()}
    extensions = {name: one.extension for name, one in moment.entries.items() if one.extension}
    freeze, final_begun = moment.state.freeze, moment.state.final is not None
    challenges, announcements = takes_uploads and not why_closed(moment), []
    with suppress(BadInput, CannotContinue):  # the standings alone need no private folder
        announcements = private.announcements.shown()
    return StaffChoices(
        moment.began, freeze, final_begun, out, extensions, invitation, challenges, announcements
    )


class _Kept(Generic[T]):
    """The values that were made last, for several threads.

    `lru_cache` on a method would refer back to its snapshot, and only a full collection could then
    free that. Such a collection stops every thread.
    """

    def __init__(self, most: int = 1) -> None:
        self._most, self._values, self._changing = most, dict[Hashable, T](), threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        try:
            return self._values[key]
        except KeyError:
            value = make()
        with self._changing:
            self._values[key] = value
            if len(self._values) > self._most:
                del self._values[next(iter(self._values))]
        return value


class Carried:
    """What one snapshot leaves for the next, so that only what has changed is worked out again.

    It holds numbers alone, with nobody's name, and each is checked against the file before it is
    used. Only one snapshot at a time may be made with it.
    """

    def __init__(self) -> None:
        self.summaries, self.sums = KeptSummaries(), KeptSums()


class Snapshot:
    """Threads may share it, provided that those that ask about one entry take turns."""

    def __init__(
        self,
        path: Path,
        private: PrivateFolder,
        takes_uploads: bool,
        *,
        in_play: bool,
        past: PastPlay | None = None,
        carried: Carried | None = None,
        live: "Snapshot | None" = None,
    ) -> None:
        """Given the `live` snapshot of a frozen league, it shows the results at the freeze."""
        self._private, self._live = private, live
        carried = carried or Carried()
        with blaming_the_file(path):
            with open_results(path) as results:
                self.choices: StaffChoices = (
                    live.choices if live else staff_choices(results.moment, private, takes_uploads)
                )
                self.freeze = self.choices.freeze if live else None
                frozen_at = results.time_of(self.freeze) if self.freeze else None
                if self.freeze:
                    results.cut_at(self.freeze)
                    take_out(results, self.choices.out)
                    results.plan = replace(results.plan, final=None)  # a freeze names no winner
                self._summaries = results.summaries_keeping(carried.summaries)
                closed = not (takes_uploads or self.choices.final_begun)
                self.visitors = visitors = Visitors(
                    results, self._summaries, closed=closed, in_play=in_play, kept=carried.sums
                )
                self.hide_paths = PathHider(results)
            # The slow part comes once the file is closed, so that a writer can seal it.
            self.results, self.templates = results, visitors.templates
            self.versions = Versions(results, visitors, past or PastPlay())
            self.templates.globals.update(
                frozen_at=frozen_at,
                final_news=self._final_news(),
                announcements=self.choices.announcements,
                challenges=self.choices.challenges,
            )
            self.front = Front(
                Page.public(visitors.table_page(self.choices.taking_part)),
                Page.public(visitors.table_json()),
                f"{self.templates.globals['policy']}; frame-ancestors 'none'",
                str(self.templates.globals["event"]),
                self.choices.taking_part,
            )
        self._hands = _Kept[Page | Literal["secret"] | None](_HANDS_KEPT)
        self._entries, self._staff_table = _Kept[Page](_PAGES_KEPT), _Kept[Page]()
        self._feedback = _Kept[Private | None](_PAGES_KEPT)
        self._evidence = _Kept[EntryEvidence](_PAGES_KEPT)
        self._staff_entries, self._marks = _Kept[list[StaffEntry]](), _Kept[Marks]()
        self._staff_final = _Kept[StaffFinal]()
        self._plain_samples = _Kept[set[str]]()
        self._faults = _Kept[dict[str, FaultTally]]()
        self._late = _Kept[dict[int, LateResult]]()
        self._entrants = _Kept[Entrants]()
        self._reading_all = threading.Lock()  # so that what all entrants share is made only once

    @property
    def live(self) -> "Snapshot":
        """The league as it is now, whatever the freeze."""
        return self._live or self

    @live.setter
    def live(self, newer: "Snapshot") -> None:
        self._live = newer

    def follows(self, choices: StaffChoices, moment: Moment) -> bool:
        """Whether it shows these choices, and no entry has been renamed since it was made."""
        named = self.live.results.moment.ids
        return self.choices == choices and named.items() <= moment.ids.items()

    def entry(self, name: str) -> Page | None:
        if (entry := self.visitors.entry_named(name)) is None:
            return None

        def read_faults() -> dict[str, FaultTally]:
            with self.results.reopened():
                return Gate(self.results, PUBLIC).faults(_FAULTS_SHOWN)

        def make() -> Page:
            own, bot = self.results.names[entry], self.visitors.findings.standing_of(entry)
            faults = self._faults.get((), read_faults).get(own) if bot and bot.faults else None
            return Page.public(self.visitors.entry_page(entry, self.versions.findings(own), faults))

        return self._entries.get(entry, make)

    def hand(self, text: str) -> Page | Literal["secret"] | None:
        def make() -> Page | Literal["secret"] | None:
            with open_results(self.results.path) as now:
                if self.freeze:
                    now.cut_at(self.freeze)
                try:
                    wanted = now.find_hand(text)
                except BadInput:
                    return None
                return _hand_page(now, self.templates, wanted) or "secret"

        return self._hands.get(text, make)

    def feedback(self, name: str) -> Private | None:
        """For that entrant's eyes alone."""

        def read_league() -> Entrants:
            return Entrants(self.results, self.hide_paths, self._summaries, self.visitors.findings)

        def make() -> Private | None:
            with self.results.reopened():
                with self._reading_all:
                    entrants = self._entrants.get((), read_league)
                return entrants.view(name) if name in entrants.names else None

        return self._feedback.get(name, make)

    def late_news(self, name: str) -> str:
        """For that entrant's eyes alone. It is empty unless they handed in after the final."""

        def read() -> dict[int, LateResult]:
            with self.results.reopened():
                return late_results(self.results, self.visitors.findings)

        now = self.live.results.moment
        if not (late := now.entries.get(name, Entry()).late):
            return ""
        found = None if self.freeze else self._late.get((), read).get(now.ids[name])
        result = found.standing if found else None
        return of_late(late, result, self.results.plan.measure, frozen=bool(self.freeze))

    def plain_samples(self) -> set[str]:
        def read() -> set[str]:
            with self.results.reopened():
                return plain_samples(self.results)

        return self._plain_samples.get((), read)

    def staff_table(self) -> Page:
        return self._staff_table.get((), lambda: Page.of(self.visitors.table_page(None)))

    def staff_entries(self) -> list[StaffEntry]:
        def make() -> list[StaffEntry]:
            with self.results.reopened():
                return staff_entries(self.results, self.visitors.findings, self._private)

        return self._staff_entries.get(self._private.stamp(), make)

    def marks(self) -> Marks:
        def make() -> Marks:
            with self.results.reopened():
                return marks_of(self.results, self.visitors.findings, self._private)

        return self._marks.get(self._private.stamp(), make)

    def staff_evidence(self, name: str) -> EntryEvidence:
        def make() -> EntryEvidence:
            with self.results.reopened():
                return evidence_of(self.results, name)

        return self._evidence.get(name, make)

    def staff_final(self) -> StaffFinal:
        def make() -> StaffFinal:
            with self.results.reopened():
                return staff_final(self.results, self.visitors.findings, self._summaries)

        return self._staff_final.get((), make)

    def _final_news(self) -> str:
        if self.freeze and self.choices.final_begun:
            return "The final has begun, and its result will be shown when the freeze is lifted"
        if self.results.plan.final_state == "none":
            return ""
        return verdicts.of_run(self.visitors.findings).headline


def _hand_page(results: Results, templates: Environment, wanted: HandId) -> Page | None:
    """One hand in the viewer, with the way to those around it. None while its deal is secret."""
    match, gate = results.match(wanted.match), Gate(results, PUBLIC)
    if gate.why_hidden(match):
        return None
    rules = results.settings_of(match.round).rules
    library = Library(results, gate, PathHider(results), rules=rules)
    library.add_examples("", [Pick(wanted, "", "")], float("inf"))
    hands = [(HandId(match.id, *row[:2]), row.scores) for row in gate.hands(match.id)]
    at = [hand for hand, _ in hands].index(wanted)
    near = hands[max(0, at - _NEAR) : at + _NEAR]
    page = templates.get_template("site_hand.html").render(
        root="../",
        hand=wanted,
        round=match.round,
        seated=results.seated(match),
        played_by=played_by(results.seated(match), match.versions),
        library=library,
        rules=rules,
        previous=hands[at - 1][0] if at else None,
        following=hands[at + 1][0] if hands[at + 1 :] else None,
        twins=gate.twins(wanted),
        by_series=[[*some] for _, some in groupby(near, lambda one: one[0].series)],
    )
    return Page.of(page)
