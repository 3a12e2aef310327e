"""Ctrl-C, SIGTERM and a terminal that closes, for the commands that run workers."""

import os
import signal
import sys


def stop_cleanly() -> None:
    """Makes any of them one `KeyboardInterrupt`. Not for a process that runs trio itself."""
    parent, numbers = os.getpid(), [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        numbers.append(signal.SIGBREAK)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        if os.getpid() != parent:  # a worker with no handler of its own for this one
            os._exit(1)
        for number in numbers:  # a second one must not cut short the stop
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)
