"""A real run that stops in the middle until a test lets it go on."""

import subprocess
from contextlib import contextmanager, suppress

from referee.errors import BadInput
from referee.store.reader import open_results
from tests.support import COMMAND, wait_until

# In seat 0 it waits while `hold` exists in the folder `gate`.
WAITS = """
import os, time
from referee.bot import run

def choose(view):
    while view.seat == 0 and os.path.exists({gate!r} + "/hold"):
        time.sleep(0.01)
    return view.legal[{move}]

run(choose)
"""
TOURNAMENT = """
bots = ["sample:keeper", "sample:dump", "entries/*"]
seed = "held"
series = 1
rules.hands = 3
limits.move_ms = 600000
"""


def prepare(referee, gate, sandbox=False):
    """A project whose entry `mine` waits before the run is over. `gate` lies outside it."""
    gate.mkdir(exist_ok=True)
    write_bot(referee, gate)
    referee.write("entries/mine/bot.toml", 'command = ["{python}", "bot.py"]')
    confined = f"sandbox = true\nsandbox_read = ['{gate}']\n" * sandbox
    referee.write("t.toml", confined + TOURNAMENT)


def write_bot(referee, gate, move=0):
    referee.write("entries/mine/bot.py", WAITS.format(gate=str(gate), move=move))


def stored(path):
    with suppress(BadInput), open_results(path) as results:
        return results.stored
    return 0


@contextmanager
def held_run(referee, gate, out="r.db"):
    """Gives the process once it has stored a match. Leaving the block lets it finish."""
    (gate / "hold").touch()
    command = [*COMMAND, "run", "t.toml", "--jobs=1", "--format=json", "--out", out]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=referee.folder, **pipes) as process:
        try:
            wait_until(lambda: process.poll() is not None or stored(referee.folder / out))
            assert process.poll() is None, process.stderr.read()
            yield process
            (gate / "hold").unlink()
            process.printed, process.said = process.communicate(timeout=120)
        finally:
            process.kill()


def interrupted(referee, gate, out="r.db"):
    with held_run(referee, gate, out) as process:
        process.terminate()
        assert process.wait() == 130
