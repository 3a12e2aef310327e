"""The pages that the public and entrant routes ask the page process for."""

from typing import Literal

from referee.site.pages.messages import PageRequest
from referee.site.pages.snapshot import Account, Page, Snapshot
from referee.store.inbox import Submission


class GetEntryPage(PageRequest[Page | None]):
    name: str

    def answer(self, snapshot: Snapshot) -> Page | None:
        return snapshot.entry(self.name)


class GetHandPage(PageRequest[Page | Literal["secret"] | None]):
    id: str

    def answer(self, snapshot: Snapshot) -> Page | Literal["secret"] | None:
        return snapshot.hand(self.id)


class GetOwnPage(PageRequest[Page]):
    account: Account
    problem: str  # with the upload that was just sent

    def answer(self, snapshot: Snapshot) -> Page:
        return Page.of(snapshot.own_page(self.account, self.problem))


class GetOwnStatus(PageRequest[Page]):
    account: Account

    def answer(self, snapshot: Snapshot) -> Page:
        return snapshot.status(self.account)


class GetReasons(PageRequest[list[str | None]]):
    """Why each upload was rejected, without the organiser's paths."""

    submissions: list[Submission]

    def answer(self, snapshot: Snapshot) -> list[str | None]:
        return snapshot.reasons(self.submissions)
