import os
import time

from wire import line, play, reply


def trickle(turn):
    for byte in line(reply(turn)):
        os.write(1, bytes([byte]))
        time.sleep(0.001 if turn["id"] < 4 else 0)


play(trickle)
