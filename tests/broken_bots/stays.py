"""Offers to be kept, and prints its pid and deals. Its argument is a way to go wrong, if any."""

import os
import sys
import threading
import time
from binascii import a2b_base64

import msgpack
from wire import reply, send

how, matches, hoard = "".join(sys.argv[1:2]), 0, b""


def spin():
    while True:
        pass


for text in sys.stdin.buffer:
    message = msgpack.unpackb(a2b_base64(text))
    for event in message.get("events", []):
        if event["kind"] == "deal":
            print("deal", os.getpid(), event["starter"], event["dealer"], file=sys.stderr)
    if message["type"] == "hello":
        matches += 1
        if how == "dies" and matches > 1:
            sys.exit("died")
        print("hello", os.getpid(), message["series"], file=sys.stderr)
        send({"type": "ready", "reuse": how != "declines"})
    elif message["type"] == "turn":
        time.sleep(0.03 * (how == "dawdles" and message["id"] == 1))
        if how == "remembers" and matches > 1:
            message["legal"].reverse()
        send(reply(message) | ({"move": "no"} if how == "errs" and message["id"] == 9 else {}))
        hoard = hoard or b"x" * (60_000_000 if how == "hoards" else 0)
    elif message["type"] == "bye":
        print("bye", os.getpid(), message.get("reuse"), file=sys.stderr)
        if not message.get("reuse") or how == "leaves":
            break
        if how == "spins" and matches == 1:
            threading.Thread(target=spin, daemon=True).start()
