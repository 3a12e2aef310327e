"""The staff's slips are refused or can be mended, and their pages say how things really stand."""

import html
import io
import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from referee.league.changes import Conflict, Enter, Extend, Remove, SetDeadline
from referee.league.upload_check import checking_lock
from referee.site.people import forgetting
from referee.site.people.forgetting import finish_erasing, forget
from referee.site.people.league import stored_names
from referee.site.people.listed import described
from referee.site.people.roster import ChosenColumns, import_sheet
from referee.site.people.sheet import read_sheet
from referee.site.staff_changes import EntryChange, LeagueChange, Rejection, history
from referee.store.private import PrivateFolder
from referee.store.private.people import RosterRow
from referee.store.reader import open_results, read_present
from tests.served import bearer, bot, change, invite, open_league, private_of, served
from tests.support import wait_until

ROSTER = b"id,name,nick\n1,Ann Roe,ann\n2,Bob Poe,bob\n3,Cy Doe,cy\n4,Di Low,di\n"
PAST, EARLY, DEADLINE, LATE = (f"{year}-01-01T12:00Z" for year in (2020, 2097, 2098, 2099))


def imported(private):
    chosen = ChosenColumns(id="id", name="nick")
    return import_sheet(private, read_sheet(ROSTER), chosen, stored_names(private.results)).tokens


@pytest.fixture
def private(played, referee):
    imported(private := PrivateFolder(Path(shutil.copy(played, referee.folder))))
    return private


def lines(private):
    return [one.what for one in history(private)]


@pytest.mark.parametrize(
    ("deadline", "until", "said"),
    [
        (None, PAST, "has passed"),
        (PAST, "2021-01-01T12:00Z", "has passed"),
        (DEADLINE, DEADLINE, "after everybody's deadline"),
        (DEADLINE, "2097-01-01T12:00+09:00", r"2098-01-01 21:00 UTC\+09:00"),
        (None, "0027-03-01T17:00Z", "^400: The year 0027 must be a slip; give the whole year"),
    ],
)
def test_an_extension_that_adds_no_time_is_refused(private, staff, deadline, until, said):
    staff.to_league(LeagueChange(until=deadline))
    with pytest.raises(HTTPException, match=said):
        staff.to_entry("ann", EntryChange(until=until))
    assert "ann" not in read_present(private.results).entries
    assert len(lines(private)) == 1


def test_answers_refusals_and_history_keep_the_zone_that_was_typed(private, staff):
    deadline, extension = "2098-03-01 17:00 UTC+09:15", "2098-03-02 17:00 UTC-05:15"
    assert deadline in staff.to_league(LeagueChange(until="2098-03-01T17:00+09:15"))
    assert extension in staff.to_entry("ann", EntryChange(until="2098-03-02T17:00-05:15"))
    with pytest.raises(Conflict, match=re.escape(deadline)):
        staff.to_league(LeagueChange(final=1))
    assert lines(private) == [
        f"Set the deadline to {deadline}",
        f"Gave ann an extension until {extension}",
    ]
    assert "uploads are closed" in staff.to_league(LeagueChange(until=PAST))


def test_a_forgotten_entry_cannot_be_changed_and_no_other_is_taken_for_one(private, staff, referee):
    gone = forget(private, "1", by="tess").entry
    for asked in (EntryChange(status="playing"), EntryChange(until=LATE), EntryChange(name="x")):
        with pytest.raises(Conflict, match="was forgotten"):
            staff.to_entry(gone, asked)
    change(referee, Remove("dump"))
    for name, said in {"bob": "no bot", "dump": "no bot", "keeper": "is back"}.items():
        staff.to_entry(name, EntryChange(status="withdrawn", reason="Left"))
        assert said in staff.to_entry(name, EntryChange(status="playing"))
    assert list(read_present(private.results).out) == [gone]


