"""Every entry as the staff see it: the gradebook's rows, joined with what was handed in."""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from referee.store.inbox import Inbox
from referee.store.inbox.people import RosterRow
from referee.store.inbox.submissions import UploadTally

_GROUPS = {"no upload": "absent", "withdrawn": "out", "disqualified": "out", "rejected": "stuck"}
_CELLS_SHOWN = 3


class StaffEntry(NamedTuple):
    name: str
    status: str  # as in the marks
    rank: int | None
    mean: float | None
    faults: int
    final: bool
    note: str  # why it is out, or why its latest upload was rejected
    people: list[RosterRow]
    tally: UploadTally | None
    extension: datetime | None
    provided: bool  # by the tournament file, and not by an entrant

    @property
    def rejections(self) -> int:
        return self.tally.rejections if self.tally else 0

    @property
    def groups(self) -> list[str]:
        """Those that the list can be narrowed to."""
        groups = [_GROUPS.get(self.status, self.status)]
        if self.status == "playing" and self.tally and self.tally.state == "rejected":
            groups.append("stuck")
        return groups + ["faults"] * bool(self.faults)

    @property
    def who(self) -> str:
        cells = ([cell for cell in one.cells.values() if cell] for one in self.people)
        return "; ".join(" · ".join(some[:_CELLS_SHOWN]) for some in cells)

    @property
    def words(self) -> str:
        """What a search looks in."""
        return " ".join([self.name, *(cell for one in self.people for cell in one.cells.values())])


def staff_entries(inbox: Inbox, marks: list[dict[str, Any]]) -> list[StaffEntry]:
    """In the order of their names."""
    people = defaultdict(list)
    for person in inbox.roster().rows:
        people[person.entry].append(person)
    tallies, statuses, extensions = inbox.upload_tallies(), inbox.statuses(), inbox.extensions()
    invited, entries = {*inbox.names(), *tallies}, []
    for name, mark in {row["entry"]: row for row in marks}.items():
        tally = tallies.get(name)
        note = statuses[name][1] if name in statuses else tally and tally.reason
        entries.append(
            StaffEntry(
                name,
                mark["status"],
                mark["rank"],
                mark["mean"],
                mark["faults"] or 0,
                bool(mark["final"]),
                note or "",
                people[name],
                tally,
                extensions.get(name),
                provided=name not in invited,
            )
        )
    return sorted(entries, key=lambda one: one.name.casefold())
