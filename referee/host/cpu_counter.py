"""The kernel's own count of the CPU time of a process and all that it goes on to start.

A child whose parent ignores SIGCHLD leaves no trace in `/proc` once it has ended, but it does here.
"""

import ctypes
import platform
import struct

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK = 1, 1
# An ordinary user must ask to leave the kernel out, though this clock counts its time regardless.
_INHERIT, _EXCLUDE_KERNEL = 1 << 1, 1 << 5
_CLOSE_ON_EXEC = 8
_ATTRIBUTES = struct.Struct("=IIQ24xQ16x")


def open_counter(pid: int) -> int | None:
    """A descriptor from which to read nanoseconds, or None where the system refuses one."""
    number = _PERF_EVENT_OPEN.get(platform.machine())
    if number is None or struct.calcsize("P") != 8:
        return None
    what = _ATTRIBUTES.pack(_SOFTWARE, _ATTRIBUTES.size, _TASK_CLOCK, _INHERIT | _EXCLUDE_KERNEL)
    any_core = no_group = -1
    rest = map(ctypes.c_long, (pid, any_core, no_group, _CLOSE_ON_EXEC))
    counter: int = ctypes.CDLL(None).syscall(
        ctypes.c_long(number), ctypes.create_string_buffer(what), *rest
    )
    return counter if counter >= 0 else None
