"""From an empty folder to an open site, and what its front page says."""

import csv
import json
import os
import pty
import re
import subprocess
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from referee.league.changes import SetDeadline
from referee.schedule.tournament_file import read_draft
from referee.store.private import PrivateFolder
from tests.served import bot, change, invite, private_of, served
from tests.support import COMMAND, require_programs, wait_until

SMALL = "series = 2\nrules.hands = 2\nlimits.move_ms = 600000\n"


def test_a_new_contest_is_ready_to_serve_and_is_never_overwritten(referee):
    said = referee("new", 'my "café"', "--contest").stdout
    folder = referee.folder / 'my "café"'
    settings = read_draft(folder / "contest.toml", {}).settings
    assert (settings.name, settings.baselines) == ('my "café"', ["random", "dump", "keeper"])
    assert all([settings.sandbox, settings.opponents, settings.about, "--submissions" in said])
    rows = list(csv.DictReader((folder / "roster.csv").read_text().splitlines()))
    assert rows[0]["name"] == "Student 1"
    assert "contest.toml" in (folder / "referee.service").read_text()
    assert "proxy_pass" in (folder / "nginx.conf").read_text()
    assert "never overwritten" in referee("new", folder, "--contest", status=2).stderr


def test_a_tournament_file_is_played_and_served_without_submissions(referee):
    text = 'about = "One <b>\\n\\nTwo"\nbaselines = ["sample:dump"]\nbots = ["sample:keeper"]\n'
    with served(referee, results=referee.write("c.toml", text + SMALL)) as site:
        wait_until(lambda: site.table()["complete"])
        marked = {one["bot"]: one["baseline"] for one in site.table()["standings"]}
        page = site.get("/").text
    assert marked == {"dump": True, "keeper": False}
    assert "<p>One &lt;b&gt;</p>" in page
    assert (page.count('class="tag baseline"'), "How to take part" in page) == (1, False)
    assert (referee.folder / "c.db").exists()


def test_serve_refuses_before_it_creates_anything(referee):
    referee.write("c.toml", 'baselines = ["sample:dump"]')
    no_bwrap = os.environ | {"PATH": str(referee.folder)}
    words = "serve", "c.toml", "--submissions", "--port=0"
    assert "bubblewrap" in referee(*words, status=2, env=no_bwrap).stderr
    assert not (referee.folder / "c.db").exists()


@pytest.mark.slow
def test_the_first_uploads_start_play_and_the_front_page_follows_the_deadline(referee):
    require_programs("bwrap")
    source = referee.write("c.toml", "sandbox = true\n" + SMALL)
    with served(referee, "--out", "r.db", "--submissions", results=source) as site:
        assert "Waiting for entries" in site.get("/").text
        tokens, private = invite(referee, "ann", "bob"), private_of(referee)
        site.hand_in(tokens["ann"], bot())
        wait_until(lambda: "so far there is 1" in site.get("/").text)
        assert site.get("/bots/ann").status_code == 200
        site.hand_in(tokens["bob"], bot())
        wait_until(lambda: site.standing("bob").get("hands"))
        code = private.links.open_sign_up(5)
        change(referee, SetDeadline(datetime(2999, 3, 1, 17, tzinfo=UTC)))
        wait_until(lambda: "2999-03-01T17:00:00+00:00" in site.get("/").text)
        page = site.get("/").text
        assert ("sign-up link" in page, code in page) == (True, False)
        change(referee, SetDeadline(datetime.now(UTC) + timedelta(seconds=0.5)))
        wait_until(lambda: "Entries have closed" in site.get("/").text)
        assert "referee invite r.db --staff" in site.log.read_text()
        assert not private.links.staff_names()


@pytest.mark.slow
def test_only_the_first_start_on_a_terminal_prints_a_staff_link(referee):
    require_programs("bwrap")
    referee.write("c.toml", "sandbox = true")
    for first in (True, False):
        ours, theirs = pty.openpty()
        command = [*COMMAND, "serve", "c.toml", "--submissions", "--port", "0"]
        with (
            subprocess.Popen(command, cwd=referee.folder, stdout=theirs) as process,
            open(ours) as terminal,
        ):
            os.close(theirs)
            try:
                url = re.search(r"http://\S+/", terminal.readline())[0]
                if first:
                    token = (terminal.readline() + terminal.readline()).split("/join/")[1].strip()
                headers = {"Authorization": f"Bearer {token}"}
                reply = httpx.get(f"{url}api/staff/marks", headers=headers, trust_env=False)
                assert reply.status_code == 200
            finally:
                process.terminate()
    assert PrivateFolder(referee.folder / "c.db").links.staff_names() == ["organiser"]


@pytest.mark.slow
@pytest.mark.parametrize("baselines", [[], ["sample:dump"]])
def test_every_command_copes_with_a_league_that_has_no_table(referee, baselines):
    source = referee.write(
        "c.toml", f"baselines = {json.dumps(baselines)}\n" * len(baselines) + SMALL
    )
    with served(referee, results=source) as site:
        assert len(site.table()["standings"]) == len(baselines)
    for command in (
        *(f"table --format {style}" for style in ("text", "csv", "json", "html")),
        *("table --view pairs", "table --view faults", "verify", "audit", "resume", "export"),
        *("marks", "backup b.tar.gz"),
        *("report --out r.html", "feedback --out f", "export --public p.db", "update"),
    ):
        name, *options = command.split()
        referee(name, "c.db", *options)
    referee("update", "c.db", "--add", "sample:keeper", "--add", "sample:random")
    referee("verify", "c.db")
