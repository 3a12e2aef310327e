"""What the staff see of the entries. None of it is ever frozen."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any, Literal, NamedTuple

from referee.bots.manifest import Excluded
from referee.display.pages.feedback import MatchLog
from referee.results.findings import Findings
from referee.results.gate import Gate, Viewer
from referee.results.hands.faults import FaultTally, Incident
from referee.results.marks import marks_of
from referee.schedule.plan import Entry
from referee.site.pages.taking_part import has_passed
from referee.site.people.forgetting import forgotten_entries
from referee.site.people.listed import described
from referee.store.private import PrivateFolder
from referee.store.private.people import RosterRow
from referee.store.private.uploads import UploadTally
from referee.store.reader import Results

_GROUPS = {"no upload": "absent", "withdrawn": "out", "disqualified": "out", "rejected": "stuck"}
_FAULTS = 10
_LOGS = 5
_LOG_LETTERS = 10_000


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
    deadline: datetime | None  # everybody's
    provided: bool  # by the tournament file, and not by an entrant
    forgotten: bool

    @property
    def extension_state(self) -> Literal["none", "ended", "idle", "in force"]:
        """An idle one gives it no more time than it would have anyway."""
        if not self.extension:
            return "none"
        if has_passed(self.extension):
            return "ended"
        adds_time = self.deadline and self.deadline < self.extension
        return "in force" if adds_time and "out" not in self.groups else "idle"

    @property
    def holds_up_final(self) -> bool:
        return self.extension_state in ("idle", "in force") and "out" not in self.groups

    @property
    def rejections(self) -> int:
        return self.tally.rejections if self.tally else 0

    @property
    def groups(self) -> list[str]:
        """Those that the list can be narrowed to."""
        groups = [_GROUPS.get(self.status, self.status)]
        if self.status == "playing" and self.tally and self.tally.state == "rejected":
            groups.append("stuck")
        if self.status != "waiting" and self.tally and self.tally.state == "waiting":
            groups.append("waiting")
        return groups + ["faults"] * bool(self.faults)

    @property
    def who(self) -> str:
        return "; ".join(map(described, self.people))

    @property
    def words(self) -> str:
        """What a search looks in."""
        return " ".join([self.name, *(cell for one in self.people for cell in one.cells.values())])


class EntryEvidence(NamedTuple):
    refusals: list[Excluded]
    kinds: Counter[str]  # how many faults of each
    faults: list[Incident]
    logs: list[MatchLog]
    matches_logged: int


def staff_entries(results: Results, findings: Findings, private: PrivateFolder) -> list[StaffEntry]:
    """The gradebook's rows, joined with what was handed in, in the order of their names."""
    marks: list[dict[str, Any]] = marks_of(
        results, findings, private, live=True, baselines=True
    ).rows
    people = defaultdict(list)
    for person in private.people.roster().rows:
        people[person.entry].append(person)
    tallies = private.uploads.upload_tallies()
    reasons = private.actions.reasons() if results.moment.out else {}
    invited, entries = {*private.links.names(), *tallies}, []
    forgotten = forgotten_entries(private, results.moment)
    for name, mark in {row["entry"]: row for row in marks}.items():
        tally, entry = tallies.get(name), results.moment.entries.get(name, Entry())
        out = entry.status != "playing"
        note = reasons.get((name, entry.status)) if out else tally and tally.reason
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
                entry.extension,
                results.moment.state.deadline,
                provided=name not in invited and name not in forgotten,
                forgotten=name in forgotten,
            )
        )
    return sorted(entries, key=lambda one: one.name.casefold())


def evidence_of(results: Results, name: str) -> EntryEvidence:
    plan = results.plan
    refusals = [one for one in (*plan.excluded, *plan.turned_away) if one.bot == name]
    entry = next((entry for entry, own in results.names.items() if own == name), None)
    if entry is None:
        return EntryEvidence(refusals, Counter(), [], [], 0)
    gate = Gate(results, Viewer("organiser", entry, with_logs=True, with_kept_deals=True))
    kinds, faults = gate.faults(_FAULTS).get(name, FaultTally(Counter(), []))
    logged = gate.logged(entry)
    faulty, logs = {one.hand.match for one in faults}, []
    for match in sorted(logged, key=lambda one: (one.id not in faulty, -one.id))[:_LOGS]:
        text = gate.log(entry, match).decode(errors="backslashreplace").rstrip()
        against = [results.names[one] for one in match.entries if one != entry]
        logs.append(MatchLog(match.id, against, text[-_LOG_LETTERS:], len(text) > _LOG_LETTERS))
    return EntryEvidence(refusals, kinds, faults, logs, len(logged))