def test_a_name_that_cannot_be_had_changes_nothing(private, staff):
    for name in ("", "  ", "..", "a\x1b[2J", "x" * 101):
        with pytest.raises(HTTPException, match="Choose a name"):
            staff.to_entry("ann", EntryChange(name=name))
    for old, new in (("ann", "BÖB"), ("ann", "Mine"), ("ann", "sample:dump"), ("dump", "heap")):
        with pytest.raises(Conflict):
            staff.to_entry(old, EntryChange(name=new))
    with pytest.raises(HTTPException, match="looks like an email address"):
        staff.to_entry("ann", EntryChange(name="Ann <ann@example.org>"))
    with pytest.raises(HTTPException, match="Send either"):
        staff.to_entry("ann", EntryChange(name="anne", until=LATE))
    assert (private.links.names(), lines(private)) == (["ann", "bob", "cy", "di"], [])


@pytest.mark.slow
def test_a_renaming_that_is_held_up_says_so_and_ends_later(private, staff, monkeypatch):
    monkeypatch.setattr(forgetting, "_WAIT_SECONDS", 0)
    staff.to_entry("ann", EntryChange(status="withdrawn", reason="Ask ann"))
    with checking_lock(private, "ann"):
        assert "not show it yet" in staff.to_entry("ann", EntryChange(name=" Team  Ä "))
        with pytest.raises(Conflict, match="being renamed"):
            staff.to_entry("Team Ä", EntryChange(status="playing"))
    finish_erasing(private.results)
    assert list(read_present(private.results).out) == ["Team Ä"]
    assert lines(private) == ["Withdrew Team Ä: Ask Team Ä", "Renamed the entry that is now Team Ä"]


def test_only_an_upload_that_has_not_entered_the_league_can_be_rejected(private, staff, referee):
    for name in ("ann", "bob"):
        private.uploads.add(name, "bot.py", io.BytesIO(b"pass"))
    waiting, entered = private.uploads.waiting()
    with open_results(private.results) as results:
        sample = results.version(0, 1).bot
    change(referee, Enter(replace(sample, name="bob"), "upload", entered.id))
    with pytest.raises(HTTPException, match="Give a reason"):
        staff.to_upload(waiting, Rejection(" "))
    staff.to_upload(waiting, Rejection("It hangs"))
    for upload in (waiting, entered):
        with pytest.raises(Conflict, match="no longer waiting"):
            staff.to_upload(upload, Rejection("Again"))
    assert private.uploads.get(waiting.id).reason == "The staff rejected it: It hangs"
    assert lines(private) == ["Rejected upload 1, by ann: It hangs"]


def test_the_final_waits_for_no_upload_of_an_entry_that_is_out(private, staff):
    private.uploads.add("ann", "bot.py", io.BytesIO(b"pass"))
    with pytest.raises(Conflict, match="still to be checked"):
        staff.to_league(LeagueChange(final=1))
    staff.to_entry("ann", EntryChange(status="disqualified", reason="It hangs"))
    assert "under way" in staff.to_league(LeagueChange(final=1))


def test_the_final_waits_for_no_extension_of_an_entry_that_is_out(staff):
    staff.to_entry("ann", EntryChange(until=LATE))
    with pytest.raises(Conflict, match="ann has an extension"):
        staff.to_league(LeagueChange(final=1))
    staff.to_entry("ann", EntryChange(status="disqualified", reason="Copied"))
    assert "under way" in staff.to_league(LeagueChange(final=1))


def test_a_person_is_described_by_their_id_and_names_wherever_those_stand():
    cells = {"Username": "ar", "Term": "1", "Last name": "Roe", "First name": "Ann", "No": "7"}
    assert described(RosterRow("7", "ann", cells)) == "Roe · Ann · 7"


