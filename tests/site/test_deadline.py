"""A deadline is read rightly or refused, and it lasts."""

import time
from datetime import datetime

import pytest

from referee.errors import BadInput
from referee.league.apply import apply
from referee.league.changes import SetDeadline
from referee.site.staff_changes import follow_until_flag
from referee.site.times import read_deadline, read_time, with_zone
from referee.store.reader import read_present
from referee.store.writer import open_writer
from tests.served import bot, open_league, private_of, served
from tests.support import wait_until


@pytest.fixture(autouse=True)
def in_central_europe():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (" 2027-03-01  17:30\r", "2027-03-01T16:30Z"),
        ("2027-07-01 17", "2027-07-01T15:00Z"),
        ("2027-03-01t17:30z", "2027-03-01T17:30Z"),
        ("2027-03-01 17:30 UTC", "2027-03-01T17:30Z"),
        ("2027-03-01_17:30:15.25 -0530", "2027-03-01T23:00:15.25Z"),
        ("20270301T1730+02", "2027-03-01T15:30Z"),
        ("2027-W09-1T17:30", "2027-03-01T16:30Z"),
        ("2027-03-28 03:00", "2027-03-28T01:00Z"),
        ("2027-10-31 02:30+01:00", "2027-10-31T01:30Z"),
    ],
)
def test_a_time_is_read_as_it_was_meant(given, meant):
    assert read_time(given) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        *((f"2027-03-01{zone}", "start or its end") for zone in ("", "Z", "+01:00", " -05:00")),
        *(
            (f"2027-03-01 {clock}", "is not a time")
            for clock in ("17.30", "17,30", "17:30.5", "05:00 pm", "25:00", "17:00+01:75")
        ),
        ("2027-03-01 17:00+01.30", "is not a time"),
        ("9999-12-31 23:59-12:00", "is not a time"),
        ("0027-03-01T17:00Z", "the year 0027"),
        ("2027-03-28 02:30", "the clocks skip it"),
        ("2027-10-31 02:30", r"comes twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
    ],
)
def test_a_time_that_could_be_misread_is_refused(given, said):
    with pytest.raises(BadInput, match=said):
        read_time(given)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("2027-07-01 17:00", "2027-07-01 17:00 CEST (UTC+02:00)"),
        ("2027-03-01T17:00+01:00", "2027-03-01 17:00 CET (UTC+01:00)"),
        ("2027-03-01T17:00:30-03:30", "2027-03-01 17:00:30 UTC-03:30"),
        ("2027-03-01T17:00Z", "2027-03-01 17:00 UTC"),
    ],
)
def test_a_time_comes_back_in_the_zone_that_it_was_typed_in(given, said):
    assert with_zone(read_time(given)) == said


def deadline(referee):
    return read_present(referee.folder / "r.db").state.deadline


def set_deadline(referee, until):
    with open_writer(referee.folder / "r.db") as output:
        apply(output, SetDeadline(until))


def test_only_a_changed_flag_moves_the_deadline(referee):
    referee("run", "sample:keeper", "sample:dump", "--series=1", "--out=r.db")
    private = private_of(referee)
    flag, later = map(read_time, ["2027-03-01 17", "2027-07-01 17"])
    follow_until_flag(private, flag)
    assert with_zone(deadline(referee)) == "2027-03-01 17:00 CET (UTC+01:00)"
    set_deadline(referee, later)
    follow_until_flag(private, read_time("2027-03-01T16:00Z"))
    assert deadline(referee) == later
    follow_until_flag(private, read_deadline("None"))
    assert deadline(referee) is None


@pytest.mark.slow
def test_the_site_goes_by_the_stored_deadline(referee):
    [token] = open_league(referee, "ann").values()
    with served(referee, "--submissions", "--until", "2020-01-01 12:00"):
        referee("serve", "r.db", "--submissions", "--port=0", "--until=none", status=2)
    with served(referee, "--submissions") as site:
        assert site.log.read_text().count("Uploads closed at 2020-01-01 12:00 ") == 2
        assert site.send_in(token, bot()).status_code == 403
        set_deadline(referee, read_time("2999-01-01 12:00Z"))
        assert site.send_in(token, bot()).status_code == 202
        site.get(f"/join/{token}")
        wait_until(lambda: "2999-01-01 12:00 UTC" in site.get("/me").text)
    with served(referee, "--submissions", "--until=none") as site:
        assert "Uploads have no deadline." in site.log.read_text()
