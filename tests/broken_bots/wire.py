"""The least that a bot needs, for the others here to break in one way each."""

import os
import sys
from binascii import a2b_base64, b2a_base64

import msgpack


def line(message):
    return b2a_base64(msgpack.packb(message))


def send(message):
    os.write(1, line(message))


def reply(turn):
    return {"id": turn["id"], "move": turn["legal"][0]}


def play(turn=lambda message: send(reply(message)), hello=lambda _: send({"type": "ready"})):
    for text in sys.stdin.buffer:
        message = msgpack.unpackb(a2b_base64(text))
        if message["type"] == "bye":
            return
        {"hello": hello, "turn": turn}.get(message["type"], bool)(message)


def before(action, turns=(1,)):
    """Plays well, but does something first on some turns."""

    def turn(message):
        if message["id"] in turns:
            action()
        send(reply(message))

    play(turn)