@pytest.mark.slow
def test_the_pages_say_what_is_in_force_and_no_staff_link_is_cancelled_unasked(referee):
    tess, tom = map(bearer, open_league(referee, "--staff", "tess", "tom").values())
    imported(private := private_of(referee))
    gone = forget(private, "4", by="tess").entry
    ends = {"ann": PAST, "bob": EARLY, "cy": LATE}
    extensions = (Extend(name, datetime.fromisoformat(end)) for name, end in ends.items())
    change(referee, SetDeadline(datetime.fromisoformat(DEADLINE)), *extensions)
    with served(referee, "--submissions") as site:

        def page(path):
            return html.unescape(site.get(path, headers=tess).text.partition("<main")[2])

        for name, said in {"ann": "ended", "bob": "No effect", "cy": "may upload"}.items():
            shown = page(f"/staff/bots/{name}")
            assert re.findall("(?<=Extension )ended|No effect|may upload", shown) == [said]
        for path in ("/staff", "/staff/contest"):
            assert page(path).count("Extension to") == 1
        assert "cannot be reinstated" in page(f"/staff/bots/{gone}")
        assert "Forget 1 · Ann Roe · ann? " in page("/staff/people")
        assert "for entrants" not in site.get("/staff").text
        assert "open your staff link" in site.get("/staff").text

        def link(**asked):
            return site.post("/api/staff/staff", headers=tess, json=asked).status_code

        assert [link(name=name) for name in ("tess", " TOM", "tim")] == [409, 409, 200]
        assert site.get("/staff", headers=tom).status_code == 200
        assert link(name="tom", replace=True) == 200
        assert site.get("/staff", headers=tom).status_code == 401
    assert "of tess no longer works" in referee("invite", "r.db", "--staff", "tess").stderr


@pytest.mark.slow
def test_an_entry_is_renamed_in_a_freeze_and_an_upload_is_rejected_in_its_check(referee):
    open_league(referee, "other")
    [tess] = map(bearer, invite(referee, "--staff", "tess").values())
    tokens = imported(private_of(referee))
    with served(referee, "--submissions") as site:

        def post(path, **body):
            return site.post(f"/api/staff/{path}", headers=tess, json=body).status_code

        for person in "12":
            site.hand_in(tokens[person], bot())
        site.wait_for("ann", 1)
        site.wait_for("bob", 1)
        mean = site.standing("ann")["mean"]
        assert [post("league", frozen=True), post("entries/ann", name="anew")] == [200, 200]
        assert (site.standing("ann"), site.standing("anew")["mean"]) == ({}, mean)
        assert site.get("/api/me", headers=bearer(tokens["1"])).json()["name"] == "anew"
        assert post("audit") == 200
        wait_until(lambda: "Lopsided pairs" in site.get("/staff/audit", headers=tess).text)
        audit = site.get("/staff/audit", headers=tess).text
        assert all(name in audit for name in ("Ann Roe", "Bob Poe"))

        with checking_lock(private_of(referee), "anew"):
            number = site.send_in(tokens["1"], bot("print(1)")).json()["id"]
            for path in ("/staff/bots/anew", f"/staff/uploads/{number}"):
                assert "Reject the upload" in site.get(path, headers=tess).text
            assert 'data-groups="playing waiting"' in site.get("/staff", headers=tess).text
            statuses = [post(f"uploads/{n}", reason="No") for n in (number, number, 99)]
        assert statuses == [200, 409, 404]
        shown = re.sub("<[^>]*>", "", site.get("/staff/bots/anew", headers=tess).text)
        assert re.search(r"Playing\s+1 newer rejected", shown)
        assert site.hand_in(tokens["1"], bot("print(2)"))["state"] == "accepted"
        assert [one["reason"] for one in site.submissions(tokens["1"])] == [
            None,
            "The staff rejected it: No",
            None,
        ]
    assert read_present(referee.folder / "r.db").entries["anew"].version == 2
    assert not any("ann" in hand["bots"] for hand in referee.export("r.db"))
    referee("verify", "r.db")
