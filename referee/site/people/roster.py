"""Turns a roster's rows into people, entries and links, and takes an import back."""

from collections import UserString
from collections.abc import Sequence
from typing import NamedTuple

from referee.bots.references import MAX_BOTS
from referee.display.terminal.grid import as_csv
from referee.display.text import count, plain, spreadsheet
from referee.errors import BadInput
from referee.league.changes import Conflict
from referee.league.update import NamesInUse
from referee.site.people.columns import ChosenColumns, layout_of
from referee.site.people.league import caseless, host
from referee.site.people.listed import by_id, described, people_in
from referee.site.people.placing import with_entries
from referee.site.people.sheet import Sheet, check_size
from referee.site.people.slips import likely_slips, some_of
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action
from referee.store.private.people import LatestImport, Roster, RosterRow
from referee.store.reader import read_present


class Foreseen(NamedTuple):
    """What an import does."""

    roster: Roster  # of the people in its file
    new: int
    new_entries: int
    notices: list[str]
    warnings: list[str]

    @property
    def known(self) -> int:
        return len(self.roster.rows) - self.new

    @property
    def entries(self) -> int:
        return len({one.entry for one in self.roster.rows})

    def __str__(self) -> str:
        said = (
            f"It lists {_people(len(self.roster.rows))} in "
            f"{count(self.entries, 'entry', 'entries')}, by the ids in the column "
            f"{self.roster.id_column!r}. That adds {_people(self.new)} and "
            f"{count(self.new_entries, 'entry', 'entries')}."
        )
        kept = f" Those who were already on the roster ({self.known:,}) keep their links."
        return said + kept if self.known else said


class RosterLinks(NamedTuple):
    roster: Roster
    tokens: dict[str, str]  # by id, for those who have a new one
    notices: Sequence[str] = ()
    warnings: Sequence[str] = ()
    summary: str = ""

    def as_csv(self, site: str) -> str:
        """It is for a mail merge, so it has no row without a link."""
        roster, rows = self.roster, []
        for one in roster.rows:
            if token := self.tokens.get(one.id):
                # `as_csv` would put an apostrophe before an id such as +4420.
                cells = one.cells | {roster.id_column: UserString(one.cells[roster.id_column])}
                link = f"{site}/join/{token}"
                rows.append([*(cells[name] for name in roster.columns), one.entry, token, link])
        headings = [spreadsheet(plain(heading)) for heading in roster.headings()]
        return as_csv([*headings, "entry", "token", "link"], rows)


def foresee_import(
    private: PrivateFolder, sheet: Sheet, chosen: ChosenColumns, league: NamesInUse
) -> Foreseen:
    """It writes nothing, and refuses what the import would refuse."""
    before, invited = private.people.roster(), private.links.names()
    layout = layout_of(sheet, chosen, before)
    people = people_in(sheet, layout, before)
    new = [one.id for one in people if not one.was]
    check_size(len(before.rows) + len(new), len({*before.columns, *sheet.columns}))
    uploaders = _uploaders(private, before, league)
    roster = layout._replace(rows=with_entries(people, before, invited, league, uploaders))
    entries = {one.entry for one in roster.rows}
    if len({*league.present, *invited, *entries}) > MAX_BOTS:
        raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    notices, warnings = [*sheet.notices], likely_slips(sheet, people, roster, before)
    if moves := [f"{one.id} to {one.team or 'play alone'}" for one in people if one.moves]:
        notices.append(f"It changes the team of {_people(len(moves))}: {some_of(moves)}.")
    if leaving := [
        one.id
        for one, now in zip(people, roster.rows, strict=True)
        if one.was and one.was.entry in uploaders and one.was.entry != now.entry
    ]:
        warnings.append(
            "A bot stays with whoever handed it in, so these people leave one behind, with its "
            f"results: {some_of(leaving)}."
        )
    forgotten = private.people.forgotten_among("id", map(caseless, new))
    notices += [
        f"{who} had been forgotten, and this brings them back."
        for who in new
        if caseless(who) in forgotten
    ]
    return Foreseen(roster, len(new), len(entries - {*invited}), notices, warnings)


