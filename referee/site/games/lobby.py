"""All the games of a site, and their limits.

A game belongs to the link by which its person came. So it outlasts a reload, signing in again and a
renaming, each person in a team has their own, and it ends when the link does.
"""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from math import ceil

import psutil
import trio
from starlette.exceptions import HTTPException

from referee.display.text import count
from referee.errors import BadInput, CannotContinue
from referee.site.disk import MB
from referee.site.games.hosting import Opening
from referee.site.games.live import LiveGame
from referee.store.moments import Moment
from referee.store.private import PrivateFolder
from referee.store.private.games import folder_name

GAMES_EACH, GAMES_IN_ALL, GAMES_AN_HOUR = 2, 60, 120
MEMORY_LEFT = 256 * MB  # for the league
KEPT_MINUTES, KEPT_EACH, KEPT_IN_ALL = 60, 5, 200  # of those that have ended
_LEAST_TURNS = 2
_SWEEP_SECONDS = 1
_REPLACED = f"This game ended when you began another, since you may have {GAMES_EACH} at once."
_MADE_ROOM = "This game ended to make room for somebody who had none, since you had another."
_FULL = "The site has as many games as it can hold. Try again in a few minutes."
_TROUBLE = "No game can begin just now, because of trouble on the organiser's side. Try again soon."
_GONE = (
    f"You have no such game. One is kept for {KEPT_MINUTES} minutes after it ends, "
    "and none outlasts a restart of the site."
)


class Lobby:
    _tasks: trio.Nursery

    def __init__(
        self,
        private: PrivateFolder,
        present: Callable[[], Moment],
        connect: Callable[[str], trio.abc.Stream | None],
        workers: int,
    ) -> None:
        self._private, self._present, self._connect = private, present, connect
        self._games: dict[str, tuple[str, LiveGame]] = {}  # by id, with the link
        self._begun_at = defaultdict[str, list[float]](list)  # by link
        self._moving = trio.Semaphore(max(_LEAST_TURNS, workers))
        self._starting = trio.Semaphore(max(_LEAST_TURNS, workers))
        self._own_turn = defaultdict[str, trio.Lock](trio.Lock)  # by link

    async def run(self, task_status: trio.TaskStatus[None]) -> None:
        async with trio.open_nursery() as self._tasks:
            task_status.started()
            while True:
                await trio.sleep(_SWEEP_SECONDS)
                self._drop_old()
                await self._end_those_of_people_who_left()

    def find(self, link: str, number: str) -> LiveGame:
        owner, game = self._games.get(number, ("", None))
        if not game or owner != link:
            raise HTTPException(404, _GONE)
        return game

    def latest(self, link: str) -> str | None:
        """The id of this person's newest game, even if it has ended."""
        own = [number for number, (owner, _) in self._games.items() if owner == link]
        return own[-1] if own else None

    def require_allowance(self, link: str) -> None:
        now = time.monotonic()
        self._begun_at[link] = lately = [at for at in self._begun_at[link] if at > now - 3600]
        if len(lately) >= GAMES_AN_HOUR:
            wait = ceil(lately[0] + 3600 - now)
            again = f"Try again in {count(ceil(wait / 60), 'minute')}."
            said = f"The limit is {GAMES_AN_HOUR} games an hour. {again}"
            raise HTTPException(429, said, {"Retry-After": str(wait)})

    async def begin(self, link: str, opening: Opening) -> LiveGame:
        """Returns it once the person is to move."""
        self.require_allowance(link)
        displaced, number = self._to_make_room(link), secrets.token_hex(8)
        if not (stream := self._connect(folder_name(link, number))):
            raise HTTPException(503, _TROUBLE, {"Retry-After": "5"})
        if displaced:
            displaced[0].end("left", displaced[1])
        self._games[number] = link, (game := LiveGame(number))
        self._begun_at[link].append(began := time.monotonic())
        game.send(opening)
        self._tasks.start_soon(game.follow, stream, partial(self._turn, link, game))
        await game.settled()
        if game.begun:
            return game
        self._games.pop(number, None)
        if game.refusal:
            raise HTTPException(400, game.refusal)
        if game.ended_for:
            raise HTTPException(409, game.ended_for)
        self._begun_at[link] = [at for at in self._begun_at[link] if at != began]
        raise HTTPException(503, _TROUBLE, {"Retry-After": "5"})

    def _live(self) -> list[tuple[str, LiveGame]]:
        """With their links, the longest untouched first."""
        live = [(link, game) for link, game in self._games.values() if not game.state.over]
        return sorted(live, key=lambda one: one[1].changed_at)

    def _to_make_room(self, link: str) -> tuple[LiveGame, str] | None:
        """The game that must end, and why. Nobody's only game ends for another person's."""
        live = self._live()
        held, own = Counter(one for one, _ in live), [game for one, game in live if one == link]
        if len(own) >= GAMES_EACH:
            return own[0], _REPLACED
        if len(live) < GAMES_IN_ALL and psutil.virtual_memory().available > MEMORY_LEFT:
            return None
        if own:
            return own[0], "This game ended when you began another, since the site is full."
        if spare := [game for one, game in live if held[one] > 1]:
            return spare[0], _MADE_ROOM
        raise HTTPException(503, _FULL, {"Retry-After": "60"})

    @asynccontextmanager
    async def _turn(self, link: str, game: LiveGame) -> AsyncIterator[None]:
        """Only so many games use the cores at once, and only one of any person's.

        Starts have turns of their own, so that no move waits while a whole class sits down.
        """
        async with self._own_turn[link], self._moving if game.begun else self._starting:
            yield

    def _drop_old(self) -> None:
        ended = [(number, *one) for number, one in self._games.items() if one[1].state.over]
        ended.sort(key=lambda one: -one[2].changed_at)
        kept, oldest = Counter[str](), trio.current_time() - KEPT_MINUTES * 60
        for number, link, game in ended:
            if game.changed_at < oldest or kept[link] >= KEPT_EACH or kept.total() >= KEPT_IN_ALL:
                del self._games[number]
            else:
                kept[link] += 1

    async def _end_those_of_people_who_left(self) -> None:
        """One whose link has gone is not kept either, since it may hold what their bot printed."""

        def look(links: set[str]) -> tuple[set[str], Mapping[str, str]]:
            holders = {link: self._private.links.holder_of_link(link) for link in links}
            names = {link: one.name for link, one in holders.items() if one and not one.staff}
            out = self._present().out
            statuses = {link: out[name].status for link, name in names.items() if name in out}
            return {link for link in links if not holders[link]}, statuses

        if not (links := {link for link, _ in self._games.values()}):
            return
        with suppress(BadInput, CannotContinue, OSError):  # the runner reports such trouble
            gone, out = await trio.to_thread.run_sync(look, links, abandon_on_cancel=True)
            for number, (link, game) in list(self._games.items()):
                if link in gone:
                    game.end("left", "This game ended, since your link no longer works.")
                    del self._games[number]
                elif link in out:
                    game.end("left", f"This game ended, since this entry is {out[link]}.")
