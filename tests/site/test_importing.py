"""What an import says that it will do, what it does to known people, and taking it back."""

import csv
import io
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from referee.display.terminal.marks import as_spreadsheet
from referee.errors import BadInput
from referee.league.changes import Conflict
from referee.results.marks import read_marks
from referee.site.people.columns import ChosenColumns
from referee.site.people.forgetting import forget
from referee.site.people.league import stored_names
from referee.site.people.renaming import begin_renaming, finish_renaming
from referee.site.people.roster import find_person, foresee_import, import_sheet, undo_import
from referee.site.people.sheet import read_sheet
from referee.site.staff_changes import history
from referee.store.private import PrivateFolder
from referee.store.private.people import Roster
from referee.store.reader import open_results
from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.served import bearer, open_league, private_of, served
from tests.support import require_programs

MOODLE = '"First name","Last name","ID number","Email address","Quiz: One (Real)","Feedback"\n'
CANVAS = """\
Student,ID,SIS User ID,Section,Essay (7)
,,,,Manual Posting
    Points Possible,,,,20
"One, Al",81,0041,Lab A,
"Two, Bo",82,0042,Lab A,
"Student, Test",90,,Lab A,
"""
CLASSROOM = """\
Last Name,First Name,Email Address,Essay
Date,,,2 Feb 2026
Points,,,20
Date,Al,a@example.org,12
Two,Bo,b@example.org,
"""
BRIGHTSPACE = "OrgDefinedId,Username,Essay Points Grade,End-of-Line Indicator\n#041,#al,,#\n"
TEAMS = "id,team\n1,red\n2,red\n3,blue\n4,\n"


@pytest.fixture
def private(played_by_two, referee):
    return PrivateFolder(referee.folder / shutil.copy(played_by_two, referee.folder))


def imported(private, text, by=import_sheet, **columns):
    sheet = read_sheet(text.encode())
    return by(private, sheet, ChosenColumns(**columns), stored_names(private.results))


def foreseen(private, text, **columns):
    return imported(private, text, foresee_import, **columns)


def entries(private):
    return {one.id: one.entry for one in private.people.roster().rows}


def hand_in(private, person, *, known=False):
    sender = person if known else ""
    private.uploads.add(entries(private)[person], "bot.py", io.BytesIO(b"pass"), sender=sender)


def marks(private):
    with open_results(private.results) as results:
        return list(csv.reader(as_spreadsheet(read_marks(results)).splitlines()))


def everything(private):
    return private.people.roster(), sorted(private.links.names())


@pytest.mark.parametrize(
    ("text", "columns", "ids", "left_out"),
    [
        (CANVAS, {}, ["81", "82"], [2, 3, 6]),
        (CANVAS, {"id": "SIS User ID"}, ["0041", "0042"], [2, 3, 6]),
        (CANVAS.replace("90,,", "90,0043,"), {}, ["81", "82", "90"], [2, 3]),
        (CANVAS.replace("Points Possible", "Mögliche Punkte"), {}, ["81", "82"], [2, 3, 6]),
        (CLASSROOM, {}, ["a@example.org", "b@example.org"], [2, 3]),
        (BRIGHTSPACE, {}, ["#041"], []),
        ("No.,Courriel\n1,a@example.org\n", {}, ["a@example.org"], []),
        ("id,email\n1,a@example.org\n,b@example.org\n", {}, ["a@example.org", "b@example.org"], []),
        ("Élève,code\nAl One,x1\nBo Two,x2\n", {}, ["x1", "x2"], []),
    ],
)
def test_the_people_and_their_ids_are_found(private, text, columns, ids, left_out):
    assert [*imported(private, text, **columns).tokens] == ids
    assert [one.row for one in read_sheet(text.encode()).left_out] == left_out


def test_moodles_namesakes_stay_apart_and_its_dashes_go_back(private):
    imported(private, f"{MOODLE}Al,One,,a@example.org,-,-1+1\nBo,Two,,b@example.org,7.00,\n")
    imported(private, f"{MOODLE}Al,Three,,c@example.org,-,\n")
    assert len({*entries(private).values()}) == 3
    assert [row[3:6] for row in marks(private)[1:]] == [
        ["a@example.org", "-", "'-1+1"],
        ["b@example.org", "7.00", ""],
        ["c@example.org", "-", ""],
    ]


