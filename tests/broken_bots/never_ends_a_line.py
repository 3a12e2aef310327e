import os

from wire import before


def ramble():
    while True:
        os.write(1, b"x" * 65536)


before(ramble)
