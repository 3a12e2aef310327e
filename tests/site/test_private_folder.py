"""What joins the private folder to the results, tested with no server."""

import io
import shlex
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.errors import BadInput
from referee.league.apply import apply
from referee.league.changes import Conflict, Enter
from referee.results.marks import read_marks
from referee.site import people, staff_changes
from referee.site.people.columns import ChosenColumns
from referee.site.people.forgetting import forget
from referee.site.people.league import stored_names
from referee.site.people.roster import import_sheet
from referee.site.people.sheet import read_sheet
from referee.site.staff_changes import EntryChange, LeagueChange, history
from referee.store.private import PrivateFolder
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from tests.served import bot, open_league, private_of

EARLY, DEADLINE, LATE = (f"2099-0{month}-01T12:00Z" for month in (1, 2, 3))
OUT = EntryChange(status="disqualified", reason="Copied")


@pytest.fixture
def private(played, referee):
    private = PrivateFolder(Path(shutil.copy(played, referee.folder)))
    roster, chosen = read_sheet(b"id,nick\n1,ann\n2,mary ann\n"), ChosenColumns(name="nick")
    import_sheet(private, roster, chosen, stored_names(private.results))
    return private


def lines(private):
    return [one.what for one in history(private)]


def upload(private, name):
    return private.uploads.add(name, "bot.py", io.BytesIO(b"pass"))


@pytest.mark.parametrize(
    ("deadline", "extension", "own"),
    [(DEADLINE, EARLY, DEADLINE), (DEADLINE, LATE, LATE), (None, EARLY, None)],
)
def test_an_extension_never_shortens_a_deadline(private, staff, deadline, extension, own):
    assert "no effect" in staff.to_entry("ann", EntryChange(until=extension))
    staff.to_league(LeagueChange(until=deadline))
    assert read_present(private.results).deadline_of("ann") == (own and datetime.fromisoformat(own))


def test_an_action_and_its_line_exist_together_or_not_at_all(private, staff, monkeypatch):
    staff.to_league(LeagueChange(final=1))
    staff.to_league(LeagueChange(final=1))
    with pytest.raises(Conflict, match="stay closed"):
        staff.to_league(LeagueChange(frozen=True, until=LATE))
    with monkeypatch.context() as patch:
        patch.setattr(staff_changes, "apply", lambda *changes, mark: None)  # as a kill would
        staff.to_entry("ann", OUT)
    now = read_present(private.results)
    assert (now.state.freeze, now.out, private.actions.reasons()) == (None, {}, {})
    staff.to_entry("dump", OUT)
    assert lines(private) == ["Started the final, to settle 1 place", "Disqualified dump: Copied"]


def test_a_freeze_hides_the_final_that_comes_with_it(private, staff):
    staff.to_league(LeagueChange(frozen=True, final=1))
    with open_results(private.results) as results:
        results.cut_at(results.moment.state.freeze)
        assert (results.plan.round, results.complete) == (1, True)


def test_the_staff_and_the_command_line_undo_each_other(private, staff, referee):
    referee("update", "r.db", "--drop", "dump")
    staff.to_entry("dump", EntryChange(status="playing"))
    assert read_present(private.results).entries["dump"].plays
    staff.to_entry("dump", EntryChange(status="withdrawn", reason="Left"))
    referee("update", "r.db", "--add", "sample:dump")
    assert read_present(private.results).entries["dump"].plays


def test_forgetting_takes_one_entry_and_leaves_its_lines(private, staff):
    for name in ("mary ann", "ann"):
        staff.to_entry(name, OUT)
        number = upload(private, name)
        private.trials.add_trial(name, "bot.py", io.BytesIO(b"pass"), "mine")
    name = forget(private, "1", by="tess").entry
    assert lines(private) == [
        "Disqualified mary ann: Copied",
        f"Disqualified {name}",
        f"Forgot a person in {name}",
    ]
    kept = [*private.uploads.waiting(), *private.trials.waiting_trials()]
    assert [one.name for one in kept] == private.links.names() * 2 == ["mary ann"] * 2
    assert (len([*private.folder.rglob("bot.py")]), private.erasures.pending()) == (2, [])
    assert upload(private, "mary ann") > number


def test_one_update_renames_an_entry_throughout(private, staff):
    staff.to_entry("ann", OUT)
    upload(private, "ann")
    [token] = private.links.invite(["ann"]).values()
    private.rename("ann", "bea")
    private.renamed("ann")
    with closing(sqlite3.connect(private.file)) as database:
        assert "'ann'" not in "".join(database.iterdump())
    assert private.links.holder_of(token).name == "bea"


@pytest.mark.slow
def test_a_missing_folder_stops_only_the_commands_that_need_it(referee):
    open_league(referee, "ann")
    private = private_of(referee)
    shutil.rmtree(private.folder.parent)
    for words in ("marks", "invite bob", "backup b.tar.gz", "serve --submissions --port=0"):
        command, *rest = words.split()
        assert "Put that folder back" in referee(command, "r.db", *rest, status=2).stderr
    for command in ("table", "verify"):
        referee(command, "r.db")
    assert not private.folder.parent.exists()


def test_a_league_goes_on_as_it_says_after_its_folder_is_lost(private):
    with open_results(private.results) as results:
        ann = replace(results.lineup()[0].bot, name="ann")
    with open_writer(private.results) as output:
        apply(output, Enter(ann, "upload", 57))
    shutil.rmtree(private.folder.parent)
    with pytest.raises(BadInput) as refused, open_results(private.results) as results:
        read_marks(results)
    Path(shlex.split(str(refused.value).split("`")[1])[-1]).mkdir(parents=True)
    assert people.invite(private.results, ["ann"], None).tokens
    assert upload(private, "ann") > 57  # or the league would take it for an earlier one


def test_a_new_league_inherits_nobody_from_one_of_the_same_name(private):
    with closing(sqlite3.connect(private.results)) as database, database:
        database.execute("UPDATE rounds SET started = '2099-01-01T00:00:00+00:00'")
    assert private.links.names()
    assert not PrivateFolder(private.results).links.names()


def test_a_bot_in_force_keeps_its_name_after_it_has_left_the_file(referee):
    referee.write("solution.py", bot())
    bots = 'series = 1\nbots = ["sample:dump", "sample:keeper", "solution.py"]'
    referee("run", referee.write("t.toml", bots), "--out=r.db")
    referee.write("t.toml", bots.replace(', "solution.py"', ""))
    with pytest.raises(BadInput, match="names outright"):
        people.invite(referee.folder / "r.db", ["Solution"], None)
