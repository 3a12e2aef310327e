"""A seat for a person in a browser. All that the browser learns of a game is chosen here."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

import msgspec
import trio

from referee.display.faces import faces_for
from referee.display.narration import InWords, plain_exit, with_faces
from referee.display.pages.hands import film
from referee.display.text import count, listed, plain, plain_lines
from referee.game.events import Event
from referee.game.faults import Fault, HandFault
from referee.game.series import series_winners
from referee.results.hands.replay import Frame, Replay
from referee.store.public import WITHHELD
from referee.tools.game import GameJob, PersonsGame, Quit, When

if TYPE_CHECKING:
    from referee.game.events import SentEvent
    from referee.game.match import Finished
    from referee.game.view import Bye, Hello, Turn
    from referee.tools.game_state import Update

_SHOWN_IN_PLAY = "bots", "dealer", "starter", "opening", "start"
_DID = {
    "start": "could not start",
    "timeout": "ran out of time",
    "crash": "crashed",
    "illegal": "chose a move that is not allowed",
    "protocol": "sent a reply that could not be understood",
    "memory": "used too much memory",
    "out": "has had too many faults to play on",
}


class Line(Protocol):
    """To whoever answers the browser. The bots rest from before `send` until `recv` returns."""

    def send(self, update: Update, /) -> None: ...

    def recv(self) -> str:
        """Waits, on a thread of its own, for a legal move. `EOFError` ends the game."""


def play_game(
    job: GameJob,
    line: Line,
    hide: Callable[[str], str] = str,
    finished: Callable[[Finished], object] = bool,
) -> None:
    """Sends an update whenever the person is to move, and one at the end of the series.

    `hide` takes paths out of what a bot wrote.
    """
    game = PersonsGame(job)
    person = _Browser(game, line, hide)

    def keep(hand: Finished) -> None:
        person.keep(hand)
        finished(hand)

    with suppress(Quit):
        game.play(person, keep)


class _Browser:
    bank_left_ms = 0

    def __init__(self, game: PersonsGame, line: Line, hide: Callable[[str], str]) -> None:
        self._game, self._line, self._hide = game, line, hide
        self._names = [*map(plain, game.names)]
        self._ended: list[dict[str, Any]] = []  # the films that are yet to be sent
        self._moves: list[Any] = []  # of the hand in play, which may have hundreds
        self._prints: list[tuple[When, int, str]] = []
        self._faults_told = 0

    async def start(self, hello: Hello) -> None:
        self._hello = hello

    async def choose(self, turn: Turn) -> str:
        try:
            self._send(turn["events"], turn)
            return await trio.to_thread.run_sync(self._line.recv, abandon_on_cancel=True)
        except (EOFError, ConnectionError):
            raise Quit from None

    async def leave(self, bye: Bye) -> None:
        with suppress(ConnectionError):
            self._send(bye["events"], None)

    def keep(self, hand: Finished) -> None:
        own, self._moves = self._game.job.own, []
        frames = [
            frame._replace(faults=[f if f.seat in own else _kind_of(f) for f in frame.faults])
            for frame in self._game.camera.frames
        ]
        more = {"number": hand.number, "totals": self._game.totals[0].totals}
        self._ended.append(self._film(frames, hand.scores) | {"playedBy": ""} | more)

    def _send(self, events: list[SentEvent], turn: Turn | None) -> None:
        game = self._game
        new = [(*one[:2], self._clean(one.text)) for one in game.prints[len(self._prints) :]]
        self._prints += new
        update = {
            "hello": self._hello,
            "names": self._names,
            "own": sorted(game.job.own),
            "turn": turn,
            "events": events,
            "hands": [*map(self._with_prints, self._ended)],
            "hand": self._with_prints(self._in_play()) if turn else None,
            "totals": game.totals[0].totals,
            "log": "".join(text for _, _, text in new),
            "faults": [self._explained(*one) for one in game.all_faults[self._faults_told :]],
            "ending": None if turn else self._ending(),
        }
        self._ended, self._faults_told = [], len(game.all_faults)
        # The lists in it are the engine's own, so the line is given a copy.
        self._line.send(msgspec.json.decode(msgspec.json.encode(update)))

    def _film(self, frames: list[Frame], scores: list[int]) -> dict[str, Any]:
        game, versions = self._game, (1,) * len(self._names)
        replay = Replay(game.names, game.hand, game.camera.start, frames, scores, versions)
        return film(replay, game.rules, game.job.limits, self._hide, InWords(faces_for(game.rules)))

    def _in_play(self) -> dict[str, Any]:
        game = self._game
        seen = self._film([*map(_as_seen, game.camera.frames[len(self._moves) :])], [])
        self._moves += seen["moves"]
        yours, *theirs = game.hand.dealt
        return {key: seen[key] for key in _SHOWN_IN_PLAY} | {
            "playedBy": "",
            "dealt": [yours, *([None] * len(cards) for cards in theirs)],
            "moves": self._moves,
            "number": game.series.number,
        }

    def _with_prints(self, hand: dict[str, Any]) -> dict[str, Any]:
        number = hand["number"]
        prints = [[at.move, seat, text] for at, seat, text in self._prints if at.hand == number]
        return hand | {"prints": prints}

    def _explained(self, when: When, found: HandFault) -> dict[str, Any]:
        job, fault = self._game.job, found.fault
        text = f"{self._names[found.seat]} {_DID[fault.kind]}, so the referee plays this hand"
        cost = job.limits.fault_penalty
        text += f" for it, at a cost to it of {count(cost, 'point')}." if cost else " for it."
        advice = stderr = ""
        if found.seat in job.own and fault.kind != "out":
            fault = with_faces(fault, faces_for(job.rules))
            advice = f"{plain_exit(fault.detail).removesuffix('.')}. {fault.cause}".strip()
            stderr = fault.stderr
        return {
            "hand": when.hand,
            "move": when.move,
            "seat": found.seat,
            "kind": fault.kind,
            "text": text,
            "advice": self._clean(advice),
            "stderr": self._clean(stderr),
        }

    def _ending(self) -> dict[str, Any]:
        series = self._game.totals[0]
        winners = series_winners(self._game.rules, series.totals, series.faults)
        result = "won" if len(winners) == 1 else "drew"
        text = f"{listed(self._names[seat] for seat in winners)} {result} the game."
        if any(series.faults):
            text += " A bot that has had a fault cannot win."
        return {"kind": "finished", "text": text, "winners": winners}

    def _clean(self, text: str) -> str:
        return plain_lines(self._hide(text))


def _as_seen(frame: Frame) -> Frame:
    """From seat 0. Whether a rival had a choice would tell something of its cards."""
    events = [event if event.seat == 0 else Event(event.public) for event in frame.events]
    forced = frame.forced and frame.seat == 0
    return Frame(frame.seat, forced, events, [*map(_kind_of, frame.faults)], frame.after, [])


def _kind_of(found: HandFault) -> HandFault:
    return found._replace(fault=Fault(found.fault.kind, WITHHELD))
