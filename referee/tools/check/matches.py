"""Short matches for `check`: one bot, watched closely, against opponents inside the referee."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, TypeVar, cast

from msgspec.structs import asdict

from referee.game.faults import Fault
from referee.game.match import Deals, Finished, Match
from referee.game.moves import NameSuit, Play, parse
from referee.game.rules import Rules
from referee.game.series import Series
from referee.game.view import Bye, Hello, Turn
from referee.host.limits import Limits
from referee.host.player import Player
from referee.league.match import Seat, play_live

Sent = TypeVar("Sent", Hello, Turn, Bye)
Novelty = Literal["keys", "types"] | None  # what a later release might add

NEW_KEY = {"added_later": {"any": ["value", 1, True, None]}}
NEW_TYPE = {"type": "added_later", "note": "ignore this message"}
NEW_EVENT = {"kind": "added_later", "note": "ignore this event"}
_WITHDRAW = "Or leave reuse out of ready, to be started for each match."


@dataclass
class Notes:
    """What has been seen of a bot."""

    seconds: list[float] = field(default_factory=list)  # of each decision
    met: set[str] = field(default_factory=set)  # as in `Rules.situations`
    stray: bytes = b""
    later: list[float] = field(default_factory=list)  # as `seconds`, less each process's first
    hands: int = 0
    moves: list[str] = field(default_factory=list)


async def short_match(
    player: Player, rules: Rules, limits: Limits, number: int, notes: Notes, novelty: Novelty = None
) -> Fault | None:
    """Plays two series, to the first fault."""
    seat = number % rules.players
    match = Match(rules, asdict(limits), Deals.casual(_seed(rules, number, seat), series=2))
    seats: list[Seat] = [_Opponent(Random(f"{number}/{n}")) for n in range(rules.players)]
    seats[seat] = watched = _Watched(player, notes, novelty)
    before, hands = len(notes.seconds), list[Finished]()
    try:
        await play_live(match, seats, hands.append)
    except* _Enough:
        pass
    notes.hands += len(hands)
    notes.later += notes.seconds[before + 1 :]
    return watched.fault


async def keeps_promise(
    sit: Callable[[], Player], rules: Rules, limits: Limits
) -> tuple[Fault | None, str]:
    """Tests a bot that offers `reuse`, whose promise is that a `hello` starts it afresh.

    It returns a note on what was shown. The second match is from another seat, with another seed.
    """

    async def moves_of(player: Player, number: int) -> list[str] | Fault:
        notes = Notes()
        return await short_match(player, rules, limits, number, notes) or notes.moves

    first, second = sit(), sit()
    first.may_be_kept = True
    if isinstance(fault := await moves_of(first, 0), Fault):
        return fault, ""
    if not first.may_be_kept:
        return None, "it would not be kept, since it holds half of memory_mb"
    second.parked = first.release()
    kept = await moves_of(second, 1)
    if second.starts:
        cause = 'After a bye with "reuse": true, read on, and answer the next hello. ' + _WITHDRAW
        return Fault("protocol", "did not stay for a second match", cause=cause), ""
    advice = f"On each hello, forget all that the last match left. {_WITHDRAW}"
    if isinstance(kept, Fault):
        kept.cause = f"This was the second match of one process. {advice}"
        return kept, ""
    fresh = await moves_of(sit(), 1)
    if kept == fresh:
        return None, f"the same {len(kept)} moves as a fresh process"
    if fresh != await moves_of(sit(), 1):
        return None, "its moves were not compared, since they differ from run to run"
    return Fault("protocol", "played its second match unlike a fresh process", cause=advice), ""


def _seed(rules: Rules, number: int, seat: int) -> str:
    """One whose first hand has the rarest start: the bot deals, and turns up a wild card."""
    for attempt in range(2000):
        seed = f"check/{number}/{attempt}"
        hand = Series(rules, seed, "0/0").deal()
        wild = (
            hand.buried
            or hand.starter[0] == rules.first_wild
            or not (rules.first_wild or rules.buried_ranks)
        )
        if hand.dealer == seat and wild:
            break
    return seed


class _Enough(Exception):
    """The first fault says all that a check needs."""


class _Opponent:
    """Plays at random, sometimes forgets to call, and in some matches draws whenever it may."""

    bank_left_ms = 0

    def __init__(self, random: Random) -> None:
        self._random = random
        self._greed = random.choice([0.1, 0.9])

    async def start(self, hello: Hello) -> None:
        pass

    async def choose(self, turn: Turn) -> str:
        legal = turn["legal"]
        return legal[-1] if self._random.random() < self._greed else self._random.choice(legal)

    async def leave(self, bye: Bye) -> None:
        pass


class _Watched:
    def __init__(self, player: Player, notes: Notes, novelty: Novelty) -> None:
        self.bank_left_ms = player.bank_left_ms
        self.fault: Fault | None = None
        self._player, self._notes, self._novelty = player, notes, novelty

    async def start(self, hello: Hello) -> None:
        self._note(await self._player.start(self._dress(hello)))

    async def choose(self, turn: Turn) -> str | Fault:
        player, before = self._player, self._player.seconds
        if self._novelty == "types":
            player.tell(NEW_TYPE)
        move = await player.choose(sent := self._dress(turn))
        if isinstance(move, Fault) and move.asked:  # a check stores no hand to look them up in
            move.asked = json.dumps(json.loads(move.asked) | {"events": sent["events"]})
        self._note(move)
        self._notes.moves.append(str(move))
        self.bank_left_ms = player.bank_left_ms
        self._notes.seconds.append(player.seconds - before)
        self._notes.met.update(_situations_in(turn))
        return move

    async def leave(self, bye: Bye) -> None:
        await self._player.leave(self._dress(bye))
        self._note(None)

    def _note(self, answer: str | Fault | None) -> None:
        self._notes.stray = self._notes.stray or self._player.stray
        if isinstance(answer, Fault):
            self.fault = answer
            raise _Enough

    def _dress(self, sent: Sent) -> Sent:
        message: dict[str, Any] = dict(sent)
        if self._novelty == "keys":
            for key in {"rules", "limits"} & set(message):
                message[key] = NEW_KEY | message[key]
            if "events" in message:
                message["events"] = [NEW_KEY | event for event in message["events"]]
            message = NEW_KEY | message
        elif self._novelty == "types" and "events" in message:
            message["events"] = [*message["events"], NEW_EVENT]
        return cast(Sent, message)


def _situations_in(turn: Turn) -> Iterator[str]:
    for event in turn["events"]:
        yield event["ending"] if event["kind"] == "end" else event["kind"]
        if event["kind"] == "draw" and "why" in event:
            yield f"draw for {event['why']}"
        if event["kind"] == "deal" and event["buried"]:
            yield "buried starter"
    for move in map(parse, turn["legal"]):
        if isinstance(move, NameSuit):
            yield "naming the first suit"
        elif isinstance(move, Play):
            yield from ["wild card"] * bool(move.named) + ["call"] * move.called
    if "drawn" in turn:
        yield "choice after a draw"
    if turn.get("direction") == -1:
        yield "reversal"
