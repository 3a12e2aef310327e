"""Forgetting leaves nothing in any file of the contest, and renaming reaches all of them."""

import io
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from referee.bots import copies
from referee.errors import BadInput, CannotContinue
from referee.league.admission import intact
from referee.league.changes import Conflict
from referee.league.context import Context, Unwatched
from referee.league.upload_check import Outdated, check_upload, checking_lock
from referee.site.people import forgetting, renaming
from referee.site.people.columns import ChosenColumns
from referee.site.people.forgetting import finish_erasing, forget
from referee.site.people.league import is_pseudonym, stored_names
from referee.site.people.links import open_sign_up, sign_up
from referee.site.people.mentions import reasons_naming, with_new_name
from referee.site.people.renaming import begin_renaming, finish_renaming
from referee.site.people.roster import import_sheet
from referee.site.people.sheet import read_sheet
from referee.site.staff_changes import EntryChange, StaffChanges, history
from referee.store import writer
from referee.store.private import PrivateFolder
from referee.store.private.actions import Actions
from referee.store.private.database import EntryGone
from referee.store.private.people import RosterRow
from referee.store.reader import open_results, read_present
from tests.served import LEAGUE, bearer, bot, in_league, invite, open_league, private_of, served
from tests.store.test_formats import migrate, unpacked
from tests.support import require_programs, wait_until

MARKER = "zqx"  # no digest holds these letters
ROSTER = "id,name,nick\nzqx@example.org,Ann Zqxson,zqxbot\n2,Bob Jones,bob\n"
KILLED_BACKUP = """
import os, signal, sys
from pathlib import Path
from referee.tools import backup
os.rename = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
backup.back_up(Path("r.db"), Path(sys.argv[1]))
"""


def traces(folder, pattern=MARKER):
    """The files that hold it: in their names, their bytes, or their logs once unpacked."""
    found = []
    for path in folder.rglob("*"):
        held = os.fsencode(path.relative_to(folder))
        if path.is_file() and path.name != "serve.log":  # which is the site's terminal
            held += b"\n" + path.read_bytes()
        if path.name == "r.db":
            with closing(sqlite3.connect(path)) as database:
                logs = database.execute("SELECT log FROM logs").fetchall()
            held += b"\n".join(zlib.decompress(log) for (log,) in logs)
        if re.search(pattern.encode(), held, re.IGNORECASE):
            found.append(path.relative_to(folder).as_posix())
    return found


def lines(private):
    return [one.what for one in history(private)]


def imported(private, roster):
    sheet, chosen = read_sheet(roster.encode()), ChosenColumns(name="nick")
    return import_sheet(private, sheet, chosen, stored_names(private.results))


def disqualify(private, name, reason):
    staff = StaffChanges(private, "tess", playing=True)
    staff.to_entry(name, EntryChange(status="disqualified", reason=reason))


