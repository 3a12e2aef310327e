import os

from wire import before


def chatter():
    while True:
        os.write(1, b"chatter\n" * 1000)


before(chatter)
