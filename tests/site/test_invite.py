import csv
import io

import pytest

from tests.served import bot, invite, private_of
from tests.support import Referee


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("league"))
    for name in ("house.py", "entries/Zoë.py"):
        referee.write(name, bot())
    referee("run", "house.py", "entries/*", "--series=1", "--out=r.db")
    return referee


def test_names_are_taken_as_people_type_them_and_stay_text(league):
    names = "\ufeffzoe\u0308\r", "=cmd", " al ", "AL"
    printed = league("invite", "r.db", *names, "--url", "https://club.test/league/").stdout
    rows = list(csv.DictReader(printed.splitlines()))
    assert [row["name"] for row in rows] == ["Zoë", "'=cmd", "al"]
    assert all(row["link"] == f"https://club.test/league/join/{row['token']}" for row in rows)
    assert len({row["token"] for row in rows if len(row["token"]) == 48}) == 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["Tracker"], "name of a sample"),
        (["sample:dump"], "name of a sample"),
        (["HOUSE"], "names outright"),
        (["hoüse"], "names outright"),
        (["a\x1b[2J"], "cannot be a name"),
        ([" "], "cannot be a name"),
        (["--url", "club.test; ls"], "not an address"),
        (["nobody", "--revoke"], "unknown entrant"),
    ],
)
def test_a_refusal_changes_no_token(league, words, said):
    [token] = invite(league, "kept").values()
    assert said in league("invite", "r.db", "kept", *words, status=2).stderr
    assert private_of(league).links.holder_of(token).name == "kept"


def test_likely_slips_get_a_notice_and_the_address_is_remembered(league):
    assert not league("invite", "r.db", "cy", "--url=https://club.test/x").stderr
    done = league("invite", "r.db", "Roster.CSV", "cy", "CY")
    assert "Roster.CSV looks like a file" in done.stderr
    assert "cy was given 2 times" in done.stderr
    assert done.stdout.count(",https://club.test/x/join/") == 2


def test_room_is_made_from_rejected_uploads_and_then_old_accepted_ones(league):
    uploads = private_of(league).uploads
    for _ in range(6):
        uploads.add("big", "a.py", io.BytesIO(b"0123456789"))
    *accepted, rejected, _ = uploads.of("big")
    uploads.reject(rejected, "no")
    for one in accepted:
        uploads.accept(one, "")
    assert uploads.path_of(rejected).exists()
    assert uploads.make_room("big", 50)
    assert [one.id for one in uploads.of("big") if not one.size] == [rejected.id]
    assert (uploads.make_room("big", 40), uploads.make_room("big", 29)) == (True, False)
    kept = [uploads.path_of(one).exists() for one in uploads.of("big")]
    assert kept == [False, False, True, True, False, True]
