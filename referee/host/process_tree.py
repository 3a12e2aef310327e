"""A bot's processes, all of them: what they use, and how to end them.

A process belongs to the tree if its parent does, if it is in the first one's session, or if it
has the tree's tag in its environment. The tag finds those that left both behind.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from referee.host.scratch import held_by_files

TAG = "REFEREE_FAMILY"
KILL_SECONDS = 5
_OWN_SCHEDSTAT = "/proc/thread-self/schedstat"
_THREADS_EXCUSED = 4  # a reply may pass through a few threads in turn
_CROWD = 8  # more threads than this wait side by side, not in turn
_COUNTER_LAG = 0.01  # a counter that is further behind `/proc` is missing something
_WARY_SECONDS = 1  # for which a tree is read often, after a child has ended and left no trace
_SEARCH_SECONDS = 0.1  # until the next search for new processes
_QUIET_SEARCH_SECONDS = 2  # likewise, if none has started since the search before


class ProcessTree:
    """Works on any system, but knows nothing of CPU time."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.leader = 0  # set once it has started
        self.confined = False

    def cpu(self) -> float:
        """CPU seconds used since the last call."""
        return 0.0

    def count_descendants(self) -> None:
        """Has `cpu` include children that nobody waits for. Call it before the leader has any."""

    def needs_watching(self) -> bool:
        """Whether its children's CPU time may be lost unless `cpu` is called very often."""
        return False

    def open_files(self) -> Iterator[os.stat_result]:
        return iter(())

    def waiting(self) -> float:
        """Seconds spent waiting for a core, behind others' work, since the last call."""
        return 0.0

    def our_wait(self) -> float:
        """Seconds that the calling thread has itself spent waiting for a core, in all."""
        return 0.0

    def runnable(self) -> bool:
        return False

    def resident(self) -> int:
        """Bytes, with a shared page counted once for each process."""
        import psutil

        held = 0
        with suppress(psutil.Error):
            leader = psutil.Process(self.leader)
            for process in [leader, *leader.children(recursive=True)]:
                with suppress(psutil.Error):
                    held += process.memory_info().rss
        return held

    def holds_more_than(self, limit: int) -> bool:
        return self.resident() > limit

    def suspend(self, stopped: bool = True) -> None:
        import psutil

        for pid in self._living():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                (process.suspend if stopped else process.resume)()

    def programs(self) -> set[str]:
        """The names of those that it is running."""
        import psutil

        names = set()
        with suppress(psutil.Error):
            leader = psutil.Process(self.leader)
            for process in [leader, *leader.children(recursive=True)]:
                names.add(process.name())
        return names

    def interrupt_python(self) -> bool:
        """Has each Python in it print where it is, as at Ctrl-C. Says whether there was any."""
        import psutil

        found = False
        for pid in self._living() if self.leader and sys.platform != "win32" else ():
            with suppress(psutil.Error):
                # Not the others, since bubblewrap would end before its bot had said anything.
                if (process := psutil.Process(pid)).name().lower().startswith("python"):
                    process.send_signal(signal.SIGINT)
                    found = True
        return found

    def strike(self) -> bool:
        """Sends each process its death, and says whether any was still running."""
        # Look first: once a parent is dead, its children may be known by nothing.
        living = self._living()
        if self.leader and sys.platform != "win32":
            # macOS refuses to signal a group of zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader, signal.SIGKILL)
        for pid in living:
            with suppress(OSError):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        return bool(living)

    def kill(self) -> None:
        """Blocks until none is left running, so it is for a process that is about to exit."""
        deadline = time.monotonic() + KILL_SECONDS
        while self.strike() and time.monotonic() < deadline:
            time.sleep(0.0005)

    def _living(self) -> set[int]:
        import psutil

        living = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError, SystemError):  # macOS raises all three
                if process.environ().get(TAG) == self.tag:
                    tree = [process, *process.children(recursive=True)]
                    living |= {one.pid for one in tree if one.status() != psutil.STATUS_ZOMBIE}
        return living


class _Stat(NamedTuple):
    state: bytes
    parent: int
    session: int
    reaped_cpu: float  # of the children it has waited for
    threads: int
    started: int
    resident: int


