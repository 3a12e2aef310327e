"""The people page's routes, sign-up and forgetting, on a real site."""

import csv
import re
import sqlite3
from contextlib import closing

import pytest

from tests.served import bearer, bot, in_league, invite, open_league, private_of, served
from tests.support import wait_until

pytestmark = pytest.mark.slow
ROSTER = "id;name\n0071;PRIVATE Ann\n0072;PRIVATE Bob\n"


def test_forgetting_erases_an_entry_while_the_site_plays(referee):
    open_league(referee, "other")
    [staff] = map(bearer, invite(referee, "--staff", "carol").values())
    with served(referee, "--submissions") as site:
        made = site.post("/api/staff/roster", headers=staff, content=ROSTER).json()["csv"]
        assert made.startswith("\ufeffid,name,entry,")
        ann, bob = csv.DictReader(made[1:].splitlines())
        site.hand_in(bob["token"], bot("print('kept')"))
        site.hand_in(ann["token"], "raise Exception('SECRET')", "SECRET.py")
        site.hand_in(
            ann["token"], bot("print('SECRET')", in_league("1 / 0  # SECRET")), "SECRET.py"
        )
        site.wait_for(ann["entry"], 1)
        site.wait_for(bob["entry"], 1)
        for page in ("/", "/api/table", f"/bots/{ann['entry']}"):
            assert "PRIVATE" not in site.get(page).text
        assert site.get("/staff/people", headers=bearer(ann["token"])).status_code == 403

        def logged():
            with closing(sqlite3.connect(referee.folder / "r.db")) as database:
                query = "SELECT name FROM logs JOIN entries ON id = bot"
                return {name for (name,) in database.execute(query)}

        def traces():
            files = [one for one in referee.folder.rglob("*") if one.is_file()]
            return [one for one in files if re.search(b"SECRET|PRIVATE Ann", one.read_bytes())]

        assert {ann["entry"], bob["entry"]} <= logged()
        assert referee.folder / "r.db" in traces()
        site.hand_in(bob["token"], bot(each_move=in_league("time.sleep(5)")))  # a long round
        wait_until(lambda: not site.table()["complete"])
        referee("invite", "r.db", "--forget", "0071")
        assert private_of(referee).erasures.pending() == []
        assert traces() == []
        assert ann["entry"] not in logged()
        assert bob["entry"] in logged()
        site.hand_in(bob["token"], bot("print('again')"))
        site.wait_for(bob["entry"], 3)
        assert not site.standing(ann["entry"])


def test_people_sign_up_until_the_places_are_taken(referee):
    open_league(referee, "other")
    [staff] = map(bearer, invite(referee, "--staff", "carol").values())
    with served(referee, "--submissions") as site:
        code = site.post("/api/staff/signup", headers=staff, json={"places": 2}).json()["code"]

        def sign_up(name):
            return site.post("/api/signup", json={"code": code, "name": name})

        assert [sign_up(name).status_code for name in ("OTHER", "", 3)] == [409, 400, 400]
        assert site.submissions(sign_up("ann").json()["token"]) == []
        page = site.post(f"/signup/{code}", data={"name": "<b>Zoë"}).text
        assert "&lt;b&gt;Zoë" in page
        assert "Keep this link" in page
        assert site.get(re.search(r"/join/\w+", page)[0]).headers["location"] == "../me"
        assert sign_up("late").status_code == site.get(f"/signup/{code}").status_code == 403
