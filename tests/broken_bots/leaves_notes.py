"""Says which notes it found, and leaves its own. The test gives it a session keyring."""

import ctypes
import fcntl
import json
import os
import struct
import sys

from wire import play, reply, send

add_key, keyctl = map(int, sys.argv[1:])
call = ctypes.CDLL(None).syscall
SESSION, SEARCH = ctypes.c_long(-3), 10


def has_key(name):
    return call(keyctl, SEARCH, SESSION, b"user", name, 0) > 0


def lists_key(name):
    try:
        with open("/proc/keys") as keys:
            return name in keys.read()
    except OSError:
        return False


def is_locked(byte):
    asked = struct.pack("hhqqi", fcntl.F_WRLCK, 0, byte, 1, 0)
    return struct.unpack("hhqqi", fcntl.fcntl(own, fcntl.F_GETLK, asked))[0] != fcntl.F_UNLCK


def is_flocked():
    try:
        fcntl.flock(own, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def look(turn):
    """By its first turn, every seat has left its notes."""
    if turn["id"] == 1:
        found = {
            "the organiser's key": has_key(b"decoy"),
            "its name": lists_key("decoy"),
            "a key": has_key(b"note"),
            "a lock": is_locked(1),
            "an open file's lock": is_locked(2),
            "a flock": is_flocked(),
        }
        print(json.dumps([name for name, there in found.items() if there]), file=sys.stderr)
    send(reply(turn))


own = os.open(__file__, os.O_RDONLY)
call(add_key, b"user", b"note", b"8S", ctypes.c_size_t(2), SESSION)
fcntl.lockf(own, fcntl.LOCK_SH, 1, 1)
fcntl.fcntl(own, fcntl.F_OFD_SETLK, struct.pack("hhqqi", fcntl.F_RDLCK, 0, 2, 1, 0))
fcntl.flock(own, fcntl.LOCK_SH)
play(look)
