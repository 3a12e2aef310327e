"""The site's pages for one state of the results. Each is made once, however many ask for it."""

import gzip
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import asdict, replace

from referee.bots.kits import KITS
from referee.bots.manifest import Excluded
from referee.display.narration import plain_exit
from referee.display.pages.paths import PathHider
from referee.display.pages.private import Entrants, Private
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.results.gate import PUBLIC, Gate
from referee.results.marks import Marks, marks_of
from referee.results.past_play import PastPlay
from referee.results.subset import take_out
from referee.site.pages.hand import hand_page
from referee.site.pages.taking_part import TakingPart, taking_part
from referee.site.pages.versions import ListedUpload, Versions
from referee.site.pages.visitors import Visitors
from referee.site.terms import Terms
from referee.store.connection import blaming_the_file
from referee.store.inbox import Inbox, Submission
from referee.store.inbox.freeze import Freeze
from referee.store.reader import open_results

_HANDS_KEPT = 50
_PAGES_KEPT = 200
_UPLOADS_SHOWN = 10
_LATE_FAULTS = 10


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


class Account(NamedTuple):
    """What an entrant's page says of handing in."""

    name: str
    submissions: list[Submission]
    terms: Terms | None  # as they are now
    form_key: str
    url: str
    delayed: list[int]  # the uploads that trouble on the organiser's side holds up
    in_queue: int | None  # its place among the entries that wait for a rank, from 1
    out: tuple[str, str] | None = None  # its status and the reason, if the staff took it out


class Front(NamedTuple):
    """What most readers ask for."""

    table: Page
    table_json: Page
    policy: str  # the Content-Security-Policy of every page
    title: str


