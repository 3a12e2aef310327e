"""A real `referee serve`, on a free port of this machine."""

import csv
import http.client
import re
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
import psutil

from referee.league.apply import apply
from referee.store.private import PrivateFolder
from referee.store.writer import open_writer
from tests.support import COMMAND, require_programs, wait_until

LEAGUE = """
name = "Autumn"
bots = ["sample:keeper", "sample:dump"]
series = 2
sandbox = true
rules.hands = 2
limits.move_ms = 600000
"""


def bot(first="pass", each_move="pass"):
    return (
        f"import time\nfrom referee.bot import run\n{first}\n"
        f"def choose(view):\n    {each_move}\n    return view.legal[0]\nrun(choose)\n"
    )


def in_league(each_move):
    """For `bot`: it behaves in its test hands, which it knows by there being no sitting out."""
    testing = "view._memory.hello['limits']['faults_per_match'] == 10"
    return f"if {testing}: return view.legal[0]\n    {each_move}"


def open_league(referee, *names, settings=LEAGUE):
    """Plays round 1 into r.db, and returns each entrant's token."""
    require_programs("bwrap")
    referee("run", referee.write("t.toml", settings), "--out", "r.db")
    return invite(referee, *names)


def invite(referee, *names):
    rows = csv.DictReader(referee("invite", "r.db", *names).stdout.splitlines())
    return {row["name"]: row["token"] for row in rows}


def private_of(referee):
    return PrivateFolder(referee.folder / "r.db")


def change(referee, *changes):
    with open_writer(referee.folder / "r.db") as output:
        apply(output, *changes)


class Site(httpx.Client):
    def __init__(self, process, log):
        self.process, self.log = process, log
        said = process.stdout.readline()
        assert said, log.read_text()
        self.url = re.search(r"http://\S+", said)[0]
        super().__init__(base_url=self.url, timeout=60, trust_env=False)

    def table(self):
        return self.get("/api/table").json()

    def standing(self, name):
        return next((one for one in self.table()["standings"] if one["bot"] == name), {})

    def send_in(self, token, contents, name="mybot.py"):
        return self.post(
            "/api/submissions", headers=bearer(token), files={"file": (name, contents)}
        )

    def connect(self, sending=b""):
        connection = socket.create_connection((self.base_url.host, self.base_url.port), 60)
        connection.sendall(sending)
        return connection

    def upload_bytes(self, token, contents):
        return self.bytes_of("/api/submissions", token, {"file": ("notes.txt", contents)})

    def bytes_of(self, path, token, files):
        """The whole request, for a test that sends it in its own time."""
        request = self.build_request("POST", path, headers=bearer(token), files=files)
        headers = b"".join(b"%s: %s\r\n" % header for header in request.headers.raw)
        return b"POST %s HTTP/1.1\r\n%s\r\n%s" % (path.encode(), headers, request.read())

    def submissions(self, token):
        return self.get("/api/me", headers=bearer(token)).json()["submissions"]

    def hand_in(self, token, contents, name="mybot.py"):
        """Returns it once it has been checked."""
        reply = self.send_in(token, contents, name)
        assert reply.status_code == 202, reply.text
        wait_until(lambda: self.submissions(token)[-1]["state"] != "waiting")
        assert self.submissions(token)[-1]["id"] == reply.json()["id"]
        return self.submissions(token)[-1]

    def try_out(self, token, contents, name="mybot.py", **fields):
        files = {"file": (name, contents)}
        return self.post("/api/trials", headers=bearer(token), files=files, data=fields)

    def trial(self, token, number):
        return self.get(f"/api/trials/{number}", headers=bearer(token)).json()

    def answer_to(self, token, reply):
        assert reply.status_code == 202, reply.text
        wait_until(lambda: self.trial(token, reply.json()["id"])["state"] != "waiting")
        return self.trial(token, reply.json()["id"])

    def tried(self, token, contents, name="mybot.py", **fields):
        return self.answer_to(token, self.try_out(token, contents, name, **fields))

    def begin_game(self, token, **wanted):
        return self.post("/api/games", headers=bearer(token), json=wanted)

    def game(self, token, game):
        return self.get(f"/api/games/{game['id']}", headers=bearer(token))

    def move(self, token, game, **reply):
        """By default, the first legal move of the turn that `game` has."""
        reply = reply or {"id": game["turn"]["id"], "move": game["turn"]["legal"][0]}
        return self.post(f"/api/games/{game['id']}", headers=bearer(token), json=reply)

    def wait_for(self, name, version):
        """Until that version has played its whole round."""

        def played():
            table = self.table()
            versions = {one["bot"]: one["version"] for one in table["standings"]}
            return table["complete"] and versions.get(name) == version

        wait_until(played)

    def wait_for_languages(self):
        """Until each has been tested. Every test's site keeps its answers in one cache."""
        wait_until(lambda: "still testing" not in self.get("/manual/").text, 600)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def status_on(connection):
    """Reads one answer, and closes it."""
    with connection, http.client.HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status


def gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


@contextmanager
def served(referee, *options, results="r.db", under=()):
    """`under` is a command that prepares something, and then becomes the site."""
    command = [*under, *COMMAND, "serve", str(results), "--port", "0", *map(str, options)]
    log = referee.folder / "serve.log"
    with (
        log.open("a") as stderr,
        subprocess.Popen(
            command, cwd=referee.folder, stdout=subprocess.PIPE, stderr=stderr, text=True
        ) as process,
    ):
        try:
            with Site(process, log) as site:
                yield site
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
