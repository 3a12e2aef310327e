"""A whole term, from an empty folder to the marks, with the shell used only where it must be."""

import csv
import io
import re
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from referee.store.reader import open_results
from tests.served import bearer, bot, served
from tests.support import Referee, require_programs, wait_until

ROSTER = """\
Autumn enrolment;;
Student ID;Full name;Alias
007;Zoë Quill;ann
;;
0012;René Ashby;bob
0300;Noor Vance;cyd
0451;Ivo Marsh;dee
0500;Una Thorne;eve
"""
IDS = ["007", "0012", "0300", "0451", "0500"]
RESULTS = "cs101/contest.db"


class Staff:
    def __init__(self, site, token):
        self.site, self.headers = site, bearer(token)

    def get(self, path):
        reply = self.site.get(f"/api/staff/{path}", headers=self.headers)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def post(self, path, expected=200, **body):
        reply = self.site.post(f"/api/staff/{path}", headers=self.headers, json=body)
        assert reply.status_code == expected, reply.text
        return reply.json()

    def marks(self):
        return {row["entry"]: row for row in self.get("marks")["marks"]}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def in_hours(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%MZ}"


def names(site):
    return {one["bot"] for one in site.table()["standings"]}


def move_ms(referee):
    with open_results(referee.folder / RESULTS) as results:
        return results.plan.limits.move_ms


def edit(file, **values):
    text = file.read_text("utf-8")
    for key, value in values.items():
        text, found = re.subn(f"(?m)^{key} = .*", f"{key} = {value}", text)
        assert found == 1, key
    file.write_text(text, "utf-8")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_term_from_an_empty_folder_to_the_marks(referee, tmp_path_factory):
    require_programs("bwrap")
    referee("new", "cs101", "--contest")
    contest = referee.folder / "cs101/contest.toml"
    edit(contest, series=2, move_ms=600000, preset='"classic"\nhands = 2')

    with served(referee, "--submissions", results=contest) as site:
        [link] = rows_of(referee("invite", RESULTS, "--staff", "teacher").stdout)
        staff = Staff(site, link["token"])
        roster = ROSTER.replace("\n", "\r\n").encode("cp1252")
        sent = site.post("/api/staff/roster?name=Alias", headers=staff.headers, content=roster)
        assert sent.status_code == 200, sent.text
        links = rows_of(sent.json()["csv"].removeprefix("\ufeff"))
        assert [row["Student ID"] for row in links] == IDS
        tokens = {row["entry"]: row["token"] for row in links}
        staff.post("league", until=in_hours(24))

        assert site.hand_in(tokens["dee"], "def choose(:")["state"] == "rejected"
        for name in ("ann", "bob", "cyd"):
            assert site.hand_in(tokens[name], bot(f"# {name}"))["state"] == "accepted"
        site.wait_for("cyd", 1)
        statuses = [staff.marks()[name]["status"] for name in tokens]
        assert statuses == ["playing", "playing", "playing", "rejected", "no upload"]

        # Her new bot is slow, so its round is in play all through the backup.
        site.hand_in(tokens["ann"], bot(each_move="time.sleep(0.01)"))
        wait_until(lambda: not site.table()["complete"])
        elsewhere = tmp_path_factory.mktemp("elsewhere")
        assert referee("backup", RESULTS, elsewhere / "b.tar.gz").stderr == ""
        site.hand_in(tokens["ann"], bot("# her third"))

        staff.post("league", 409, final=1)
        staff.post("league", until=in_hours(-1))
        staff.post("entries/bob", until=in_hours(24))
        assert site.send_in(tokens["ann"], bot()).status_code == 403
        # It plays far worse than ann's, since the play-off of two equal bots would take minutes.
        late = bot("# late", each_move="return view.legal[-1]")
        assert site.hand_in(tokens["bob"], late)["state"] == "accepted"
        site.wait_for("bob", 2)
        staff.post("league", 409, final=1)
        staff.post("entries/bob", until=None)

        staff.post("entries/cyd", status="disqualified", reason="Copied from a friend")
        wait_until(lambda: "cyd" not in names(site))

        edit(contest, move_ms=500000)
        told = staff.get("settings")
        assert ("move_ms" in str(told["changes"]), told["replay"]) == (True, True)
        staff.post("settings", digest=told["digest"])
        wait_until(lambda: move_ms(referee) == 500000)
        wait_until(lambda: referee.json("table", RESULTS)["complete"])

        staff.post("league", frozen=True)
        frozen = site.table()["standings"]
        staff.post("league", final=1)
        site.process.kill()

    with served(referee, "--submissions", results=contest) as site:
        staff = Staff(site, link["token"])
        wait_until(lambda: staff.get("final")["state"] == "played", 180)
        assert all(staff.marks()[name]["final"] for name in ("ann", "bob"))
        assert referee.json("table", RESULTS)["complete"]
        contest_tab = partial(site.get, "/staff/contest", headers=staff.headers)
        wait_until(lambda: "See the whole audit" in contest_tab().text)
        assert site.table()["standings"] == frozen
        staff.post("league", frozen=False)
        wait_until(lambda: site.table()["complete"] and site.table()["standings"] != frozen)
        assert names(site) == {"ann", "bob", "random", "dump", "keeper"}

        download = site.get("/staff/marks.csv", headers=staff.headers).content
        assert download.startswith(b"\xef\xbb\xbf")
        marks = rows_of(download.decode("utf-8-sig"))
        assert [row["Student ID"] for row in marks] == IDS
        assert marks[0]["Full name"] == "Zoë Quill"
        statuses = [row["status"] for row in marks]
        assert statuses == ["playing", "playing", "disqualified", "rejected", "no upload"]
        assert [row["version"] for row in marks[:2]] == ["3", "2"]
        assert marks[0]["vs keeper"] in ("ahead", "behind", "unsure")
        actions = staff.get("actions")["actions"]
        assert sum(one["by"] == "teacher" for one in actions) >= 9
        public = "".join(site.get(page).text for page in ("/", "/api/table", "/bots/ann"))
        assert not re.search("Quill|Ashby|Copied from", public)
    referee("verify", RESULTS)

    before = files_in(referee.folder)
    subprocess.run(["tar", "-xzf", "b.tar.gz"], cwd=elsewhere, check=True)
    [folder] = elsewhere.glob("cs101-*")
    with served(Referee(folder), "--submissions", results="contest.toml") as site:
        site.wait_for("ann", 2)
        assert len(site.submissions(tokens["ann"])) == 2
        assert Staff(site, link["token"]).marks()["cyd"]["status"] == "playing"
        site.hand_in(tokens["eve"], bot("# only in the copy"))
        site.wait_for("eve", 1)
    Referee(folder)("verify", "contest.db")
    assert files_in(referee.folder) == before