class LinuxProcessTree(ProcessTree):
    """Reads `/proc` directly, since a reading is taken every few milliseconds of play."""

    def __init__(self, tag: str, elders: set[int]) -> None:
        super().__init__(tag)
        self._elders = elders  # older than the tree, so no part of it
        self._strangers: set[int] = set()
        self._members: set[int] = set()
        self._newest_pid = b""
        self._next_search = 0.0
        self._unmetered = False  # a process has started, somewhere, since `cpu` was called
        self._own_cpu: dict[int, float] = {}
        self._reaped_cpu: dict[int, float] = {}
        self._ran: dict[str, int] = {}
        self._waited: dict[str, int] = {}
        self._counter: int | None = None
        # CPU seconds in all: as found in `/proc`, on the counter, and given by `cpu`.
        self._seen = self._counted = self._reported = 0.0
        self._wary_until = 0.0

    def count_descendants(self) -> None:
        from referee.host.cpu_counter import open_counter

        self._counter = open_counter(self.leader)

    def cpu(self) -> float:
        self._seen += self._cpu_in_proc()
        if self._counter is not None:
            self._counted = int.from_bytes(os.read(self._counter, 8), sys.byteorder) / 1e9
        # The kernel stops counting a process that runs a program which it may not read.
        used = max(0.0, max(self._seen, self._counted) - self._reported)
        self._reported += used
        return used

    def needs_watching(self) -> bool:
        return self._seen > self._counted + _COUNTER_LAG and time.monotonic() < self._wary_until

    def open_files(self) -> Iterator[os.stat_result]:
        self._look_if_any_started()
        for pid in self._members:
            with suppress(*_GONE):
                for number in os.listdir(f"/proc/{pid}/fd"):
                    with suppress(OSError):
                        yield os.stat(f"/proc/{pid}/fd/{number}")

    def strike(self) -> bool:
        if self._counter is not None:
            counter, self._counter = self._counter, None
            os.close(counter)
        return super().strike()

    def _cpu_in_proc(self) -> float:
        self._look_if_any_started()
        changed, self._unmetered = self._unmetered, False
        own = {pid: seconds for pid in self._members if (seconds := _cpu_clock(pid))}
        used = sum(max(0, seconds - self._own_cpu.get(pid, 0)) for pid, seconds in own.items())
        # Where waits are not reported, nor are starts, and a child may have come and gone unseen.
        unseen = len(self._own_cpu) > 1 and not reports_waits()
        if changed or unseen or own.keys() != self._own_cpu.keys():
            # A child that has ended shows in its parent, along with what was already counted.
            reaped = {pid: stat.reaped_cpu for pid in own if (stat := _stat(pid))}
            grown = sum(seconds - self._reaped_cpu.get(pid, 0) for pid, seconds in reaped.items())
            counted = sum(
                seconds + self._reaped_cpu.get(pid, 0)
                for pid, seconds in self._own_cpu.items()
                if pid not in own
            )
            used += max(0, grown - counted)
            self._reaped_cpu = reaped
            if counted > grown:
                self._wary_until = time.monotonic() + _WARY_SECONDS
        self._own_cpu = own
        return used

    def waiting(self) -> float:
        ran, waited = {}, {}
        for thread in self._threads():
            if fields := _read(f"{thread}/schedstat").split():
                ran[thread], waited[thread] = int(fields[0]), int(fields[1])
        runs = {thread: total - self._ran.get(thread, 0) for thread, total in ran.items()}
        waits = {thread: total - self._waited.get(thread, 0) for thread, total in waited.items()}
        self._ran, self._waited = ran, waited
        return excused(runs, waits) / 1e9

    def our_wait(self) -> float:
        return int(_read(_OWN_SCHEDSTAT).split()[1]) / 1e9 if reports_waits() else 0.0

    def runnable(self) -> bool:
        return any(b") R " in _read(f"{thread}/stat") for thread in self._threads())

    def resident(self) -> int:
        return sum(stat.resident for pid in self._members if (stat := _stat(pid)))

    def suspend(self, stopped: bool = True) -> None:
        told: set[int] = set()
        self._look_if_any_started()
        while new := self._members - told:  # one may have forked meanwhile
            for pid in new:
                with suppress(OSError):
                    os.kill(pid, signal.SIGSTOP if stopped else signal.SIGCONT)
            told |= new
            if stopped:
                self._look_if_any_started()

    def holds_more_than(self, limit: int) -> bool:
        self._look_if_any_started()
        resident = {pid: stat.resident for pid in self._members if (stat := _stat(pid))}
        if self.confined:  # any process inside the sandbox shows the same folders
            limit -= next(filter(None, map(held_by_files, self._members - {self.leader})), 0)
        # Resident size counts a page once for each fork that shares it. The exact figure is slow.
        return sum(resident.values()) > limit and (
            sum(_proportional_size(pid, size) for pid, size in resident.items()) > limit
        )

    def _living(self) -> set[int]:
        self._strangers.clear()  # one caught in the middle of `exec` shows no environment
        self._look()
        # A process whose first thread has ended looks like a zombie while the others run on.
        return {
            pid
            for pid in self._members
            if (stat := _stat(pid)) and (stat.state != b"Z" or stat.threads > 1)
        }

    def _look_if_any_started(self) -> None:
        newest = os.pread(_load_average(), 100, 0).rpartition(b" ")[2]
        if (now := time.monotonic()) > self._next_search or newest != self._newest_pid:
            # Under gVisor, which reports no waits, that file never changes.
            quiet = newest == self._newest_pid and reports_waits()
            self._next_search = now + (_QUIET_SEARCH_SECONDS if quiet else _SEARCH_SECONDS)
            self._newest_pid, self._unmetered = newest, True
            self._look()

    def _look(self) -> None:
        present = pids()
        self._members &= present
        self._strangers &= present
        self._elders &= present
        new = present - self._members - self._strangers - self._elders
        stats = {pid: stat for pid in new if (stat := _stat(pid))}
        mark = f"{TAG}={self.tag}".encode()
        for pid in sorted(stats, key=lambda pid: (stats[pid].started, pid)):
            stat = stats[pid]
            ours = (
                stat.parent in self._members
                or 0 < self.leader == stat.session
                or mark in _read(f"/proc/{pid}/environ", 1 << 18)
            )
            (self._members if ours else self._strangers).add(pid)

    def _threads(self) -> list[str]:
        threads = []
        for pid in self._members:
            with suppress(*_GONE):
                threads += [f"/proc/{pid}/task/{tid}" for tid in os.listdir(f"/proc/{pid}/task")]
        return threads


