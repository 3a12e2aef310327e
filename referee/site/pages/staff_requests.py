"""What the staff's pages ask the page process for. None of it is ever frozen."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from referee.bots.manifest import Excluded
from referee.display.pages.private import MatchLog
from referee.results.gate import Gate, Viewer
from referee.results.hands.faults import FaultTally, Incident
from referee.site.pages.messages import PageRequest
from referee.site.pages.snapshot import Snapshot
from referee.site.pages.staff_entries import StaffEntry, staff_entries
from referee.store.reader import Results, open_results

_FAULTS = 10
_LOGS = 5
_LOG_LETTERS = 10_000


class EntryEvidence(NamedTuple):
    refusals: list[Excluded]
    kinds: dict[str, int]  # how many faults of each
    faults: list[Incident]
    logs: list[MatchLog]
    matches_logged: int


# An open page asks every few seconds, so each answer lasts as long as its snapshot.
_entries = WeakKeyDictionary[Snapshot, tuple[int, list[StaffEntry]]]()
_evidence = WeakKeyDictionary[Snapshot, dict[str, EntryEvidence]]()


class GetStaffEntries(PageRequest[list[StaffEntry]]):
    def answer(self, snapshot: Snapshot) -> list[StaffEntry]:
        live, changed = snapshot.live, 0
        with suppress(FileNotFoundError):
            changed = (live.inbox.folder / "inbox.db").stat().st_mtime_ns
        if live not in _entries or _entries[live][0] != changed:
            _entries[live] = changed, staff_entries(live.inbox, live.marks().rows)
        return _entries[live][1]


class GetEntryEvidence(PageRequest[EntryEvidence]):
    name: str

    def answer(self, snapshot: Snapshot) -> EntryEvidence:
        known = _evidence.setdefault(snapshot.live, {})
        if self.name not in known:
            with open_results(snapshot.path) as results:
                known[self.name] = _evidence_of(results, self.name)
        return known[self.name]


def _evidence_of(results: Results, name: str) -> EntryEvidence:
    plan = results.plan
    refusals = [one for one in (*plan.excluded, *plan.turned_away) if one.bot == name]
    entry = next((entry for entry, own in results.names.items() if own == name), None)
    if entry is None:
        return EntryEvidence(refusals, {}, [], [], 0)
    gate = Gate(results, Viewer("organiser", entry, with_logs=True))
    kinds, faults = gate.faults(_FAULTS).get(name, FaultTally(Counter(), []))
    logged = gate.logged(entry)
    faulty, logs = {one.hand.match for one in faults}, []
    for match in sorted(logged, key=lambda one: (one.id not in faulty, -one.id))[:_LOGS]:
        text = gate.log(entry, match).decode(errors="backslashreplace").rstrip()
        against = [results.names[one] for one in match.entries if one != entry]
        logs.append(MatchLog(match.id, against, text[-_LOG_LETTERS:], len(text) > _LOG_LETTERS))
    return EntryEvidence(refusals, kinds, faults, logs, len(logged))
