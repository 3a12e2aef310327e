"""The fair clock: a bot pays for the work it does and the time it idles, not for a busy machine.

A decision costs the larger of two times. One is the CPU time of all the bot's processes since
its last reply. The other is the wall time since it was asked, less its wait for a core.
"""

from collections.abc import Callable
from time import thread_time

from referee.host.process_tree import ProcessTree

INSTANT = 0.001  # a reply this quick needs no reading
FRESH = 0.008  # how long a reading serves, and so the most CPU time that can go unmeasured
_LOOK = 0.010  # between looks at a bot that is thinking
_TICK = 1e-6  # a shorter pause can be lost in rounding, so that a mock clock never moves on
_STALL = 0.100  # to wake this late, the referee itself must have been stopped


class CpuMeter:
    """A bot's CPU time since its last reply, as of the last reading."""

    def __init__(self, tree: ProcessTree, now: Callable[[], float]) -> None:
        self.tree, self.now = tree, now
        self.used = 0.0
        self.replied_at = 0.0
        self.read_at = self.now()

    def read(self) -> None:
        # What it may have used before its last reply belongs to earlier decisions.
        earlier = max(0.0, self.replied_at - self.read_at)
        self.used += max(0.0, self.tree.cpu() - earlier)
        self.read_at = self.now()


class Stopwatch:
    """Times one wait that was not instant."""

    def __init__(self, meter: CpuMeter, allowance: float) -> None:
        meter.read()
        meter.tree.waiting()  # from here on
        self.wall = INSTANT  # less the wait for a core
        self._meter = meter
        self._allowance = allowance
        self._began = self._due = meter.now()
        self._excused = -INSTANT
        self._our_work = thread_time()
        # A bot that never gets a core must not hold up the event for ever.
        self._hard_limit = 20 * allowance + 10

    @property
    def cpu(self) -> float:
        return self._meter.used

    @property
    def used(self) -> float:
        return max(self.cpu, self.wall)

    def next_look(self) -> float:
        """How long to wait before calling `look`."""
        left = self._allowance - self.wall
        pause = min(max(left, _TICK), _LOOK) if left > 0 else _LOOK
        self._due = self._meter.now() + pause
        return pause

    def look(self) -> None:
        # If we woke late, a reply that we find may have come at any time since we were due.
        now = self._meter.now()
        self._meter.read()
        self._excused += self._meter.tree.waiting()
        self.wall = min(now, self._due) - self._began - self._excused
        # Time that we spent reading a flood of its output is the bot's own doing, and no stall.
        before, self._our_work = self._our_work, thread_time()
        stall = now - self._due - (self._our_work - before)
        if stall > _STALL:
            self._began += stall

    @property
    def expired(self) -> bool:
        if self.cpu > self._allowance or self._due - self._began > self._hard_limit:
            return True
        if self.wall < self._allowance:
            return False
        # A wait for a core is counted only when it ends, so ask if one is in progress,
        # and then whether one ended since the last look.
        if self._meter.tree.runnable():
            return False
        just_ended = self._meter.tree.waiting()
        self._excused += just_ended
        self.wall -= just_ended
        return self.wall >= self._allowance
