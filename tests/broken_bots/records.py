"""Prints each message that it is sent, and makes an illegal move on turn 25."""

import json
import sys
import time

from wire import play, reply, send


def turn(message):
    print(json.dumps(message), file=sys.stderr)
    time.sleep(0.02 * (message["id"] % 12 == 0))
    send(reply(message) | ({"move": "resign"} if message["id"] == 25 else {}))


play(turn, lambda hello: (print(json.dumps(hello), file=sys.stderr), send({"type": "ready"})))
