"""Bots that wait: the referee's own CPU time meanwhile, and 500 hands against a mock server.

python -m tests.benchmarks.waiting [idle]
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

DELAY = 0.3
RUN = [sys.executable, "-m", "referee", "run", "asker.py", "sample:keeper", "--seed", "1"]
ASKER = """
from urllib.request import ProxyHandler, build_opener
from referee.bot import run

server = build_opener(ProxyHandler({}))
run(lambda view: view.legal[int(server.open("http://127.0.0.1:PORT/").read())])
"""
SLEEPER = """
import pathlib, time
from referee.bot import run

run(lambda view: pathlib.Path("asked").touch() or time.sleep(60))
"""


class Mock(ThreadingHTTPServer):
    request_queue_size = 256
    calls = 0


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls += 1
        time.sleep(DELAY)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"0")

    def log_message(self, *_):
        pass


def idle(folder, move_ms):
    """The share of a core that the command and its workers use while one bot is silent."""
    (folder / "asker.py").write_text(SLEEPER)
    options = ["--jobs", "1", "--move-ms", str(move_ms)]
    with subprocess.Popen([*RUN, *options], cwd=folder, stderr=subprocess.DEVNULL) as run:
        while not (folder / "asked").exists():
            assert run.poll() is None
            time.sleep(0.05)
        ours = [run.pid, *(child.pid for child in psutil.Process(run.pid).children())]

        def used():
            return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in ours)

        before = used()
        time.sleep(4)
        share = (used() - before) / 4e9
        run.terminate()
    (folder / "asked").unlink()
    return share


def megabytes(pid):
    """Of a process and all below it, with a shared page counted once."""
    total = 0
    with suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 2**20


def five_hundred_hands(folder):
    server = Mock(("127.0.0.1", 0), Answer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    (folder / "asker.py").write_text(ASKER.replace("PORT", str(server.server_port)))
    options = ["--series", "25", "--concurrency", "100", "--move-ms", "2000", "--strict"]
    load, began, most = os.getloadavg()[0], time.monotonic(), 0
    command = [*RUN, *options, "--format", "json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as run:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, _ = run.communicate(timeout=5)
                break
            most = max(most, megabytes(run.pid))
    seconds = time.monotonic() - began
    assert run.returncode == 0, "there was a fault"
    print(f"{json.loads(output)['hands']} hands, {server.calls:,} calls, no fault: {seconds:.0f} s")
    print(f"{server.calls * DELAY / seconds:.0f} times as quick as the calls one after another")
    print(f"At most {most:,.0f} MB, bots included")
    print(f"Load average: {load:.1f} before, {os.getloadavg()[0]:.1f} after")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for move_ms in (100, 2000, 30_000):
            print(
                f"Waiting under --move-ms {move_ms}: {idle(Path(scratch), move_ms):.1%} of a core"
            )
        if sys.argv[1:] != ["idle"]:
            five_hundred_hands(Path(scratch))
