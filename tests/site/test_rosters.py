"""Rosters as platforms save them, and the links that `invite` makes of them."""

import csv
import io
import shutil

import pytest

from referee.errors import BadInput
from referee.site.people.columns import ChosenColumns
from referee.site.people.league import stored_names
from referee.site.people.links import SignUpRefused, open_sign_up, sign_up
from referee.site.people.roster import import_sheet
from referee.site.people.sheet import read_sheet
from referee.site.staff_changes import EntryChange, StaffChanges, history
from referee.store.private import PrivateFolder
from referee.store.reader import read_present
from tests.served import private_of

CLEAN = 'id,Name,Team\n007,"Lefèvre, Zoë",red\n010,José Muñoz,Red\n+44,=1+1,\n'
SEMICOLONS = "id;Name;Team\r\n007;Lefèvre, Zoë;red\r\n010;José Muñoz;Red\r\n+44;=1+1;\r\n"
ROWS = [["007", "Lefèvre, Zoë", "red"], ["010", "José Muñoz", "Red"], ["+44", "=1+1", ""]]


@pytest.fixture
def path(played_by_two, referee):
    return referee.folder / shutil.copy(played_by_two, referee.folder)


def imported(path, text, **columns):
    chosen = ChosenColumns(**columns)
    return import_sheet(PrivateFolder(path), read_sheet(text.encode()), chosen, stored_names(path))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        SEMICOLONS.replace(" ", "\xa0").encode("cp1252"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        f"sep=;\r\n{SEMICOLONS}".encode(),
        f"CS101, autumn;;\r\n;;\r\n{SEMICOLONS};;\r\n".encode(),
        f"CS101\n\n{CLEAN}\n\n".replace("\n", "\r").encode(),
        CLEAN.replace("Team\n", "Team\n,,Manual Posting\n    Points Possible,,10\n").encode(),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    sheet = read_sheet(data)
    assert sheet.columns == ["id", "Name", "Team"]
    assert [list(cells.values()) for cells in sheet.rows.values()] == ROWS


@pytest.mark.parametrize(
    ("text", "columns", "said"),
    [
        ("Title\nid,n\n1,a\n", {"team": "group"}, "row 2 has no column called 'group'"),
        ("id,n\n1,a\n\n1,b\n", {}, "row 4 repeats the id 1 from row 2"),
        ("id,n\n1,a\n---\n", {}, "row 3 has no id"),
        ("id,n\n1,a\n,b\n", {}, "row 3 has no id"),
        ("id,n\n1,a\n=A1,b\n", {}, "row 3: '=A1' cannot be an id"),
        ("id,n\n1,a\n1.2E+11,b\n", {}, "row 3: a spreadsheet has rounded"),
        ("id,n\n1,a\n2,b\n3,c,d\n", {}, "row 4 has more cells"),
        ('id,n\n1,a\n2,"b\n3,c\n', {}, "row 3 has a quotation mark"),
        ("name,team\nSam,a\nKit,b\n", {}, "no column of ids"),
        ("Élève,Grade\nAl,7\nBo,8\n", {}, "no column of ids"),
        ("1,a\n2,b\n", {}, "row 1 looks like a person"),
        ("id,t,n\n1,a,Zoé\n2,b,zoe\n", {"team": "t", "name": "n"}, "row 3: .* taken by row 2"),
        ("id,t,n\n1,a,x\n2,a,y\n", {"team": "t", "name": "n"}, "row 3 calls the team"),
        ("id,n\n1,a\n2,Keeper\n", {"name": "n"}, "row 3: .* taken by the bot keeper"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(path, referee, text, columns, said):
    with pytest.raises(BadInput, match=said):
        imported(path, text, **columns)
    private = private_of(referee)
    assert (private.people.roster().rows, private.links.names()) == ([], [])


def test_each_row_gets_a_link_that_importing_again_leaves_alone(path, referee):
    def invite(*words):
        return list(csv.DictReader(referee("invite", "r.db", *words).stdout.splitlines()))

    private = private_of(referee)
    zoe, jose, third = invite("--roster", referee.write("r.csv", CLEAN), "--team", "team")
    assert list(zoe) == ["id", "Name", "Team", "entry", "token", "link"]
    assert (zoe["id"], third["id"], third["Name"]) == ("007", "+44", "'=1+1")
    assert zoe["entry"] == jose["entry"] != third["entry"]
    again = imported(path, "status,id,Team\nlate,010,red\nnew,5,RED\n")
    assert list(again.tokens) == ["5"]
    assert again.as_csv("").splitlines() == [
        "roster status,id,Team,entry,token,link",
        f"new,5,RED,{zoe['entry']},{again.tokens['5']},/join/{again.tokens['5']}",
    ]
    assert private.links.holder_of(again.tokens["5"]).name == zoe["entry"]
    assert private.people.roster().rows[1].cells["Name"] == "José Muñoz"
    private.uploads.add(zoe["entry"], "bot.py", io.BytesIO(b"pass"))
    with pytest.raises(BadInput, match=r"row 2: 010 .* cannot change team"):
        imported(path, "id,Team\n010,blue\n")
    [new] = invite("--person", "007")
    holders = [private.links.holder_of(one["token"]) for one in (zoe, new, jose)]
    assert [one and one.person for one in holders] == [None, "007", "010"]
    invite("--person", "010", "--revoke")
    assert not private.links.holder_of(jose["token"])
    [staff] = invite("--staff", "Carol")
    assert private.links.holder_of(staff["token"]).staff
    invite("--revoke", "carol")
    assert not private.links.holder_of(staff["token"])


def test_sign_up_keeps_to_its_limits(path, referee):
    def refusal(code, name):
        with pytest.raises(SignUpRefused) as refused:
            sign_up(private, code, name)
        return refused.value.status

    private = private_of(referee)
    old, code = open_sign_up(private, 5), open_sign_up(private, 2)
    name, token = sign_up(private, code, " Zoe\u0308  Ø ")
    assert name == private.links.holder_of(token).name == "Zoë Ø"
    assert {refusal(code, one) for one in ("ZOE o", "Kéeper", "sample:Random")} == {409}
    assert {refusal(code, one) for one in ("", "..", "a/b", "a\u202e", "x" * 41)} == {400}
    assert refusal(old, "second") == 403
    sign_up(private, code, "second")
    assert refusal(code, "third") == 403


def test_forgetting_leaves_nothing_of_a_person_in_the_private_folder(path, referee):
    private, links = private_of(referee), imported(path, CLEAN, team="Team")
    team = links.roster.rows[0].entry
    staff = StaffChanges(private, "carol", playing=True)
    staff.to_entry(team, EntryChange(status="disqualified", reason="Muñoz COPIED"))
    staff.to_entry("dump", EntryChange(status="withdrawn", reason="Ask josé  Muñoz."))
    staff.to_entry("keeper", EntryChange(status="withdrawn", reason=f"Like {team}: late"))

    def kept():
        return private.file.read_bytes()

    assert "others share it" in referee("invite", "r.db", "--forget", "010").stderr
    assert "Muñoz".encode() not in kept()
    assert not private.links.holder_of(links.tokens["010"])
    assert private.links.holder_of(links.tokens["007"])
    assert "its hands stay" in referee("invite", "r.db", "--forget", "007").stderr
    assert b"Zo" not in kept()
    assert b"COPIED" not in kept()
    assert (read_present(path).entries[team].status, private.erasures.pending()) == (
        "withdrawn",
        [],
    )
    assert [one.what for one in history(private)] == [
        f"Disqualified {team}",
        "Withdrew dump",
        f"Withdrew keeper: Like {team}: late",
        *[f"Forgot a person in {team}"] * 2,
    ]
