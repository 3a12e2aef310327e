"""The folders that a sandboxed program may write, which are held in memory."""

import os
import sys
from contextlib import suppress

PLACES = ("/tmp", "/dev/shm")
_BYTES_A_FILE = 1024  # the kernel's own estimate, by which it also counts links and attributes


def held_by_files(pid: int) -> int:
    """The memory that the files in this process's scratch folders take, besides their contents.

    A folder's size bounds only the contents, and bubblewrap cannot bound the number of files.
    """
    files, root = 0, f"/proc/{pid}/root"
    with suppress(OSError):  # the process has ended
        # Until bubblewrap has built the sandbox, its folders are the machine's.
        if sys.platform == "linux" and os.stat(root).st_dev != os.stat("/").st_dev:
            usages = [os.statvfs(root + place) for place in PLACES]
            files = sum(usage.f_files - usage.f_ffree for usage in usages)
    return files * _BYTES_A_FILE
