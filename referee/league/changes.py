"""Every kind of change that a league can take. `apply.py` explains what becomes of one.

A change only says how the league should now stand, by editing a `Wanted`. It never names a table
or a match to retire, because `apply` works those out. To refuse, it raises `Conflict`.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from msgspec.structs import replace

from referee.bots.manifest import Bot, Excluded, Version
from referee.bots.versions import Written
from referee.errors import BadInput
from referee.schedule.final_field import most_hands_of_final, tables_due
from referee.schedule.plan import (
    SETTLING_HANDS,
    Entry,
    Final,
    Late,
    Origin,
    Settling,
    State,
    Status,
)
from referee.schedule.settings import Settings
from referee.schedule.tables import Company
from referee.store.moments import Moment


class Conflict(BadInput):
    """The change makes sense, but not as the league stands now."""


@dataclass
class Wanted:
    """How the league is to stand. It starts as the league stands now."""

    settings: Settings
    state: State
    entries: dict[str, Entry]
    now: datetime
    event: int  # the number that this change will have
    versions_of: Callable[[str], list[Version]]
    before_fresh_start: Callable[[], Moment] | None  # None in a new file
    bots: dict[str, Bot] = field(default_factory=dict)  # to store as their entries' versions
    written: dict[str, Written] = field(default_factory=dict)
    erased: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # each new name, by the old one
    fresh: bool = False
    settling_asked: bool = False
    more: "PlayMore | None" = None

    def entry(self, name: str) -> Entry:
        return self.entries.get(name, Entry())

    def set_entry(self, name: str, **fields: Any) -> None:
        self.entries[name] = replace(self.entry(name), **fields)

    def set_state(self, **fields: Any) -> None:
        self.state = replace(self.state, **fields)

    @property
    def playing(self) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.plays]

    def before_final(self) -> Moment:
        """How the league stood as its final began."""
        assert self.before_fresh_start
        return self.before_fresh_start()

    @property
    def in_final(self) -> bool:
        return bool(self.state.final and not self.state.final.played)


class Change(Protocol):
    def make(self, wanted: Wanted) -> None: ...


@dataclass(frozen=True)
class Enter:
    """An entry plays this bot from now on. It has passed the start-up check."""

    bot: Bot
    origin: Origin = "named"
    upload: int | None = None
    changed: bool = False  # its files changed while a run was unfinished

    def make(self, wanted: Wanted) -> None:
        name = self.bot.name
        was = wanted.entry(name)
        if was.origin == "upload" and self.origin == "matched":
            return  # an entrant's upload replaces the files that a pattern found
        if {was.origin, self.origin} == {"upload", "named"}:
            raise Conflict(f"{name} cannot be both an entrant and one of the organiser's bots")
        if (self.upload or 0) < (was.upload or 0):
            return  # a later upload was quicker through its check
        own = wanted.versions_of(name)
        same = [one.number for one in own if one.bot.digest == self.bot.digest]
        number = same[0] if same else len(own) + 1
        wanted.bots[name] = self.bot
        version, late = self._placed(wanted, number)
        wanted.set_entry(
            name,
            version=version,
            late=late,
            origin=self.origin,
            upload=self.upload,
            refusal=None,
            changed=self.changed or (was.changed and number == was.version),
        )

    def _placed(self, wanted: Wanted, number: int) -> tuple[int | None, Late | None]:
        """The entry's version in the standings, and its late one."""
        was = wanted.entry(self.bot.name)
        if number == was.latest:
            return was.version, was.late
        if not wanted.state.final or number == was.version:
            return number, None
        finalist = wanted.before_final().entries.get(self.bot.name, Entry())
        if not was.version and number == finalist.latest:  # it had lost its files
            return number, None
        if self.origin == "upload" or was.extension:
            return was.version, Late(number)
        if not wanted.in_final:
            EndFinal().make(wanted)
        return number, None


@dataclass(frozen=True)
class Refuse:
    """An entry's files have failed the start-up check."""

    refusal: Excluded
    plays_on: bool = False  # in its earlier version, of which there is a copy
    upload: int | None = None  # the one that was checked, since another may have come meanwhile

    def make(self, wanted: Wanted) -> None:
        name = self.refusal.bot
        if (was := wanted.entry(name)).upload != self.upload:
            return
        wanted.set_entry(name, refusal=self.refusal)
        if self.plays_on:
            return
        refused = [
            v.number for v in wanted.versions_of(name) if v.bot.digest == self.refusal.digest
        ]
        if was.late and was.version not in refused:
            wanted.set_entry(name, late=None)
        else:
            wanted.set_entry(name, version=None)