def import_sheet(
    private: PrivateFolder, sheet: Sheet, chosen: ChosenColumns, league: NamesInUse
) -> RosterLinks:
    """Nothing changes if any row is refused."""
    with private.transaction():
        done = foresee_import(private, sheet, chosen, league)
        host(private)
        new = private.people.import_roster(done.roster)
        return RosterLinks(
            done.roster, private.links.invite_people(new), done.notices, done.warnings, str(done)
        )


def undo_import(private: PrivateFolder, by: str, number: str | None = None) -> LatestImport:
    """Takes back the latest import. Given its `number`, it takes back no other."""
    if not private.people.latest_import():  # before a transaction could make the private folder
        raise Conflict("There is no import to undo.")
    with private.transaction():
        latest = private.people.latest_import()
        if not latest or number not in (None, str(latest.number)):
            raise Conflict("That import is no longer the latest. Look at the roster again.")
        if obstacle := obstacle_to_undoing(private, latest, private.people.roster()):
            raise Conflict(obstacle)
        private.people.undo_import(latest)
        private.actions.record(by, Action("roster undone", None, {"people": len(latest.added)}))
    private.trials.remove_strays()
    return latest


def obstacle_to_undoing(private: PrivateFolder, latest: LatestImport, roster: Roster) -> str:
    """It is empty if the import can be undone."""
    uploads = private.uploads.upload_tallies()
    if handed_in := [name for name in latest.entries if name in uploads]:
        return (
            f"The import cannot be undone, since a bot was handed in for {some_of(handed_in)}. "
            "You can still rename an entry, or put the teams right by importing again or by "
            "moving one person."
        )
    # An entry that the import emptied may since have been forgotten, or lost its name.
    now = {one.entry for one in roster.rows}
    gone = {*private.links.names(), *read_present(private.results).out} - now
    if lost := [name for name in latest.earlier_entries if name in gone]:
        return (
            f"The import cannot be undone, since it moved people out of {some_of(lost)}, "
            "which is now withdrawn or somebody else's."
        )
    return ""


def undoing(latest: LatestImport, roster: Roster) -> str:
    """What an undo does, in words that fit both before and after it. `roster` is from before."""
    parts = []
    if latest.added or latest.entries:
        rows = {one.id: one for one in roster.rows}
        added = [plain(described(rows[one])) if one in rows else one for one in latest.added]
        who = f" ({some_of(added)})" if added else ""
        parts.append(
            f"That removes {_people(len(latest.added))}{who} and "
            f"{count(len(latest.entries), 'entry', 'entries')}, with their links and trials."
        )
    if latest.changed:
        parts.append(f"It restores the earlier team and details of {_people(latest.changed)}.")
    return " ".join(parts) or "That changes nobody."


def find_person(roster: Roster, given: str) -> RosterRow | None:
    return by_id(roster).get(caseless(given))


def require_people(roster: Roster, given: Sequence[str]) -> list[RosterRow]:
    known = by_id(roster)
    for person in given:
        if caseless(person) not in known:
            raise BadInput(f"nobody on the roster has the id {person!r}")
    return [*{known[key].id: known[key] for key in map(caseless, given)}.values()]


def relink(private: PrivateFolder, given: Sequence[str]) -> RosterLinks:
    people = require_people(roster := private.people.roster(), given)
    tokens = private.links.invite_people(one.id for one in people)
    return RosterLinks(roster._replace(rows=people), tokens)


def ids_in(sheet: Sheet, chosen: ChosenColumns, was: Roster) -> list[str]:
    return [one.id for one in people_in(sheet, layout_of(sheet, chosen, was), was)]


def _uploaders(private: PrivateFolder, roster: Roster, league: NamesInUse) -> dict[str, set[str]]:
    """A bot that came from the organiser's files counts as everybody's in its entry."""
    found = private.uploads.uploaders()
    provided = {*league.present} - {*found}
    for one in roster.rows:
        if one.entry in provided:
            found.setdefault(one.entry, set()).add(one.id)
    return found


def _people(number: int) -> str:
    return count(number, "person", "people")