@pytest.fixture
def private(played, referee, monkeypatch):
    monkeypatch.setattr(forgetting, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(writer, "_SEAL_SECONDS", 0)
    private = PrivateFolder(Path(shutil.copy(played, referee.folder)))
    imported(private, ROSTER)
    return private


def marked_archive():
    illegal = in_league("print('zqx log'); return 'zqx move'")
    manifest = """
        name = "zqx name"
        command = ["{python}", "zqx.py", "--zqx-word"]
        build = ["{python}", "-c", "open('zqx-built', 'w').write('zqx')"]
        params.zqx_key = "zqx value"
    """
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("zqx/bot.toml", manifest)
        archive.writestr("zqx/zqx.py", bot("print('zqx start')", illegal))
    return packed.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("running", [True, False])
def test_a_marker_in_all_that_a_person_can_write_is_gone(referee, running):
    open_league(referee, "other")
    [staff] = map(bearer, invite(referee, "--staff", "carol").values())
    private = private_of(referee)
    ann, bob = imported(private, ROSTER).tokens.values()
    with served(referee, "--submissions") as site:
        site.hand_in(bob, bot("print('kept')"))
        assert site.hand_in(ann, "raise Exception('zqx')", "zqx.py")["state"] == "rejected"
        site.hand_in(ann, bot("print('zqx')", in_league("raise Exception('zqx')")), "zqx.py")
        site.wait_for("zqxbot", 1)
        assert site.hand_in(ann, marked_archive(), "zqx.zip")["state"] == "accepted"
        site.wait_for("zqxbot", 2)
        site.tried(ann, "raise Exception('zqx')", "zqx.py")
        assert "r.db" in traces(referee.folder, "zqx move")
        disqualify(private, "dump", "Zqxson wrote it")
        disqualify(private, "other", "Helped ZQXBOT")
        disqualify(private, "zqxbot", "zqx cheated")
        if not running:
            site.process.terminate()
            site.process.wait()
        for archive in ("far/and/away/b.tar.gz", "b.tar.gz"):
            killed = subprocess.run(
                [sys.executable, "-c", KILLED_BACKUP, archive], cwd=referee.folder
            )
            assert killed.returncode == -signal.SIGKILL
            assert [*(referee.folder / archive).parent.glob("referee-*/then")]
        for left in ("uploads/killed/zqx.py", "trials/killed/bot/zqx.py"):
            referee.write(private.folder / left, "zqx")
        half = copies.folder_of(private.results) / f"new-{copies.owner_named('zqxbot')}"
        referee.write(half / "files/zqx.py", "zqx")
        if running:
            whom = {"id": "zqx@example.org"}
            answer = site.post("/api/staff/people/forget", headers=staff, json=whom).json()
            assert answer["finished"], answer
            assert traces(referee.folder) == []
            for page in ("/", "/api/table", "/staff", "/staff/people"):
                shown = site.get(page, headers=staff)
                assert (shown.status_code, MARKER in shown.text.lower()) == (200, False)
        else:
            referee("invite", "r.db", "--forget", "zqx@example.org")
    assert traces(referee.folder) == []
    assert "r.db" in traces(referee.folder, "kept")
    [name] = filter(is_pseudonym, read_present(private.results).entries)
    assert lines(private)[-4:] == [
        "Disqualified dump",
        f"Disqualified other: Helped {name}",
        f"Disqualified {name}",
        f"Forgot a person in {name}",
    ]
    for command in ("verify", "audit", "marks", "report"):
        referee(command, "r.db")
    assert name in referee("table", "r.db", "--round", "3").stdout


@pytest.mark.slow
def test_nothing_stays_on_a_site_of_the_last_release(referee):
    unpacked("format-3-site", referee.folder)
    for own in ("class.csv", "expected.json"):
        (referee.folder / own).unlink()
    hers = r"a(nn|my)@|ann_smith|second\.py|(?<![a-z])ann(?![a-z])"
    assert "r.db" in traces(referee.folder, hers)
    for person in ("amy@example.org", "ann@example.org", "fay"):
        referee("invite", "r.db", "--forget", person)
    assert traces(referee.folder, hers) == []
    assert "fay" not in read_present(referee.folder / "r.db").entries
    referee("verify", "r.db")


@pytest.mark.slow
def test_a_bot_that_a_pattern_found_is_erased_and_stays_out(referee):
    referee.write("bots/zqx.py", "raise Exception('zqx output')")
    open_league(referee, "zqx", settings=LEAGUE.replace('"]', '", "bots/*.py"]'))
    assert "r.db" in traces(referee.folder, "zqx output")
    referee("invite", "r.db", "--forget", "zqx")
    assert "Left out zqx" in referee("update", "r.db").stderr
    assert traces(referee.folder) == ["bots/zqx.py"]


def test_it_is_not_finished_while_a_reader_keeps_the_old_pages(private):
    disqualify(private, "zqxbot", "Late")
    with closing(sqlite3.connect(private.results, isolation_level=None)) as reader:
        reader.executescript("PRAGMA journal_mode = WAL; BEGIN; SELECT * FROM entries")
        first = forget(private, "zqx@example.org", by="tess")
        assert "not finished: another program is reading" in str(first)
        reader.execute("COMMIT")
        assert not forget(private, first.entry, by="tess").obstacle
        assert traces(private.results.parent) == []
    assert lines(private).count(f"Forgot a person in {first.entry}") == 1


@pytest.mark.slow
def test_a_check_only_delays_it(private, referee):
    with checking_lock(private, "zqxbot"):
        assert "being checked" in forget(private, "zqx@example.org", by="tess").obstacle
    assert "zqxbot" in read_present(private.results).out
    with pytest.raises(BadInput, match="being erased"):
        private.links.invite(["zqxbot"])
    finish_erasing(private.results)
    assert traces(referee.folder) == []


def full(*_, **__):
    raise CannotContinue("database or disk is full")


def test_it_takes_effect_with_its_line_or_not_at_all(private, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Actions, "record", full)
        with pytest.raises(CannotContinue):
            forget(private, "2", by="tess")
    assert (len(private.people.roster().rows), private.erasures.pending()) == (2, [])
    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "apply", full)
        assert "not finished: database or disk is full" in str(forget(private, "2", by="tess"))
    assert (len(private.people.roster().rows), lines(private)) == (1, ["Forgot a person in bob"])
    finish_erasing(private.results)
    [name] = read_present(private.results).out
    assert (is_pseudonym(name), lines(private)) == (True, [f"Forgot a person in {name}"])


