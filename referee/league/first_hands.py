"""Has an upload play ten hands, so that one which plainly cannot play never replaces one that can.

The deals are not the league's, and are the same for every upload, so luck cannot change a verdict.
"""

from collections import Counter
from itertools import count
from typing import NamedTuple

import trio
from msgspec.structs import asdict, replace

from referee.bots.manifest import Bot, Excluded
from referee.bots.samples import program_of
from referee.game.faults import Fault
from referee.game.match import Deals, Finished, Match
from referee.game.view import Bye, Hello, Turn
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.process_tree import reports_waits
from referee.league.match import Seat, play_live
from referee.schedule.settings import Settings

HANDS = 10
_TOO_MANY = HANDS // 2
_SECONDS = 10
_FAILING_SECONDS = 60  # a bot starts afresh after each fault, and may be slow to start
_WALL_CLOCK_ALLOWANCE = 10
_IN_PLAIN_WORDS = {
    "crash": "crashed",
    "timeout": "ran out of time",
    "illegal": "made an illegal move",
    "memory": "used too much memory",
}


class FirstHands(NamedTuple):
    bot: Bot  # ready to play
    settings: Settings


def refusal_after(job: FirstHands) -> Excluded | None:
    """A hand that the cap on time cuts short, or leaves unplayed, is not held against the bot."""
    hands, faults = run_async(_play, *job)
    if len(faults) < _TOO_MANY:
        return None
    ((usual, times),) = Counter(one.in_brief for one in faults).most_common(1)
    fault = next(one for one in faults if one.in_brief == usual)
    how_often = (
        f"each of its first {hands}" if hands == len(faults) else f"{len(faults)} of {hands}"
    )
    did = _IN_PLAIN_WORDS.get(fault.kind, "faulted") if times == len(faults) else "faulted"
    reason = f"it {did} in {how_often} test hands: {usual}"
    return Excluded(job.bot.name, reason, fault.stderr or fault.got)


async def _play(bot: Bot, settings: Settings) -> tuple[int, list[Fault]]:
    rules, began = settings.rules, trio.current_time()
    told = asdict(settings.limits) | {"faults_per_match": HANDS}
    hands, faults = 0, list[Fault]()
    cap = trio.CancelScope(deadline=began + _SECONDS)

    def note(finished: Finished) -> None:
        nonlocal hands
        hands += 1
        faults.extend(one.fault for one in finished.faults)
        if hands == HANDS or len(faults) == _TOO_MANY:
            raise _Decided
        cap.deadline = began + (_FAILING_SECONDS if 2 * len(faults) >= hands else _SECONDS)

    async with hosting(_allowed(settings.limits), settings.sandbox) as seat:
        with cap:
            # Matches are as long as the league's, so that a bank has no more hands to last.
            series = range(min(settings.series, settings.series_per_match))
            for number in count():
                places = {one: f"first/{number}/{one}" for one in series}
                match = Match(rules, told, Deals("first hands", places, f"bot/first/{number}"))
                seats: list[Seat] = [_FirstLegal() for _ in range(rules.players)]
                seats[number % rules.players] = seat(program_of(bot), bot.wire)
                try:
                    await play_live(match, seats, note)
                except _Decided:
                    break
    return hands, faults


def _allowed(limits: Limits) -> Limits:
    """Where the clock cannot leave out the wait for a core, only a gross overrun is a fault."""
    times = 1 if reports_waits() else _WALL_CLOCK_ALLOWANCE
    return replace(limits, move_ms=limits.move_ms * times, start_ms=limits.start_ms * times)


class _Decided(Exception):
    pass


class _FirstLegal:
    """An opponent that needs no process."""

    bank_left_ms = 0

    async def start(self, hello: Hello) -> None:
        pass

    async def choose(self, turn: Turn) -> str:
        return turn["legal"][0]

    async def leave(self, bye: Bye) -> None:
        pass
