"""Ctrl-C and SIGTERM, for the commands that run workers."""

import os
import signal


def stop_cleanly() -> None:
    """Makes either signal one `KeyboardInterrupt`. Not for a process that runs trio itself."""
    parent = os.getpid()

    def interrupt(*_: object) -> None:
        if os.getpid() != parent:  # a worker so new that it has no handlers of its own
            os._exit(1)
        for number in (signal.SIGINT, signal.SIGTERM):  # a second one must not cut short the stop
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