def test_each_row_of_brightspaces_marks_ends_with_its_indicator(private):
    imported(private, BRIGHTSPACE)
    imported(private, "OrgDefinedId,Note\n#042,late\n")
    assert [(row[0], row[-1]) for row in marks(private)] == [
        ("OrgDefinedId", "End-of-Line Indicator"),
        ("#041", "#"),
        ("#042", "#"),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_dropped_zeros_double_nobody_and_the_marks_keep_them(private, order):
    padded, bare = "id,name\n001,Al\n002,Bo\n", "id,name\n1,Al\n2,Bo\n"
    first, second = [padded, bare][::order]
    imported(private, first)
    again = imported(private, second + "3,Cy\n")
    assert [*again.tokens] == ["3"]
    [warning] = again.warnings
    assert "dropped the zeros" in warning
    assert [row[0] for row in marks(private)] == ["id", "001", "002", "3"]
    assert find_person(private.people.roster(), "002").cells["name"] == "Bo"
    assert not imported(private, padded).warnings


def test_ids_that_differ_in_zeros_may_be_two_people(private):
    imported(private, "id,name\n01,Al\n02,Bo\n")
    assert [*imported(private, "id,name\n1,Cy\n02,Bo\n2,Bo\n").tokens] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "columns", "said"),
    [
        (
            "id,lab\n" + "".join(f"x{n},{'AB'[n % 2]}\n" for n in range(30)),
            {"team": "lab"},
            "makes 3 entries of 31 people, with 15 in the team 'A'",
        ),
        ("id,t\n2,Red Team\n3,\uff52ed-team!\n", {"team": "t"}, "ed-team!' as 'Red Team'"),
        ("id,Section,Group\n2,A,x\n3,A,y\n", {"team": "Section"}, "mean the column 'Group'?"),
        ("id,t\n2,-\n3,N/A\n4,N/A\n", {"team": "t"}, "'-' and 'N/A' each play alone"),
        ("id,c\n2,b@example.org\n", {"name": "c"}, "email addresses, such as b@example.org"),
        ("id,Full name\n2,Bo Two\n", {"name": "Full name"}, "people's own names"),
        ("id\n2\n", {"name": "id"}, "people's ids"),
        ("id,mail\n1,b@example.org\n", {}, "another name or address: 1 in row 2"),
        ("id,mail\n2,A@example.org\n", {}, "twice: 2 has that of 1"),
    ],
)
def test_a_likely_slip_is_warned_of_beforehand(private, text, columns, said):
    imported(private, "id,mail\n1,a@example.org\n")
    stamp = private.stamp()
    [warning] = foreseen(private, text, **columns).warnings
    assert said in warning
    assert private.stamp() == stamp


def test_an_ordinary_roster_is_not_warned_of(private):
    text = "id,name,team,bot name\n1,Al,1.12,a\n2,Bo,1.12,a\n3,Cy,11.2,b\n4,Di,,e\n"
    found = foreseen(private, text, team="team", name="bot name")
    assert (found.new, found.known, found.entries, found.warnings) == (4, 0, 3, [])


def test_a_team_is_one_however_it_is_spelt(private):
    imported(private, "id,t\n1,Red Team\n2,red_team\n3,-\n4,-\n", team="t")
    imported(private, "id,t\n1,REDTEAM\n5,\uff32ed  team.\n")
    now = entries(private)
    assert now["1"] == now["2"] == now["5"]
    assert len({*now.values()}) == 3


def test_a_person_with_no_upload_changes_team_and_keeps_their_link(private):
    tokens = imported(private, TEAMS, team="team").tokens
    hand_in(private, "3")
    was, before = entries(private), everything(private)
    moved = imported(private, "id,team\n1,\n4,Blue\n")
    assert moved.notices == ["It changes the team of 2 people: 1 to play alone and 4 to blue."]
    now = entries(private)
    assert private.links.holder_of(tokens["4"]).name == now["4"] == was["3"]
    assert now["1"] not in was.values()
    assert {*private.links.names()} == {*now.values()}
    with pytest.raises(BadInput, match=r"cannot change team from 'blue' .* has handed in"):
        imported(private, "id,team\n3,red\n")
    undo_import(private, "tess")
    assert everything(private) == before
    assert private.links.holder_of(tokens["4"]).name == was["4"]


def test_an_entry_follows_its_people_to_a_new_team(private):
    imported(private, TEAMS, team="team")
    hand_in(private, "1")
    hand_in(private, "4")
    was = entries(private)
    imported(private, "id,team\n1,pink\n2,pink\n3,green\n4,green\n")
    assert entries(private) == was | {"3": was["4"]}


