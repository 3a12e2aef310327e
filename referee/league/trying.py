"""The one way to try a bot: admit it, and play it some private hands until a rule says to stop.

A `Tryout` stores nothing, and shares no deal or process with a league. An upload's test hands are
one use of it, and a site's trial is another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from math import inf
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Self

import trio
from filelock import FileLock
from msgspec.structs import replace

from referee.bots.copies import kept_builds_of
from referee.bots.manifest import Bot, Excluded
from referee.bots.references import uploaded
from referee.bots.sources import in_authors_terms
from referee.errors import BadInput
from referee.game.faults import Fault, HandFault
from referee.game.match import Deals, Match
from referee.game.view import Bye, Hello, Turn
from referee.host.diagnosis import for_entrant
from referee.host.limits import Limits
from referee.host.log import Log
from referee.host.player import Player
from referee.host.process_tree import reports_waits
from referee.host.slips import error_line, innermost_call
from referee.league.admission import admit, rule_out_the_machine
from referee.league.apply import apply
from referee.league.changes import Conflict, Enter, Wanted
from referee.league.context import Context
from referee.league.match import MatchJob, Seat, Worker
from referee.schedule.matches import MatchRecord
from referee.schedule.settings import Settings
from referee.store.private import PrivateFolder, Upload
from referee.store.reader import open_results, read_present
from referee.store.records import HandId, HandRow, PlayedMatch
from referee.store.writer import open_writer

TRIED = 0  # the tried bot's entry, in the record of a private match
TEST_HANDS = 10
_TOO_MANY = TEST_HANDS // 2
# Both are of the bot's own time on the fair clock, so a busy machine makes no test shorter.
_TEST_SECONDS = 10  # enough for one that has finished a hand, and faulted in under half
_LONGEST_SECONDS = 60
_LEAST_MOVES = 3  # before even that ends the test of a bot that has had no fault
_WALL_CLOCK_ALLOWANCE = 10
_BYTES_A_MOVE = 2000
_IN_PLAIN_WORDS = {
    "crash": "crashed",
    "timeout": "ran out of time",
    "illegal": "made an illegal move",
    "memory": "used too much memory",
}


class Outdated(Conflict):
    """The league has changed under a check, which should be done again."""


@dataclass(frozen=True)
class Provided:
    """Applied before what a slow check has found, it refuses all that if the league moved on."""

    holds: Callable[[Wanted], bool]

    def make(self, wanted: Wanted) -> None:
        if not self.holds(wanted):
            raise Outdated("the league changed while a bot was being checked; try again")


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
    did = "did not start" if fault.kind == "start" else _IN_PLAIN_WORDS.get(fault.kind, "faulted")
    said = f"Your bot {did} on {place}" if place else f"Your bot {did}"
    return f"{said}{'.' if fault.kind == 'timeout' else ':'} {why}" if why else said


def _stopped_at(stderr: str) -> str:
    return f" It was stopped on {place}." if (place := _place_of_timeout(stderr)) else ""


def _place_of_timeout(stderr: str) -> str:
    # Any other traceback is one that the bot printed earlier, of an error that it survived.
    _, *last_words = re.split("^Its time ran out here", stderr, flags=re.M)
    stack = last_words[-1] if last_words else stderr * stderr.endswith("KeyboardInterrupt")
    return innermost_call(stack)


class Faulted(NamedTuple):
    report: Excluded  # for its author, even if it passed
    too_often: bool


def faults_in_test_hands(bot: Bot, settings: Settings) -> Faulted | None:
    """The deals are the same for every upload, so that luck cannot change a verdict.

    It passes only by playing. No move is cut short, so one that never ends is a timeout.
    """
    size = settings.rules.players
    # Where the clock cannot leave out the wait for a core, only a gross overrun is a fault.
    times = 1 if reports_waits() else _WALL_CLOCK_ALLOWANCE
    limits = replace(
        settings.limits,
        move_ms=settings.limits.move_ms * times,
        start_ms=settings.limits.start_ms * times,
        faults_per_match=TEST_HANDS,
    )
    # Matches are as long as the league's, so that a bank has no more hands to last.
    series = min(settings.series, settings.series_per_match)

    def failing() -> bool:
        return 2 * len(tryout.faults) >= max(1, tryout.hands)

    def enough() -> bool:
        hands, faults, seconds = tryout.hands, len(tryout.faults), tryout.seconds
        return (
            hands >= TEST_HANDS
            or faults >= _TOO_MANY
            or (seconds >= _TEST_SECONDS and hands > 0 and not failing())
            or (seconds >= _LONGEST_SECONDS and (faults > 0 or tryout.moves >= _LEAST_MOVES))
        )

    with Tryout(replace(settings, reuse=False), [bot]) as tryout:
        for number in count():
            entries = tuple((seat - number) % size for seat in range(size))
            record = MatchRecord(number, 1, 0, 0, number, 0, 0, series, entries, (1,) * size)
            places = {one: f"first/{number}/{one}" for one in range(series)}
            deals = Deals("first hands", places, f"bot/first/{number}")
            if not tryout.play(record, deals, limits, enough):
                break
    hands, faults = tryout.hands, tryout.faults
    if not faults:
        return None
    ((usual, times),) = Counter(one.in_brief for one in faults).most_common(1)
    fault = next(one for one in faults if one.in_brief == usual)
    if hands == len(faults):
        how_often = f"each of its first {hands} test hands" if hands > 1 else "its first test hand"
    else:
        how_often = f"{len(faults)} of {hands} test hands"
    did = _IN_PLAIN_WORDS.get(fault.kind, "faulted") if times == len(faults) else "faulted"
    reason = f"it {did} in {how_often}: {told_to_author(fault, bot)}"
    output = in_authors_terms(fault.stderr, bot) or fault.got
    return Faulted(Excluded(bot.name, reason, output), failing())


def check_upload(context: Context, private: PrivateFolder, upload: Upload) -> None:
    """Accepts or rejects it. Trouble that is not its author's is raised, and leaves it waiting."""

    def is_waiting() -> bool:
        return (upload.id, upload.name) in {one[:2] for one in private.uploads.waiting()}

    with checking_lock(private, upload.name):
        if not is_waiting():
            return
        if upload.name in private.renamings().values():
            raise Outdated(f"{upload.name} is being renamed; try again")
        present = read_present(context.path)
        settings, entry = present.settings.located(context.path), present.entries.get(upload.name)
        if entry and entry.latest and entry.upload == upload.id:
            # An earlier check was killed after it had entered the bot.
            with open_results(context.path) as results:
                version = results.version(present.ids[upload.name], entry.latest)
            private.uploads.accept(upload, version.bot.digest)
            return
        if not settings.sandbox:
            raise BadInput(f"{context.path}: a league that takes uploads must be sandboxed")
        file = private.uploads.path_of(upload)
        kept = kept_builds_of(upload.name, context.path)
        found = admitted(context, settings, file, upload.name, kept)
        faulted = faults_in_test_hands(found, settings) if isinstance(found, Bot) else None
        if faulted and faulted.too_often:
            rule_out_the_machine([faulted.report], settings, context.path)
            found = faulted.report
        if isinstance(found, Bot):
            same = Provided(lambda now: now.settings.conditions == settings.conditions)
            # The staff may reject it until the very transaction that enters it.
            waits = Provided(lambda _: is_waiting())
            try:
                with open_writer(context.path) as output:
                    apply(output, same, waits, Enter(found, "upload", upload.id))
            except Outdated:
                if is_waiting():
                    raise
                return
            if faulted:
                reason, printed = faulted.report.reason, faulted.report.output
                line = error_line(printed, file.name)
                upload = upload._replace(reason=reason, output=printed, line=line)
            private.uploads.accept(upload, found.digest)
        else:
            line = error_line(found.output, file.name) or found.line
            private.uploads.reject(upload, found.reason, found.output, line)


def checking_lock(private: PrivateFolder, name: str) -> FileLock:
    """The site and `update --add` may both check, and one entrant's uploads may share a copy."""
    return FileLock(private.folder / f"{sha256(name.encode()).hexdigest()[:24]}.lock")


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