class Snapshot:
    """Its methods may read the file, so call them one at a time.

    With a freeze, it shows the results as they stood then, and `live` is set to the present one.
    """

    def __init__(
        self,
        path: Path,
        terms: Terms | None,
        in_play: bool,
        freeze: Freeze | None = None,
        past: PastPlay | None = None,
    ) -> None:
        self.path, self.freeze, self.live = path, freeze, self
        with blaming_the_file(path):
            with open_results(path) as results:
                self.inbox = Inbox(results)
                self.out = {*self.inbox.statuses()}
                self.taking_part = taking_part(self.inbox, terms)
                if freeze:
                    results.cut_at(freeze.cutoff)
                take_out(results, self.out)
                self._summaries = list(results.summaries())
                self._visitors = visitors = Visitors(
                    results, self._summaries, final=not terms, in_play=in_play
                )
                self.plan = results.plan
                self._hide = PathHider(results)
                self._versions = Versions(results, visitors, past or PastPlay())
            visitors.templates.globals["frozen_at"] = freeze and freeze.at
            # The slow part comes once the file is closed, so that a writer can seal it.
            self._results, self._terms, self._templates = results, terms, visitors.templates
            self.front = Front(
                Page.public(visitors.table_page(self.taking_part)),
                Page.public(visitors.table_json()),
                f"{self._templates.globals['policy']}; frame-ancestors 'none'",
                str(self._templates.globals["event"]),
            )
        self._hand_page = lru_cache(_HANDS_KEPT)(self._hand)
        self._entry_page = lru_cache(_PAGES_KEPT)(
            lambda entry: Page.public(
                visitors.entry_page(entry, self._versions.findings(results.names[entry]))
            )
        )
        self._late: dict[int, dict[str, list[Fault]]] = {}
        self._opponents = lru_cache(None)(self._opponents_of)
        self._feedback = lru_cache(_PAGES_KEPT)(self._private)

    @cached_property
    def staff_table(self) -> Page:
        return Page.of(self._visitors.table_page(None))

    @property
    def staff_choices(self) -> tuple[set[str], TakingPart | None]:
        """What it shows of them, apart from a freeze."""
        return self.out, self.taking_part

    def marks(self) -> Marks:
        with self._results.reopened():
            return marks_of(self._results, self._visitors.findings, self.inbox)

    def hand(self, text: str) -> Page | Literal["secret"] | None:
        return self._hand_page(text)

    def entry(self, name: str) -> Page | None:
        entry = self._visitors.entry_named(name)
        return None if entry is None else self._entry_page(entry)

    def own_page(self, account: Account, problem: str = "") -> str:
        private = self._feedback(account.name)
        if private and self.freeze:
            private = replace(private, **self._refusals(account.name))
        return self._templates.get_template("site_frozen.html").render(
            self._visitors.rules | (asdict(private) if private else {}) | self._status(account),
            page="site_own.html",
            has_feedback=private is not None,
            problem=problem,
            fetching={language: kit.fetching for language, kit in KITS.items() if kit.fetching},
        )

    def status(self, account: Account) -> Page:
        """The parts of an entrant's page that change."""
        values = self._visitors.rules | self._status(account)
        values["opponents"] = self._opponents(account.name)
        parts = "site_frozen_notice.html", "site_status.html", "site_frozen_faults.html"
        return Page.of("".join(self._templates.get_template(one).render(values) for one in parts))

    def reasons(self, submissions: list[Submission]) -> list[str | None]:
        return [one.reason and plain_exit(self._hide(one.reason)) for one in submissions]

    def hide_paths(self, text: str) -> str:
        return self._hide(text)

    def listed(self, submissions: list[Submission]) -> list[ListedUpload]:
        """A freeze holds back the results of an entrant's uploads, and not their states."""
        return self.live._versions.listed(self.inbox, submissions, self._versions)

    def _hand(self, text: str) -> Page | Literal["secret"] | None:
        with open_results(self._results.path) as now:
            if self.freeze:
                now.cut_at(self.freeze.cutoff)
            try:
                wanted = now.find_hand(text)
            except BadInput:
                return None
            page = hand_page(now, self._templates, wanted)
        return "secret" if page is None else Page.of(page)

    @cached_property
    def _entrants(self) -> Entrants:
        return Entrants(self._results, self._hide, self._summaries, self._visitors.findings)

    def _private(self, name: str) -> Private | None:
        with self._results.reopened():
            return self._entrants.view(name) if name in self._entrants.names else None

    def _refusals(self, name: str) -> dict[str, list[Excluded]]:
        """They tell of an entrant's own uploads, so a freeze does not hold them back."""
        plan = self.live._results.plan
        return {
            "excluded": [one for one in plan.excluded if one.bot == name],
            "turned_away": [one for one in plan.turned_away if one.bot == name],
        }

    def _late_faults(self, name: str) -> list[Fault]:
        return self.live._faults_after(self.freeze.cutoff.last).get(name, []) if self.freeze else []

    def _faults_after(self, last: int) -> dict[str, list[Fault]]:
        if last not in self._late:
            with self._results.reopened():
                self._late[last] = Gate(self._results, PUBLIC).faults_after(last, _LATE_FAULTS)
        return self._late[last]

    def _opponents_of(self, name: str) -> dict[str, Any] | None:
        standing = self._visitors.standing_of(name)
        return self._visitors.opponents_of(standing) if standing else None

    def _feedback_summary(self, name: str) -> str:
        """It changes when the feedback does, and costs far less to work out."""
        bot = self._visitors.standing_of(name)
        played = bot and (bot.version, bot.hands, bot.mean, bot.faults, self._results.complete)
        refused = self._refusals(name)
        return sha256(ascii((name, played, refused)).encode()).hexdigest()[:16]

    def _status(self, account: Account) -> dict[str, Any]:
        plan, standing = self._results.plan, self._visitors.standing_of(account.name)
        accepted = [one for one in account.submissions if one.state == "accepted"]
        listed = self.listed(account.submissions)
        last_of_version = {one.version: one.upload.id for one in listed if one.version}
        older = listed[-_UPLOADS_SHOWN - 1 :: -1] if len(listed) > _UPLOADS_SHOWN else []
        return {
            "root": "./",
            "account": account._replace(in_queue=None) if self.freeze else account,
            "late_faults": self._late_faults(account.name),
            "name": account.name,
            "terms": account.terms,
            "plan": plan,
            "standing": standing,
            "placing": standing and self._visitors.placing_of(standing),
            "unfinished": not self._results.complete,
            "in_play": self._visitors.in_play,
            "feedback_summary": self._feedback_summary(account.name),
            "dropped": account.name in self.live._results.plan.out or bool(account.out),
            "held_up": any(self._refusals(account.name).values()),
            "uploads": listed[: -_UPLOADS_SHOWN - 1 : -1],
            "older": [one for one in older if one.upload.id in last_of_version.values()],
            "last_of_version": last_of_version,
            "counting": accepted[-1] if accepted else None,
            "seated": next((one for one in listed if one.playing), None),
        }
