"""The one way to try a bot: admit it, and play it some private hands until a rule says to stop.

A `Tryout` stores nothing, and shares no deal or process with a league. An upload's test hands are
one use of it, and a site's trial is another.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from math import inf
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Self

import trio
from msgspec.structs import replace

from referee.bots.manifest import Bot, Excluded
from referee.bots.references import uploaded
from referee.bots.sources import in_authors_terms
from referee.game.faults import Fault, HandFault
from referee.game.match import Deals, Match
from referee.game.view import Bye, Hello, Turn
from referee.host.diagnosis import for_entrant
from referee.host.limits import Limits
from referee.host.log import Log
from referee.host.player import Player
from referee.host.slips import innermost_call
from referee.league.admission import admit
from referee.league.context import Context
from referee.league.match import MatchJob, Seat, Worker
from referee.schedule.matches import MatchRecord
from referee.schedule.settings import Settings
from referee.store.records import HandId, HandRow, PlayedMatch

TRIED = 0  # the tried bot's entry, in the record of a private match
_BYTES_A_MOVE = 2000
IN_PLAIN_WORDS = {
    "crash": "crashed",
    "timeout": "ran out of time",
    "illegal": "made an illegal move",
    "memory": "used too much memory",
}


class TriedHand(NamedTuple):
    match: MatchRecord
    row: HandRow
    faults: list[HandFault]  # of every seat


class Tryout:
    """What the tried bot has done so far, also in a match that was cut short.

    `bots` are ready to play, and are listed by entry. An entry in `seats` is played by that seat,
    and any that has no bot makes the first legal move. Neither takes a process. Between two `with`
    blocks it holds no process at all, and can be pickled.
    """

    def __init__(
        self, settings: Settings, bots: Sequence[Bot], seats: Mapping[int, Seat] | None = None
    ) -> None:
        self.settings, self.bots, self._seats = settings, bots, seats or {}
        self.matches: list[PlayedMatch] = []  # those that were finished
        self.finished: dict[HandId, TriedHand] = {}  # at the tried bot's tables
        self.faults: list[Fault] = []
        self.moves = 0  # that were legal
        self.bytes_printed = 0  # during those
        self.starting = 0.0  # seconds of wall time that matches took to begin
        # What it printed while choosing, by how many events the hand had by then.
        self.printed = defaultdict[HandId, dict[int, str]](dict)
        self._worker, self._log = Worker(), Log()
        # These two are of the match under way.
        self._seat: _TriedSeat | None = None
        self._players: Sequence[Player] = ()
        self._earlier_hands, self._earlier_seconds, self._earlier_charges = 0, 0.0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    @property
    def hands(self) -> int:
        """Those that it has finished or faulted in."""
        return self._earlier_hands + (self._seat.hands if self._seat else 0)

    @property
    def seconds(self) -> float:
        """What it has been charged, less any move or start that is under way."""
        return self._earlier_seconds + (self._seat.player.charged if self._seat else 0)

    @property
    def charges(self) -> float:
        """The same for all the bots together."""
        return self._earlier_charges + sum(player.charged for player in self._players)

    @property
    def log(self) -> Log:
        log = deepcopy(self._log)
        log.add(self._seat.player.log.contents() if self._seat else b"")
        return log

    def way_back(self) -> Callable[[], None]:
        """A function that forgets the matches, hands, faults and output from now on."""
        was = [*self.matches], {**self.finished}, [*self.faults], self.log

        def go_back() -> None:
            self.matches, self.finished, self.faults, self._log = was

        return go_back

    def play(
        self,
        record: MatchRecord,
        deals: Deals,
        limits: Limits,
        enough: Callable[[], bool],
        seconds: float = inf,
        scored: Callable[[TriedHand], object] = bool,
    ) -> PlayedMatch | None:
        """Returns None if it stopped early: before a move because of `enough`, or at any moment
        because its `seconds` were up. `scored` is called after each hand.
        """
        settings, known = self.settings, range(len(self.bots))
        began: float | None = monotonic()

        def seating(match: Match, players: Sequence[Player]) -> list[Seat]:
            self._players = players
            seats: list[Seat] = []
            for entry, player in zip(record.entries, players, strict=True):
                if entry == TRIED:
                    self._seat = _TriedSeat(self, record, match, player, enough)
                    seats.append(self._seat)
                elif entry in known:
                    seats.append(_StoppableSeat(self._seats.get(entry, player), enough))
                else:
                    seats.append(_FirstLegal())
            return seats

        def greeted() -> None:
            nonlocal began
            if began is not None:
                self.starting, began = self.starting + monotonic() - began, None

        def keep(row: HandRow, faults: list[HandFault]) -> None:
            hand = TriedHand(record, row, faults)
            if self._seat:
                self.finished[HandId(record.id, *row[:2])] = hand
            scored(hand)

        # A bot's process starts only when it is greeted, so one that holds a place costs nothing.
        seated = [self.bots[entry if entry in known else TRIED] for entry in record.entries]
        job = MatchJob(record, seated, deals, settings.rules, limits, settings.sandbox)
        job = job._replace(reuse=settings.reuse, greeted=greeted, scored=keep, seconds=seconds)
        try:
            played = self._worker.play(job, seating)
        except trio.TooSlowError:
            return None
        finally:
            self._earlier_hands, self._earlier_seconds = self.hands, self.seconds
            self._earlier_charges, self._log = self.charges, self.log
            self._seat, self._players = None, ()
        self.matches.append(played)
        return played


def admitted(
    context: Context, settings: Settings, file: Path, name: str, kept: Path | None = None
) -> Bot | Excluded:
    """An entrant's file, built and ready to play from a copy beside the context's path."""
    file.open("rb").close()  # a file that we lost is no fault of theirs
    bot = uploaded(file, name, settings.intake)
    if isinstance(bot, Excluded):
        return bot
    (found,) = admit(context, settings, [bot], {}, None, kept)
    if found.refusal and found.refusal.output.startswith("bwrap: "):
        # The sandbox works now, but may have failed for a moment. Any bot can print this, so it
        # earns a second try and no more.
        (found,) = admit(context, settings, [bot], {}, None, kept)
    if refusal := found.refusal:
        reason = for_entrant(refusal.reason)
        if reason.startswith("no ready within"):
            reason += _stopped_at(refusal.output)
        return replace(refusal, reason=reason)
    return found.bot


def told_to_author(fault: Fault, bot: Bot) -> str:
    """For an entrant, who cannot change the limits."""
    where = _stopped_at(in_authors_terms(fault.stderr, bot)) if fault.kind == "timeout" else ""
    return for_entrant(fault.in_brief) + where


def in_plain_words(fault: Fault, bot: Bot, line: int | None) -> str:
    """What went wrong and where, for a beginner. `line` is for a bot with no Python traceback."""
    stderr, why = in_authors_terms(fault.stderr, bot), for_entrant(fault.in_brief)
    place = ""
    if fault.kind == "timeout":
        place, why = _place_of_timeout(stderr), for_entrant(fault.advice)
    elif fault.kind in ("crash", "start"):
        place = innermost_call(stderr) or (f"line {line}" if line else "")
        why = re.sub(r"^exited with status (?!0\b)\w+(?:[:.] |$)", "", why)
    did = "did not start" if fault.kind == "start" else IN_PLAIN_WORDS.get(fault.kind, "faulted")
    said = f"Your bot {did} on {place}" if place else f"Your bot {did}"
    return f"{said}{'.' if fault.kind == 'timeout' else ':'} {why}" if why else said


def _stopped_at(stderr: str) -> str:
    return f" It was stopped on {place}." if (place := _place_of_timeout(stderr)) else ""


def _place_of_timeout(stderr: str) -> str:
    # Any other traceback is one that the bot printed earlier, of an error that it survived.
    _, *last_words = re.split("^Its time ran out here", stderr, flags=re.M)
    if last_words:
        return innermost_call(last_words[-1])
    return innermost_call(stderr) if stderr.endswith("KeyboardInterrupt") else ""


class _StoppableSeat:
    def __init__(self, seat: Seat, enough: Callable[[], bool]) -> None:
        self._seat, self._enough = seat, enough
        self.bank_left_ms = seat.bank_left_ms

    async def start(self, hello: Hello) -> Fault | None:
        if self._enough():
            raise trio.TooSlowError
        return await self._seat.start(hello)

    async def choose(self, turn: Turn) -> str | Fault:
        if self._enough():
            raise trio.TooSlowError
        answer = await self._seat.choose(turn)
        self.bank_left_ms = self._seat.bank_left_ms
        return answer

    async def leave(self, bye: Bye) -> object:
        return await self._seat.leave(bye)


class _TriedSeat(_StoppableSeat):
    """It tells the tryout what its bot does, move by move."""

    def __init__(
        self,
        tryout: Tryout,
        record: MatchRecord,
        match: Match,
        player: Player,
        enough: Callable[[], bool],
    ) -> None:
        super().__init__(player, enough)
        self.player = player
        self._tryout, self._record, self._match = tryout, record, match
        self._last_faulty = 0  # counting this match's hands from 1

    @property
    def hands(self) -> int:
        return max(self._finished, self._last_faulty)

    async def start(self, hello: Hello) -> Fault | None:
        # A bot that uses all the time that it is told of would use up any allowance too.
        told = {"move_ms": self._tryout.settings.limits.move_ms}
        told["start_ms"] = self._tryout.settings.limits.start_ms
        fault = await super().start({**hello, "limits": {**hello["limits"], **told}})
        self._note(fault)
        return fault

    async def choose(self, turn: Turn) -> str | Fault:
        match, log = self._match, self.player.log
        before = log.size
        answer = await super().choose(turn)
        self._note(answer)
        if isinstance(answer, str):
            self._tryout.moves += 1
            self._tryout.bytes_printed += log.size - before
        if size := min(log.size - before, _BYTES_A_MOVE):
            hand = HandId(self._record.id, match.series_number, match.series.number)
            self._tryout.printed[hand][len(match.hand.log)] = log.tail(size)
        return answer

    @property
    def _finished(self) -> int:
        return sum(series.hands for series in self._match.totals)

    def _note(self, answer: str | Fault | None) -> None:
        self.player.catch_up()
        if isinstance(answer, Fault):
            self._tryout.faults.append(answer)
            self._last_faulty = self._finished + 1


class _FirstLegal:
    bank_left_ms = 0

    async def start(self, hello: Hello) -> None:
        pass

    async def choose(self, turn: Turn) -> str:
        return turn["legal"][0]

    async def leave(self, bye: Bye) -> None:
        pass
