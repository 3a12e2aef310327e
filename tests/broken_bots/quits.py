"""Arguments: how (exit, segfault, stdin or stdout) and when (start, hello, ready, turn or move)."""

import os
import signal
import sys
import time

from wire import play, reply, send

how, when = sys.argv[1:]


def step(name):
    if name == when:
        print("last words", file=sys.stderr)
        if how == "exit":
            sys.exit(3)
        if how == "segfault":
            os.kill(os.getpid(), signal.SIGSEGV)
        os.close(0 if how == "stdin" else 1)
        time.sleep(600)


step("start")
play(
    lambda turn: (step("turn"), send(reply(turn)), step("move")),
    lambda _: (step("hello"), send({"type": "ready"}), step("ready")),
)
