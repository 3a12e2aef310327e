"""A bot's processes on Windows, where a job object holds them however they were started.

Windows ends a job's processes when its last handle closes, so no watchdog is needed.
"""

import ctypes
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import wintypes
from functools import cache
from typing import Any, TypeVar

import psutil
import trio

from referee.host.process_tree import ProcessTree

assert sys.platform == "win32"

T = TypeVar("T")

_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9
_NO_CRASH_DIALOG, _KILL_ON_CLOSE = 0x400, 0x2000
_MAY_END, _MAY_SET_QUOTA = 0x1, 0x100
_SUSPENDED = 0x4
_MORE_DATA = 234


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", wintypes.DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Members(ctypes.Structure):
    _fields_ = (
        ("count", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", ctypes.c_size_t * 1024),
    )


_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
for _opener in (_kernel.CreateJobObjectW, _kernel.OpenProcess, _kernel.GetCurrentProcess):
    _opener.restype = wintypes.HANDLE


class Job(ProcessTree):
    """It reports no CPU time: Windows counts that in ticks of 16 ms, too coarse for a move."""

    _handle: wintypes.HANDLE | None = None

    async def start(self, argv: list[str], **options: Any) -> trio.Process:
        _enclose_ourselves()
        # Suspended, it starts nothing before it is in the job. In its own group, it gets no Ctrl-C.
        flags = _SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        process = await trio.lowlevel.open_process(argv, creationflags=flags, **options)
        self.leader = process.pid
        try:
            self._handle = _new_job()
            access = _MAY_END | _MAY_SET_QUOTA
            leader = wintypes.HANDLE(_checked(_kernel.OpenProcess(access, False, self.leader)))
            try:
                _checked(_kernel.AssignProcessToJobObject(self._handle, leader))
            finally:
                _kernel.CloseHandle(leader)
            psutil.Process(self.leader).resume()
        except BaseException:
            process.kill()
            self.close()
            raise
        return process

    def holds_more_than(self, limit: int) -> bool:
        return sum(self._ask_each(lambda process: process.memory_info().rss)) > limit

    def programs(self) -> set[str]:
        return set(self._ask_each(lambda process: process.name()))

    def strike(self) -> bool:
        living = self._living()
        if living:
            _kernel.TerminateJobObject(self._handle, 1)
        return bool(living)

    def close(self) -> None:
        if self._handle:
            _kernel.CloseHandle(self._handle)
            self._handle = None

    def _ask_each(self, question: Callable[[psutil.Process], T]) -> list[T]:
        answers = []
        for pid in self._living():
            with suppress(psutil.Error, OSError):  # it is ending
                answers.append(question(psutil.Process(pid)))
        return answers

    def _living(self) -> set[int]:
        if not self._handle:
            return set()
        members = _Members()
        whole = _kernel.QueryInformationJobObject(
            self._handle, _PROCESS_LIST, ctypes.byref(members), ctypes.sizeof(members), None
        )
        _checked(whole or ctypes.get_last_error() == _MORE_DATA)
        return set(members.ids[: members.listed])


@cache
def _enclose_ourselves() -> None:
    """So that even a bot that is not yet in its own job ends when this process does."""
    us = wintypes.HANDLE(_kernel.GetCurrentProcess())
    _checked(_kernel.AssignProcessToJobObject(_new_job(), us))


def _new_job() -> wintypes.HANDLE:
    job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
    limits = _Limits(_BasicLimits(flags=_KILL_ON_CLOSE | _NO_CRASH_DIALOG))
    size = ctypes.sizeof(limits)
    _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
    return job


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
