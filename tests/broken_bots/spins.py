"""Answers at once, while a child of its own computes without end."""

import os

from wire import play

if not os.fork():
    while True:
        pass
play()
