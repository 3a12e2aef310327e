"""Fails on what the argument names: a new key, a new event, a reshuffle or a larger table."""

import sys

from wire import play, reply, send

KINDS = {"deal", "play", "draw", "pass", "skip", "suit", "reshuffle", "end"}


def turn(message):
    kinds = {event["kind"] for event in message["events"]}
    trouble = {
        "key": "added_later" in message,
        "event": kinds - KINDS,
        "reshuffle": "reshuffle" in kinds,
        "table": len(message["counts"]) > 2,
    }
    assert not trouble[sys.argv[1]]
    send(reply(message))


play(turn)