def new_tree(tag: str, *, started: bool = False) -> ProcessTree:
    """Call this before the leader starts, or say that it has."""
    if os.path.exists("/proc/self/stat"):
        return LinuxProcessTree(tag, set() if started else pids())
    return ProcessTree(tag)


def excused(runs: dict[str, int], waits: dict[str, int]) -> int:
    """How long a busy machine held a bot up, given how long each of its threads ran and waited."""
    work = sum(runs.values())
    # A wait behind the bot's other threads is its own doing.
    beyond = [max(0, wait - (work - runs[thread])) for thread, wait in waits.items() if wait > 0]
    return sum(sorted(beyond)[-1 if len(beyond) > _CROWD else -_THREADS_EXCUSED :])


@cache
def reports_waits() -> bool:
    """Whether this system says how long a thread has waited for a core."""
    return any(map(int, _read(_OWN_SCHEDSTAT).split()))  # a kernel with it switched off gives zeros


def pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


@cache
def _load_average() -> int:
    """Its last field is the newest process id, which is far cheaper than listing them all."""
    return os.open("/proc/loadavg", os.O_RDONLY)


_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)


def _read(path: str, size: int = 4096) -> bytes:
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, size)
        finally:
            os.close(file)
    except _GONE:
        return b""


def _stat(pid: int) -> _Stat | None:
    # The fields follow the program's name, which may itself hold spaces and brackets.
    fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    if not fields:
        return None
    return _Stat(
        state=fields[0],
        parent=int(fields[1]),
        session=int(fields[3]),
        reaped_cpu=(int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"),
        threads=int(fields[17]),
        started=int(fields[19]),
        resident=int(fields[21]) * os.sysconf("SC_PAGE_SIZE"),
    )


def _cpu_clock(pid: int) -> float:
    """Exact, and includes ended threads. The id is the one `clock_getcpuclockid` would give."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0.0


def _proportional_size(pid: int, resident: int) -> int:
    _, found, rest = _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")
    if found:
        return int(rest.split()[0]) * 1024
    stat = _stat(pid)  # it has just ended, or is hiding its maps
    return min(resident, stat.resident) if stat else 0