def test_only_a_name_that_was_chosen_is_replaced(private):
    [made_up] = imported(private, "id,nick\n3,\n").roster.rows
    chosen, _ = sign_up(private, open_sign_up(private, 1), "amber-fox-12")
    assert forget(private, "3", by="tess").entry == made_up.entry
    assert forget(private, chosen, by="tess").entry != chosen


def test_a_file_on_its_way_does_not_bring_an_entry_back(private):
    forget(private, "zqx@example.org", by="tess")
    with pytest.raises(EntryGone):
        private.uploads.add("zqxbot", "zqx.py", io.BytesIO(b"pass"), by_link=True)
    with pytest.raises(EntryGone):
        private.trials.add_trial("zqxbot", "zqx.py", io.BytesIO(b"pass"), "mine")
    assert traces(private.results.parent) == []


def test_importing_a_forgotten_id_is_warned_of(private):
    forget(private, "zqx@example.org", by="tess")
    [notice] = imported(private, ROSTER.replace("zqx@", "ZQX@") + "3,Cy,cy\n").notices
    assert notice.startswith("ZQX@example.org had been forgotten")
    assert not imported(private, ROSTER).notices


@pytest.mark.parametrize(
    ("entry", "reason", "erased"),
    [
        ("mary ann", "Mary Ann copied", False),
        ("mary ann", "Ann was late", False),
        ("cy", "Like mary ann, in group red at example.org", False),
        ("cy", "Copied from ann", False),  # which is given the new name instead
        ("cy", "Asked LEFEVRE's brother", True),
        ("cy", "Asked Do", True),
        ("cy", "Would not do it", False),
        ("mary ann", "Wrote to al@example.org", True),
    ],
)
def test_which_reasons_name_a_person(entry, reason, erased):
    cells = {"id": "ma@example.org", "name": "Mary Ann Jones", "group": "red"}
    own = ["al@example.org", "Ann Do Lefèvre", "red", "ann"]
    others, entries = [RosterRow("2", "mary ann", cells)], ["ann", "mary ann", "cy"]
    assert bool([*reasons_naming(own, others, entries, [(entry, reason)])]) == erased


def test_a_new_name_leaves_longer_names_whole():
    reword = with_new_name("ann", r"b\1", ["mary ann", "Ann Jones", "ann"])
    assert reword("Ann, mary  ann, anna, Ann Jones") == r"b\1, mary  ann, anna, Ann Jones"


@pytest.mark.slow
def test_a_renaming_survives_a_kill_and_keeps_copies_and_links(referee, monkeypatch):
    require_programs("bwrap")
    unpacked("format-3-site", referee.folder)
    migrate(path := referee.folder / "r.db")
    private = PrivateFolder(path)
    [token] = private.links.invite(["dan"]).values()
    for old, new in (("dan", "BOB"), ("dan", "random"), ("house", "home")):
        with pytest.raises(Conflict):
            begin_renaming(private, old, new)
    begin_renaming(private, "dan", "dee")
    with monkeypatch.context() as patch:
        patch.setattr(renaming, "apply", full)
        with pytest.raises(CannotContinue):
            finish_renaming(private)
    with pytest.raises(BadInput, match="being renamed"):
        disqualify(private, "dee", "Late")
    with closing(sqlite3.connect(private.file)) as database, database:
        database.execute("UPDATE uploads SET state = 'waiting' WHERE name = 'dee'")
    with pytest.raises(Outdated):
        check_upload(Context(path, Unwatched()), private, private.uploads.of("dee")[-1])
    with served(referee, "--submissions") as site:
        wait_until(lambda: not private.renamings())
        wait_until(lambda: site.submissions(token)[-1]["state"] == "accepted")
    with open_results(path) as results:
        assert "dan" not in results.moment.ids
        version = results.version(results.moment.ids["dee"], 1)
        assert intact(version, results.plan.settings, path)
    assert not [line for line in lines(private) if re.search(r"\bdan\b", line)]
    referee("verify", "r.db")


@pytest.mark.parametrize("name", ["zqxbot", "renamed"])
def test_kept_builds_go_too_even_after_a_renaming(private, referee, name):
    referee.write(copies.kept_builds_of("zqxbot", private.results) / "build/bot.c", "zqx")
    if name != "zqxbot":
        begin_renaming(private, "zqxbot", name)
        finish_renaming(private)
    assert not forget(private, "zqx@example.org", by="tess").obstacle
    assert traces(referee.folder) == []