@dataclass(frozen=True)
class Remove:
    """This entry's files are gone. It plays again if they come back."""

    name: str
    upload: int | None = None  # as for `Refuse`

    def make(self, wanted: Wanted) -> None:
        if self.name in wanted.entries and wanted.entry(self.name).upload == self.upload:
            gone = dict.fromkeys(["version", "late", "origin", "upload", "refusal"])
            wanted.set_entry(self.name, **gone)


@dataclass(frozen=True)
class SetStatus:
    name: str
    status: Status

    def make(self, wanted: Wanted) -> None:
        wanted.set_entry(self.name, status=self.status)


@dataclass(frozen=True)
class Forget:
    """Withdraws an entry, and erases what its author wrote. Then call `Writer.compact`."""

    name: str

    def make(self, wanted: Wanted) -> None:
        wanted.entries[self.name] = Entry(status="withdrawn")
        wanted.erased.append(self.name)


@dataclass(frozen=True)
class Rename:
    """An entry has this name from now on, and in the past too. Apply it alone.

    Doing it again changes nothing. `site/people/renaming.py` keeps the private folder in step.
    """

    old: str
    new: str

    def make(self, wanted: Wanted) -> None:
        if self.old not in wanted.entries:
            return
        if self.new in wanted.entries:
            raise Conflict(f"The name {self.new} is taken.")
        if wanted.entry(self.old).origin in ("named", "matched"):
            raise Conflict(f"{self.old} has its name from the organiser's files. Change it there.")
        wanted.entries[self.new] = wanted.entries.pop(self.old)
        wanted.renamed[self.old] = self.new


@dataclass(frozen=True)
class NoteWritten:
    """What some entries' builds and play have written to their folders."""

    written: Mapping[str, Written]

    def make(self, wanted: Wanted) -> None:
        wanted.written |= self.written


@dataclass(frozen=True)
class PutSettings:
    settings: Settings

    def make(self, wanted: Wanted) -> None:
        if wanted.in_final and self.settings != wanted.settings:
            raise Conflict("The final is under way. Wait until it has been played.")
        uploads = any(one.origin == "upload" for one in wanted.entries.values())
        if uploads and not self.settings.sandbox:
            raise Conflict("a league that has entrants' uploads must stay sandboxed")
        if self.settings.conditions != wanted.settings.conditions:
            StartAfresh().make(wanted)
        elif wanted.state.final and self._asks_for_more(wanted):
            EndFinal().make(wanted)
        wanted.settings = self.settings

    def _asks_for_more(self, wanted: Wanted) -> bool:
        was, now, playing = wanted.settings, self.settings, len(wanted.playing)
        return now.series > was.series or tables_due(now, playing) > tables_due(was, playing)


@dataclass(frozen=True)
class SetUnchecked:
    """Says which bots a site's runner has still to give the start-up check."""

    which: Literal["", "organiser's", "all"]

    def make(self, wanted: Wanted) -> None:
        if not (self.which and wanted.state.unchecked == "all"):
            wanted.set_state(unchecked=self.which)


@dataclass(frozen=True)
class StartAfresh:
    """Everybody plays again on new deals, and no earlier hand counts."""

    def make(self, wanted: Wanted) -> None:
        wanted.fresh = True
        EndFinal().make(wanted)


@dataclass(frozen=True)
class Settle:
    places: int
    margin: float | None = None
    max_hands: int | None = None

    def make(self, wanted: Wanted) -> None:
        if wanted.settings.design.keeps_deals:
            raise BadInput(
                "--settle cannot give some candidates more of the common deals: use --series"
            )
        margin = wanted.settings.measure.margin if self.margin is None else self.margin
        was = None if wanted.fresh else wanted.state.settling
        # Asking again is one more look at the same play, so it is remembered who has played on.
        began = was.began_with if was else {}
        asked = Settling(self.places, margin, self.max_hands or SETTLING_HANDS, began_with=began)
        # Asking again after an interruption goes on with the same budget.
        if not (was and wanted.state.deciding and was.wish == asked.wish):
            wanted.set_state(settling=asked, deciding=True)
        wanted.settling_asked = True


@dataclass(frozen=True)
class PlayMore:
    """The results as they stood at an event call for more play."""

    after: int  # that event. If there has been another since, they must be looked at again
    tables: list[Company] = field(default_factory=list)
    series: Mapping[int, int] = field(default_factory=dict)  # by table
    began_with: Mapping[int, int] = field(default_factory=dict)  # as in `Settling`

    def make(self, wanted: Wanted) -> None:
        if wanted.event == self.after + 1 and wanted.state.deciding:
            wanted.more = self


