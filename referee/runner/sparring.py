"""Short matches for `check`: one bot, watched closely, against opponents inside the referee."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any

from referee.game.cards import card_of
from referee.game.rules import Rules
from referee.game.series import Series
from referee.host.fault import Fault
from referee.host.limits import Limits
from referee.host.player import Player
from referee.tournament.match import Seat, Table
from referee.tournament.plan import Match

if TYPE_CHECKING:
    from referee.protocol import Message

NEW_KEY = {"added_later": {"any": ["value", 1, True, None]}}
NEW_TYPE = {"type": "added_later", "note": "ignore this message"}
NEW_EVENT = {"kind": "added_later", "note": "ignore this event"}


@dataclass
class Notes:
    """What has been seen of a bot."""

    seconds: list[float] = field(default_factory=list)  # of each decision
    met: set[str] = field(default_factory=set)  # as in `situations`
    stray: bytes = b""


def situations(rules: Rules) -> set[str]:
    """The kinds of move and event that a check should put before a bot under these rules."""
    possible = {
        "play": True,
        "draw": True,
        "pass": rules.empty_stock == "pass" or (rules.draw_limit and rules.play_after_draw),
        "wild card": rules.first_wild,
        "buried starter": rules.first_wild and rules.wild_starter == "bury",
        "naming the first suit": rules.first_wild and rules.wild_starter == "dealer_names",
        "reshuffle": rules.empty_stock == "reshuffle",
        "call": rules.last_card_draw,
        "draw for last_card": rules.last_card_draw,
        "draw for owed": rules.draw_two,
        "draw for countdown": rules.countdown and rules.hand_size > 1,
        "skip": rules.skip,
        "reversal": rules.reverse,
        "won": True,
    }
    return {name for name, happens in possible.items() if happens}


async def spar(
    player: Player, rules: Rules, limits: Limits, number: int, notes: Notes, novelty: str = ""
) -> Fault | None:
    """Plays two series, to the first fault. `novelty` is "keys" or "types", to add unknown ones."""
    seat = number % rules.players
    match = Match.casual(rules, limits, _seed(rules, number, seat), series=2)
    seats: list[Seat] = [_Stooge(Random(f"{number}/{n}")) for n in range(rules.players)]
    seats[seat] = watched = _Watched(player, notes, novelty)
    try:
        await Table(match, seats).play()
    except* _Enough:
        pass
    return watched.fault


def _seed(rules: Rules, number: int, seat: int) -> str:
    """One whose first hand has the rarest start: the bot deals, and turns up a wild card."""
    for attempt in range(2000):
        seed = f"check/{number}/{attempt}"
        hand = Series(rules, seed, "0/0").deal()
        wild = hand.buried or hand.starter[0] == rules.first_wild or not rules.first_wild
        if hand.dealer == seat and wild:
            break
    return seed


class _Enough(Exception):
    """The first fault says all that a check needs."""


class _Stooge:
    """Plays at random, sometimes forgets to call, and in some matches draws whenever it may."""

    running = True
    bank_left_ms = 0

    def __init__(self, random: Random) -> None:
        self._random = random
        self._greed = random.choice([0.1, 0.9])

    async def start(self, hello: Message) -> None:
        pass

    async def choose(self, turn: Message) -> str:
        legal: list[str] = turn["legal"]
        return legal[-1] if self._random.random() < self._greed else self._random.choice(legal)

    async def leave(self, bye: Message) -> None:
        pass


class _Watched:
    def __init__(self, player: Player, notes: Notes, novelty: str) -> None:
        self.running = False
        self.bank_left_ms = player.bank_left_ms
        self.fault: Fault | None = None
        self._player, self._notes, self._novelty = player, notes, novelty

    async def start(self, hello: Message) -> None:
        self._note(await self._player.start(self._dress(hello)))
        self.running = True

    async def choose(self, turn: Message) -> str | Fault:
        player, before = self._player, self._player.seconds
        if self._novelty == "types":
            player.tell(NEW_TYPE)
        move = await player.choose(self._dress(turn))
        self._note(move)
        self.bank_left_ms = player.bank_left_ms
        self._notes.seconds.append(player.seconds - before)
        self._notes.met.update(_situations_in(turn))
        return move

    async def leave(self, bye: Message) -> None:
        await self._player.leave(self._dress(bye))
        self._note(None)

    def _note(self, answer: str | Fault | None) -> None:
        self._notes.stray = self._notes.stray or self._player.stray
        if isinstance(answer, Fault):
            self.fault = answer
            raise _Enough

    def _dress(self, message: Message) -> Message:
        message = dict(message)
        if self._novelty == "keys":
            for key in {"rules", "limits"} & set(message):
                message[key] = NEW_KEY | message[key]
            if "events" in message:
                message["events"] = [NEW_KEY | event for event in message["events"]]
            return NEW_KEY | message
        if self._novelty == "types" and "events" in message:
            message["events"] = [*message["events"], NEW_EVENT]
        return message


def _situations_in(turn: dict[str, Any]) -> Iterator[str]:
    for event in turn["events"]:
        yield event.get("ending") or event["kind"]
        if "why" in event:
            yield f"draw for {event['why']}"
        if event.get("buried"):
            yield "buried starter"
    for move in turn["legal"]:
        if ":" in move:
            yield "wild card" if card_of(move) else "naming the first suit"
        if move.endswith("!"):
            yield "call"
    if turn.get("direction") == -1:
        yield "reversal"
