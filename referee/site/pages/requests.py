"""The pages that the public and entrant routes ask the page process for."""

from datetime import UTC, datetime
from typing import Any, Literal

from referee.results.marks import Marks, read_marks
from referee.site.pages.messages import PageRequest
from referee.site.pages.snapshot import Account, Page, Snapshot
from referee.store.inbox import Submission
from referee.store.reader import open_results


class GetEntryPage(PageRequest[Page | None]):
    name: str
    live: bool = False  # for the staff

    def answer(self, snapshot: Snapshot) -> Page | None:
        return (snapshot.live if self.live else snapshot).entry(self.name)


class GetHandPage(PageRequest[Page | Literal["secret"] | None]):
    id: str
    live: bool = False  # for the staff

    def answer(self, snapshot: Snapshot) -> Page | Literal["secret"] | None:
        return (snapshot.live if self.live else snapshot).hand(self.id)


class GetLiveTable(PageRequest[Page]):
    def answer(self, snapshot: Snapshot) -> Page:
        return snapshot.live.staff_table


class GetMarks(PageRequest[Marks]):
    """From the file as it is now, since a snapshot can be some seconds behind."""

    def answer(self, snapshot: Snapshot) -> Marks:
        with open_results(snapshot.path) as results:
            return read_marks(results)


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


class GetUploadVersions(PageRequest[list[dict[str, Any]]]):
    """What `/api/me` says of the version that each upload became."""

    submissions: list[Submission]

    def answer(self, snapshot: Snapshot) -> list[dict[str, Any]]:
        return [
            {
                "version": one.version,
                "mean": one.found and one.found.mean,
                "low": one.found and one.found.low,
                "high": one.found and one.found.high,
                "file": one.upload.label,
                "at": datetime.fromtimestamp(one.upload.at, UTC).isoformat(timespec="seconds"),
                "editable": one.editable,
                "playing": one.playing,
            }
            for one in snapshot.listed(self.submissions)
        ]