@dataclass(frozen=True)
class Conclude:
    """The results as they stood at an event are the answer, so nothing more is played."""

    after: int

    def make(self, wanted: Wanted) -> None:
        if wanted.event == self.after + 1:
            final = wanted.state.final
            wanted.set_state(deciding=False, final=final and replace(final, played=True))


@dataclass(frozen=True)
class Host:
    """The private folder is about to hold people, links or uploads, which must not go missing."""

    def make(self, wanted: Wanted) -> None:
        wanted.set_state(hosted=True)


@dataclass(frozen=True)
class SetDeadline:
    until: datetime | None

    def make(self, wanted: Wanted) -> None:
        if self.until is None or self.until > wanted.now:
            _require_no_final_under_way(wanted)
            EndFinal().make(wanted)
        wanted.set_state(deadline=self.until)


@dataclass(frozen=True)
class Extend:
    name: str
    until: datetime | None

    def make(self, wanted: Wanted) -> None:
        if self.until and self.until > wanted.now:
            _require_no_final_under_way(wanted)
        wanted.set_entry(self.name, extension=self.until)


@dataclass(frozen=True)
class SetFrozen:
    frozen: bool

    def make(self, wanted: Wanted) -> None:
        # A second freeze keeps the first one's moment, so that a repeated click shows nothing.
        wanted.set_state(freeze=(wanted.state.freeze or wanted.event) if self.frozen else None)


@dataclass(frozen=True)
class StartFinal:
    places: int  # that have a prize. With none there are marks, and no play-off

    def make(self, wanted: Wanted) -> None:
        state = wanted.state
        if state.final and wanted.in_final:
            if state.final.places != self.places:
                raise Conflict("A final is already under way.")
            return
        if state.deadline and state.deadline > wanted.now:
            raise Conflict("The final must wait for the deadline.")
        for name, entry in wanted.entries.items():
            if entry.status == "playing" and entry.extension and entry.extension > wanted.now:
                raise Conflict(f"{name} has an extension that has not ended.")
        StartAfresh().make(wanted)
        if (playing := len(wanted.playing)) < (size := wanted.settings.rules.players):
            raise Conflict(
                f"Too few bots for a final: a table needs {size}, and {playing} can play."
            )
        Settle(self.places).make(wanted)
        most = most_hands_of_final(wanted.settings, wanted.playing, self.places)
        deadline = state.deadline or wanted.now.astimezone()  # it is shown at its own offset
        wanted.set_state(final=Final(self.places, most_hands=most), deadline=deadline)


@dataclass(frozen=True)
class StopFinal:
    """The league stands as it did before the final began, even if that was after another."""

    def make(self, wanted: Wanted) -> None:
        if not wanted.in_final:
            raise Conflict("No final is under way.")
        before, now = wanted.before_final(), wanted.state
        EndFinal().make(wanted)
        # A freeze that came during the final would go on showing its hands.
        freeze = now.freeze and min(now.freeze, before.event + 1)
        kept = {"unchecked": now.unchecked, "hosted": now.hosted}
        wanted.state = replace(before.state, freeze=freeze, **kept)
        if not wanted.state.final:
            return
        for name, entry in wanted.entries.items():
            was = before.entries.get(name, Entry())
            if not entry.version or entry.version == was.version:
                continue
            if entry.version == was.latest:
                wanted.set_entry(name, version=was.version, late=was.late)
            elif entry.origin == "upload":
                wanted.set_entry(name, version=was.version, late=Late(entry.version))
            else:  # one of the organiser's bots has changed, which that final never met
                EndFinal().make(wanted)
                return


@dataclass(frozen=True)
class EndFinal:
    """The final's hands go on counting as a league's do, and late versions join the standings."""

    def make(self, wanted: Wanted) -> None:
        wanted.set_state(final=None)
        for name, entry in wanted.entries.items():
            if entry.late:
                wanted.set_entry(name, version=entry.latest, late=None)


@dataclass(frozen=True)
class SeatLate:
    """Each late version that is its entry's last plays the final's field."""

    unchecked: Collection[str] = ()  # the entries that have an upload waiting for its check

    def due(self, state: State, entries: Mapping[str, Entry], now: datetime) -> dict[str, Late]:
        if not (state.final and state.final.played):
            return {}
        return {
            name: entry.late
            for name, entry in entries.items()
            if entry.late and not entry.late.seated and name not in self.unchecked
            if (state.deadline_of(entry) or now) <= now
        }

    def make(self, wanted: Wanted) -> None:
        for name, late in self.due(wanted.state, wanted.entries, wanted.now).items():
            wanted.set_entry(name, late=replace(late, seated=True))


def _require_no_final_under_way(wanted: Wanted) -> None:
    if wanted.in_final:
        raise Conflict("Uploads stay closed until the final has been played.")
