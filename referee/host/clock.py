"""The fair clock: a bot pays for the work it does and the time it idles, not for a busy machine.

A decision costs the larger of two times. One is the CPU time of all the bot's processes since
its last reply. The other is the wall time since it was asked, less its wait for a core and
any time for which the referee was stopped.
"""

from collections.abc import Callable
from time import thread_time

from referee.host.process_tree import ProcessTree, reports_waits

INSTANT = 0.001  # a reply this quick needs no reading
FRESH = 0.008  # how long a reading serves, and so the most CPU time that can go unmeasured
_LOOK = 0.010  # between looks at a bot that is thinking, at least
_LONGEST_LOOK = 0.250
_TICK = 1e-6  # a shorter pause can be lost in rounding, so that a mock clock never moves on
# To wake this late with no reason, the referee itself must have been stopped.
_STALL = 0.003
_ROUGH_STALL = 0.020  # where its wait for a core is unknown; a tick on Windows is 16 ms


def clock_notice() -> str:
    """What to tell an organiser where the clock cannot be fair, or else ""."""
    if reports_waits():
        return ""
    return (
        "The clock is plain wall time here, since this system does not report waits for a core. "
        "A busy machine can cost a bot time, so keep it quiet."
    )


def look_interval(move_time: float) -> float:
    """Looks cost CPU time, but a stop of ours that fits between two is charged to the bot."""
    return min(max(move_time / 10, _LOOK), _LONGEST_LOOK)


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
    """Times one wait that was not instant. It charges only for time that it saw pass in silence."""

    def __init__(self, meter: CpuMeter, allowance: float, interval: float = _LOOK) -> None:
        meter.read()
        meter.tree.waiting()  # from here on
        self.wall = INSTANT  # less the wait for a core
        self._meter = meter
        self._allowance, self._interval = allowance, interval
        self._stall = _STALL if reports_waits() else _ROUGH_STALL
        self._pause = 0.0
        self._late = 0.0  # how long after its pause the last look came; not yet charged
        self._our_wait, self._our_work = meter.tree.our_wait(), thread_time()
        self._looked = meter.now()
        # A bot that never gets a core must not hold up the event for ever.
        self._patience = 20 * allowance + 10

    @property
    def cpu(self) -> float:
        return self._meter.used

    @property
    def used(self) -> float:
        return max(self.cpu, self.wall)

    def next_look(self) -> float:
        """How long to wait before calling `look`."""
        left = self._allowance - self.wall
        interval = max(self._interval, look_interval(self.wall))
        self._pause = min(max(left - self._late, _TICK), interval) if left > 0 else _LOOK
        return self._pause

    def look(self, *, answered: bool = False) -> None:
        """Unless it has `answered`, the bot must have been seen silent at the end of the pause."""
        our_wait, our_work, now = self._meter.tree.our_wait(), thread_time(), self._meter.now()
        # From look to look, so that there is no moment at which a stop can go unseen.
        span, queued = now - self._looked, our_wait - self._our_wait
        # Time that we spent reading a flood of its output is the bot's own doing, and no stall.
        if span - self._pause - queued - (our_work - self._our_work) > self._stall:
            span = 0.0  # the stop may have begun at once, and may have held the bot too
        self._our_wait, self._our_work, self._looked = our_wait, our_work, now
        if answered:  # at any time since it was last seen silent
            self.wall += min(max(span - queued, 0.0), self._pause)
        else:
            self.wall += self._late + min(span, self._pause)
            self._late = max(span - self._pause, 0.0)
        self._patience -= max(span, self._pause)
        self._meter.read()
        # Waits that overlap can add up to more than has passed, which must buy no time to come.
        self.wall = max(self.wall - self._meter.tree.waiting(), -self._late)

    def still_silent(self) -> None:
        """The bot has been seen silent since the last look, however late that was."""
        self.wall, self._late = self.wall + self._late, 0.0

    @property
    def expired(self) -> bool:
        if self.cpu > self._allowance or self._patience < 0:
            return True
        if self.wall < self._allowance:
            return False
        # A wait for a core is counted only when it ends, so ask if one is in progress,
        # and then whether one ended since the last look.
        if self._meter.tree.runnable():
            return False
        self.wall -= self._meter.tree.waiting()
        return self.wall >= self._allowance
