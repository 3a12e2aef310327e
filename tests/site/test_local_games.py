"""`referee play --browser`."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from tests.served import bot
from tests.support import COMMAND, require_programs, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@contextmanager
def playing(referee, *words):
    """Gives a client that has the token. The browser that is opened only notes its address."""
    browser = referee.write("browser", '#!/bin/sh\nprintf %s "$1" > opening; mv opening opened\n')
    browser.chmod(0o755)
    with subprocess.Popen(
        [*COMMAND, "play", "--browser", "--move-ms", "600000", *words],
        cwd=referee.folder,
        env=os.environ | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # Tests that a shell runs in the background pass on that they ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            found = re.search(r"(http://127.0.0.1:\d+)/play\?key=(\S+)", process.stdout.readline())
            options = {"params": {"key": found[2]}, "timeout": 120, "trust_env": False}
            with httpx.Client(base_url=found[1], **options) as client:
                client.address = found[0]
                yield client
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            client.said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in client.said) == (0, False), client.said
    wait_until(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def begin(client):
    answer = client.post("/api/games", json={})
    assert answer.status_code == 201, answer.text
    return answer.json()


def finish(client, game):
    while turn := game["turn"]:
        reply = {"id": turn["id"], "move": turn["legal"][0]}
        game = client.post(f"/api/games/{game['id']}", json=reply).json()
    return client.get(f"/api/games/{game['id']}").json()


@pytest.mark.slow
def test_a_game_outlasts_a_reload_and_a_bad_reply_and_answers_only_its_own_page(referee):
    with playing(referee) as client:
        wait_until((referee.folder / "opened").exists)
        assert (referee.folder / "opened").read_text() == client.address
        game = begin(client)
        url, turn = f"/api/games/{game['id']}", game["turn"]
        reply = {"id": turn["id"], "move": turn["legal"][0]}
        strangers = [
            {"params": {"key": "é"}},
            {"params": {"key": ""}},
            {"headers": {"Host": "rebound.example"}},
            {"headers": {"Origin": "http://127.0.0.1:1"}},
            {"headers": {"Origin": "null"}},
        ]
        for how in strangers:
            for request in [("GET", "/play"), ("POST", "/api/games"), ("GET", url), ("POST", url)]:
                assert client.request(*request, json=reply, **how).status_code == 403
        for body in (b"{", b"[]", b'{"id": 1, "move": "ZZ"}'):
            assert client.post(url, content=body).status_code == 400
        assert game["id"] in client.get("/play").text
        assert client.get(url).json() == game
        ours = {"Origin": client.address.partition("/play")[0]}
        assert [client.post(url, json=reply, headers=ours).status_code for _ in "12"] == [200, 400]
        assert begin(client)["id"] != game["id"]
        assert client.get(url).status_code == 404


@pytest.mark.slow
def test_each_game_has_the_bots_files_as_they_are_then(referee):
    require_programs("cc")
    referee("new", "mine", "--language", "c")
    source = next((referee.folder / "mine").glob("*.c"))
    working = source.read_text()
    talker = referee.write("b.py", bot(each_move="print('before')"))
    referee.write("t.toml", "rules.hands = 2")
    with playing(
        referee, "mine", "b.py", "sample:dump", "--rules", "t.toml", "--seed", "1"
    ) as client:
        game = finish(client, begin(client))
        assert (game["ending"]["kind"], len(game["hands"]), game["faults"]) == ("finished", 2, [])
        assert (game["own"], {*game["log"].split()}) == ([1, 2], {"before"})
        source.write_text(working + "\nnot C at all\n")
        refused = client.post("/api/games", json={})
        assert (refused.status_code, "not C at all" in refused.json()["error"]) == (400, True)
        source.write_text(working)
        talker.write_text(bot(each_move="raise ValueError('after')"))
        assert "ValueError: after" in finish(client, begin(client))["faults"][0]["stderr"]
    assert "b had a fault" in client.said


def test_without_the_extra_it_says_what_to_install(referee):
    referee.write("missing/starlette.py", "raise ImportError")
    env = os.environ | {"PYTHONPATH": str(referee.folder / "missing")}
    said = referee("play", "--browser", status=2, env=env).stderr
    assert "play --browser needs Starlette and Hypercorn, from the extra named serve" in said


def test_out_is_refused(referee):
    assert "--browser" in referee("play", "--browser", "--out", "p.db", status=2).stderr
