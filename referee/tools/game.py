"""A game: one series between a person, in seat 0, and bots that rest while the person thinks.

The terminal, `play --browser` and a site differ only in the seat that they give the person.
"""

import secrets
from collections.abc import Callable, Iterator
from typing import NamedTuple

import trio
from msgspec.structs import asdict

from referee.bots.manifest import Bot
from referee.bots.samples import program_of
from referee.game.faults import Fault, HandFault
from referee.game.match import Deals, Finished, Match, Step
from referee.game.rules import Rules
from referee.game.view import Bye, Hello, Turn
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import Player, hosting
from referee.host.sandbox import Sandbox
from referee.league.match import Seat, play_live
from referee.results.hands.replay import Camera

PRINTS_A_MOVE = 4 * 1024  # bytes
PRINTS_A_GAME = 512 * 1024


class Quit(Exception):
    """The person has left the table."""


class GameJob(NamedTuple):
    """All that a worker needs to play one game."""

    bots: list[Bot]  # built, from seat 1 on
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    own: frozenset[int] = frozenset()  # the seats whose output the person may read
    names: list[str] | None = None  # of the bots, if they are to go by others
    seed: str | None = None  # by default, a secret one that nothing else uses


class When(NamedTuple):
    hand: int
    move: int  # counted from 1, forced ones too. A bot starts at 0
    at: int  # how many events the hand had


class Printed(NamedTuple):
    when: When  # it was last asked
    seat: int
    text: str


def seed_or_secret(seed: str | None) -> str:
    return secrets.token_hex(16) if seed is None else seed


class PersonsGame(Match):
    """A match that keeps what the person may come to be shown. Most of it is secret at first."""

    camera: Camera  # on the present hand

    def __init__(self, job: GameJob) -> None:
        self.job = job
        deals = Deals.casual(seed_or_secret(job.seed))
        super().__init__(job.rules, asdict(job.limits), deals, every_move=True)
        self.names = ["You", *(job.names or (bot.name for bot in job.bots))]
        self.players: list[Player] = []
        self.prints: list[Printed] = []  # of the seats in `own` alone
        self.all_faults: list[tuple[When, HandFault]] = []
        self._room = PRINTS_A_GAME

    def play(self, person: Seat, finished: Callable[[Finished], object] = bool) -> None:
        """The person's seat may raise `Quit`, which reaches the caller once the bots have gone."""
        job = self.job

        async def main() -> None:
            async with hosting(job.limits, job.sandbox) as sit:
                self.players = [sit(program_of(bot), bot.wire) for bot in job.bots]
                bots = [_BotSeat(self, seat, one) for seat, one in enumerate(self.players, 1)]
                await play_live(self, [_PersonSeat(person, bots), *bots], finished)

        run_async(main)

    @property
    def now(self) -> When:
        """Of the move that is about to be made."""
        return When(self.series.number, len(self.camera.frames) + 1, len(self.hand.log))

    def hand_steps(self, *, begun: bool = False) -> Iterator[Step]:
        self.camera = Camera(self.hand)
        for step in super().hand_steps(begun=begun):
            self.camera.look(sorted(self.faults.values()))
            yield step

    def answer(self, answer: str | Fault) -> None:
        super().answer(answer)
        if isinstance(answer, Fault):
            self.all_faults.append((self.now, self.faults[self.hand.seat]))

    def fail(self, seat: int, fault: Fault) -> None:
        super().fail(seat, fault)
        self.all_faults.append((self.now, self.faults[seat]))

    def note_output(self, when: When, seat: int, output: bytes) -> None:
        if output and seat in self.job.own and self._room > 0:
            self._room -= len(output)
            text = output.decode(errors="backslashreplace")
            if self._room <= 0:
                text += "\n[the rest of this game's output is left out]\n"
            self.prints.append(Printed(when, seat, text))


class _BotSeat:
    """Notes at which move its bot printed what."""

    def __init__(self, game: PersonsGame, seat: int, player: Player) -> None:
        self.player, self.bank_left_ms = player, player.bank_left_ms
        self.gone = trio.Event()
        self._game, self._seat = game, seat
        self._asked, self._heard = When(0, 0, 0), 0

    async def start(self, hello: Hello) -> Fault | None:
        self._asked = self._game.now._replace(move=0)
        fault = await self.player.start(hello)
        self.listen()
        return fault

    async def choose(self, turn: Turn) -> str | Fault:
        self.listen()
        self._asked = self._game.now
        answer = await self.player.choose(turn)
        self.bank_left_ms = self.player.bank_left_ms
        self.listen()
        return answer

    async def leave(self, bye: Bye) -> None:
        await self.player.leave(bye)
        self.listen()
        self.gone.set()

    def listen(self) -> None:
        self.player.catch_up()
        log = self.player.log
        self._game.note_output(self._asked, self._seat, log.since(self._heard, PRINTS_A_MOVE))
        self._heard = log.size


class _PersonSeat:
    bank_left_ms = 0

    def __init__(self, person: Seat, bots: list[_BotSeat]) -> None:
        self._person, self._bots = person, bots

    async def start(self, hello: Hello) -> Fault | None:
        return await self._person.start(hello)

    async def choose(self, turn: Turn) -> str | Fault:
        for bot in self._bots:
            bot.player.rest()
            bot.listen()
        answer = await self._person.choose(turn)
        for bot in self._bots:
            bot.player.wake()
        return answer

    async def leave(self, bye: Bye) -> None:
        """The person is told last, so that they also get what the bots print as they go."""
        for bot in self._bots:
            await bot.gone.wait()
        await self._person.leave(bye)