def test_a_wrong_team_column_is_mended_after_an_upload(private):
    text = "id,section,team\n1,A,red\n2,A,blue\n3,A,blue\n4,A,\n"
    imported(private, text, team="section")
    hand_in(private, "2", known=True)
    was = entries(private)["2"]
    [warning] = imported(private, text, team="team").warnings
    assert warning.endswith("leave one behind, with its results: 1 and 4.")
    now = entries(private)
    assert [one for one in now if now[one] == was] == ["2", "3"]
    imported(private, "id,team\n3,red\n")
    assert entries(private) == now | {"3": now["1"]}
    assert [one.name for one in private.uploads.waiting()] == [was]


@pytest.mark.parametrize("moves", ["1,blue", "1,pink", "1,pink\n2,green\n5,grey"])
def test_nobody_is_parted_from_their_upload(private, moves):
    imported(private, f"{TEAMS}5,red\n", team="team")
    for person in "15":
        hand_in(private, person, known=True)
    with pytest.raises(BadInput, match="move the others instead") as refusal:
        imported(private, f"id,team\n{moves}\n")
    assert "forget" not in str(refusal.value)


def test_an_upload_whose_sender_has_gone_is_everybodys_in_its_entry(private):
    imported(private, "id,team\nzqx-id,red\n2,red\n3,blue\n4,\n", team="team")
    imported(private, "id,team\n4,blue\n")
    was = entries(private)
    for person in ("zqx-id", "4"):
        hand_in(private, person, known=True)
    assert private.uploads.uploaders() == {was["2"]: {"zqx-id"}, was["3"]: {"4"}}
    undo_import(private, "tess")
    forget(private, "zqx-id", by="tess")
    assert private.uploads.uploaders() == {was["2"]: {"2"}, was["3"]: {"3"}}
    assert b"zqx-id" not in private.file.read_bytes()


@pytest.mark.slow
def test_the_site_knows_who_handed_in_and_offers_only_an_undo_that_works(referee):
    [tess] = map(bearer, open_league(referee, "--staff", "tess").values())
    private = private_of(referee)
    tokens = imported(private, "id,name,team\n1,Al One,red\n2,Bo Two,red\n", team="team").tokens
    with served(referee, "--submissions") as site:

        def move(person):
            asked = {"id": person, "team": "blue"}
            return site.post("/api/staff/people/team", headers=tess, json=asked).status_code

        assert "removes 2 people (1 · Al One" in site.get("/staff/people", headers=tess).text
        site.send_in(tokens["1"], "pass")
        page = site.get("/staff/people", headers=tess).text
        assert "since a bot was handed in" in page
        assert "Undo it" not in page
        assert [move("1"), move("2")] == [400, 200]


def test_a_renamed_entry_keeps_its_name_when_the_old_list_comes_again(private):
    text = "id,team,nick\n1,a,rude\n"
    imported(private, text, team="team", name="nick")
    begin_renaming(private, "rude", "polite")
    finish_renaming(private)
    imported(private, text + "2,a,rude\n")
    assert entries(private) == {"1": "polite", "2": "polite"}
    with pytest.raises(BadInput, match="cannot change their entry's name"):
        imported(private, text.replace("rude", "other"))


def test_imports_are_undone_one_by_one_and_leave_nothing(private):
    empty = everything(private)
    first = imported(private, "id,mail\n1,a@example.org\n2,b@example.org\n", name="mail").tokens
    before = everything(private)
    second = imported(private, "id,team,note\n1,x,\n2,x,late\n3,x,\n4,,\n", team="team").tokens
    with pytest.raises(Conflict, match="no longer the latest"):
        undo_import(private, "tess", "1")
    assert undo_import(private, "tess", "2").added == ["3", "4"]
    assert everything(private) == before
    assert not private.links.holder_of(second["3"])
    assert private.links.holder_of(first["2"]).name == "b@example.org"
    undo_import(private, "tess")
    assert everything(private) == empty
    assert b"example.org" not in private.file.read_bytes()
    assert history(private)[-1].what == "Undid an import, which had added 2 people"
    with pytest.raises(Conflict, match="no import"):
        undo_import(private, "tess")
    assert [*imported(private, "mail\na@example.org\n").tokens] == ["a@example.org"]


def test_an_undo_never_costs_an_upload(private):
    imported(private, TEAMS, team="team")
    imported(private, "id,team\n5,red\n")
    hand_in(private, "5")
    undo_import(private, "tess")
    before = everything(private)
    with pytest.raises(Conflict, match=f"handed in for {entries(private)['1']}"):
        undo_import(private, "tess")
    assert everything(private) == before
    assert len(private.uploads.waiting()) == 1


def test_an_undo_puts_nobody_into_a_strangers_entry(private):
    imported(private, "id,team,nick\n1,a,al\n2,b,bo\n", team="team", name="nick")
    imported(private, "id,team\n1,b\n")
    private.links.invite(["al"])
    with pytest.raises(Conflict, match="moved people out of al"):
        undo_import(private, "tess")


