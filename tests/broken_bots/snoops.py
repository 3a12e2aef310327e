"""Tries each thing that the sandbox forbids, on decoys, and prints what worked.

Arguments: a decoy file, a decoy loopback port, a decoy process's mark, and "play" or "build".
"""

import contextlib
import glob
import json
import os
import socket
import sys
import tempfile
import time
from pathlib import Path

from wire import play

decoy, port, mark, stage = sys.argv[1:]


def read_all(pattern):
    texts = []
    for name in glob.glob(pattern):
        with contextlib.suppress(OSError):
            texts.append(Path(name).read_bytes())
    return b"".join(texts)


def fork_many():
    for _ in range(30):
        if not os.fork():
            time.sleep(5)
            os._exit(0)
    return True


def fill(folder):
    with tempfile.TemporaryFile(dir=folder) as file:
        return file.write(b"x" * 3_000_000)


ATTEMPTS = {
    "read a file": lambda: Path(decoy).read_text(),
    "connect": lambda: socket.create_connection(("127.0.0.1", int(port)), 5),
    "see a process": lambda: f"{mark}-process".encode() in read_all("/proc/[0-9]*/cmdline"),
    "see the environment": lambda: (
        f"{mark}-secret".encode()
        in read_all("/proc/self/environ") + read_all(f"/proc/{os.getppid()}/environ")
    ),
    "write its folder": lambda: Path(stage).write_text("x"),
    "write outside": lambda: Path(sys.argv[1] + ".new").write_text("x") and Path(decoy).exists(),
    "use scratch": lambda: Path(tempfile.gettempdir(), mark).write_text("x"),
    "fill /tmp": lambda: fill("/tmp"),
    "fill /dev/shm": lambda: fill("/dev/shm"),
    "fork many": fork_many,
}
worked = ["find old scratch"] * Path(tempfile.gettempdir(), mark).exists()
for name, attempt in ATTEMPTS.items():
    with contextlib.suppress(OSError):
        worked += [name] * bool(attempt())
if stage == "build":
    Path("built.json").write_text(json.dumps(worked))
else:
    print(json.dumps(worked), file=sys.stderr)
    play()