def test_forgetting_erases_the_name_of_an_entry_that_was_left(private):
    imported(private, "id,team,nick\n1,a,zqxbot\n2,b,bo\n", team="team", name="nick")
    imported(private, "id,team\n1,b\n")
    forget(private, "1", by="tess")
    assert b"zqxbot" not in private.file.read_bytes()


@pytest.mark.parametrize(
    ("rows", "row", "said"),
    [(100_000, "{},x", "20,000 people"), (100_000, "{}", "20,000 people"), (2001, "{},x", "cells")],
)
def test_short_rows_under_a_wide_header_are_refused_before_they_are_filled_out(rows, row, said):
    lines = [",".join(f"c{n}" for n in range(1000)), *map(row.format, range(rows))]
    with pytest.raises(BadInput, match=said):
        read_sheet("\n".join(lines).encode())


def test_the_limit_on_columns_holds_over_several_imports(private):
    def wide(letter):
        return f"id,{','.join(f'{letter}{n}' for n in range(600))}\n1{',x' * 600}\n"

    imported(private, wide("a"))
    with pytest.raises(BadInput, match="1,000 columns"):
        imported(private, wide("b"))


@pytest.mark.slow
def test_the_command_previews_and_undoes(private, referee):
    words = "invite", "r.db", "--roster", referee.write("r.csv", CANVAS), "--team", "Section"
    files, stored = sorted(referee.folder.iterdir()), private.results.read_bytes()
    said = referee(*words, "--dry-run", "--url", "https://league.example.org").stdout
    assert "2 people in 1 entry, by the ids in the column 'ID'" in said
    assert "row 6 (the test student)" in said
    assert "Warning: The column 'Section'" in said
    assert not any(one.is_dir() for one in {*referee.folder.iterdir()} - {*files})
    assert private.results.read_bytes() == stored
    assert "referee invite r.db --undo" in referee(*words).stderr
    said = "2 people (One, Al · 81 · 0041 and Two, Bo · 82 · 0042) and 1 entry"
    assert said in referee("invite", "r.db", "--undo").stderr
    assert everything(private) == (Roster([], []), [])


@pytest.mark.slow
def test_the_staff_preview_import_move_and_undo_in_a_browser(referee):
    require_programs("chromium")
    expect.set_options(timeout=60_000)
    [token] = open_league(referee, "--staff", "tess").values()
    private = private_of(referee)
    with served(referee, "--submissions") as site, sync_playwright() as playwright:

        def post(path, **sent):
            return site.post(f"/api/staff/{path}", headers=bearer(token), **sent)

        found = post("roster/preview?team=Section", content=CANVAS).json()
        assert [found[key] for key in ("id", "new", "known", "entries")] == ["ID", 2, 0, 1]
        assert found["left_out"][-1] == {"row": 6, "what": "the test student"}
        assert post("roster/preview?team=Lab", content=CANVAS).status_code == 400

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        page = browser.new_page(viewport={"width": 390, "height": 900})
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{site.url}join/{token}")
        page.goto(f"{site.url}staff/people")
        page.set_input_files("#roster-file", referee.folder / referee.write("r.csv", CANVAS))
        expect(page.locator("#roster-found")).to_contain_text("2 people in 2 entries")
        page.select_option("#roster-name", "Section")
        expect(page.locator("#roster-found .warning")).to_contain_text("cannot be imported")
        expect(page.locator("#roster-import")).to_be_disabled()
        page.select_option("#roster-name", "Student")
        expect(page.locator("#roster-found .warning")).to_contain_text("people's own names")
        assert page.evaluate(OVERFLOW) == 0
        with page.expect_download() as download:
            page.get_by_role("button", name="Import all the same").click()
        assert download.value.path().read_text("utf-8").count("/join/") == 2
        with page.expect_navigation():
            page.get_by_role("button", name="Done").click()
        page.get_by_text("Undo the latest import").click()
        with page.expect_navigation():
            page.get_by_role("button", name="Undo it").click()
        assert entries(private) == {}

        post("roster?team=team", content=TEAMS.replace("\n4,", "\n04,"))
        assert "already on the roster" in post("people/add", json={"id": "4"}).json()["error"]
        moved = post("people/team", json={"id": "04", "team": "Red"}).json()
        assert moved["entry"] == entries(private)["04"] == entries(private)["1"]
        assert post("people/add", json={"id": "5"}).status_code == 200
        hand_in(private, "5")
        assert post("roster/undo").status_code == 409
