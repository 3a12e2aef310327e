"""Sends a bot exactly what one seat was sent, and notes where it now chooses differently."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import trio
from msgspec.structs import replace
from trio.testing import wait_all_tasks_blocked

from referee.bots.build import prepared
from referee.bots.manifest import Bot
from referee.bots.samples import home_of, program_of
from referee.bots.versions import Written, locate
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.host.event_loop import run_async
from referee.host.limits import DAY_MS
from referee.host.log import Log
from referee.host.player import Player, hosting
from referee.host.sandbox import Sandbox
from referee.results.hands.stored_moves import Asked, faults_by_hand, sent
from referee.store.reader import Results
from referee.store.records import HandId
from referee.tools.stored_bots import bot_named, is_still, versions_of

if TYPE_CHECKING:
    from referee.game.events import SentEvent

_PATIENCE_SECONDS = 10
_LISTENING_SECONDS = 1


class Listener(Protocol):
    def started(self, home: str, version: int | None, played: int | None) -> None:
        """Which stored version its files are, if any, and which one played the hand."""

    def printed(self, output: bytes) -> None: ...

    def waiting(self) -> None: ...

    def heard(self, asked: Asked) -> None:
        """All that it printed before it answered this has now been passed on."""

    def answered(self, asked: Asked, now: str | Fault, seconds: float) -> None: ...


def cast(
    results: Results, hand: HandId, into: str, seen_as: str | None, mover: int | None = None
) -> tuple[Bot, int]:
    """The bot to start, by its name in the results or by a reference, and the seat it takes."""
    record = results.match(hand.match)
    versions = map(results.version, record.entries, record.versions)
    seated = [locate(version, results.path) for version in versions]
    bot = bot_named(results, into)
    if not bot.command:
        raise BadInput(f"{bot.name} is the person who played, so give --into a bot")
    if seen_as:
        return bot, results.find_seat(hand, seen_as)
    if mover is not None:
        return bot, mover
    at_fault = [f.seat for f in faults_by_hand(results.faults(hand.match))[hand[1:]]]
    same_name = [seat for seat, was in enumerate(seated) if was.name == bot.name]
    same_files = [seat for seat, was in enumerate(seated) if was.path == bot.path]
    # A name is the weaker sign: a sample's own may have gone to an entrant.
    itself = [seat for seat in same_files if seat in same_name] or same_files
    if len(itself) == 1:
        named = into.casefold() == bot.name.casefold()
        return bot if named else replace(bot, name=seated[itself[0]].name), itself[0]
    for seats in ([] if same_files else same_name, at_fault):
        if len(seats) == 1:
            return bot, seats[0]
    names = ", ".join(was.name for was in seated)
    raise BadInput(f"whose seat should {bot.name} take? Add --as with one of: {names}")


def replay_into(
    results: Results,
    last: HandId,
    bot: Bot,
    seat: int,
    sandbox: Sandbox | None,
    listener: Listener,
    move: int | None = None,
) -> bool:
    """Returns whether the bot got through without a fault. With `move`, it is asked only that."""
    record = results.match(last.match)
    faults = faults_by_hand(results.faults(last.match))[last[1:]]
    if any(found.seat == seat and found.fault.kind == "out" for found in faults):
        raise BadInput(f"seat {seat} sat out hand {last}, so it was sent nothing")
    messages = _sent(results, last, seat) if move is None else _only(results, last, seat, move)
    own = versions_of(results, bot)
    limits = replace(results.settings_of(record.round).limits, move_ms=DAY_MS, start_ms=DAY_MS)
    written = results.written()
    same = [
        version.number
        for version in own
        if is_still(results, bot, version, written.get(version.bot.name, Written()))
    ]
    was_here = record.entries[seat] in {version.entry for version in own}
    played = record.versions[seat] if was_here else None
    listener.started(
        str(home_of(bot)), played if played in same else max(same, default=None), played
    )

    async def feed(bot: Bot, sandbox: Sandbox | None) -> bool:
        async with hosting(limits, sandbox) as sit:
            player = sit(program_of(bot), bot.wire)
            player.log = _Echo(listener)
            for asked in messages:
                if not await _ask(player, asked, listener):
                    return False
        return True

    with prepared(bot, limits, sandbox) as ready, debugging(sandbox) as explaining:
        return run_async(feed, ready, explaining)


async def _ask(player: Player, asked: Asked, listener: Listener) -> bool:
    message, before = asked.message, player.seconds
    if message["type"] == "bye":
        await player.leave(message)
        return True
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_grow_impatient, listener)
        now = await (
            player.start(message) if message["type"] == "hello" else player.choose(message)
        )
        nursery.cancel_scope.cancel()
    # What it printed is in the pipe by now. The limit is for a bot that never stops printing.
    with trio.move_on_after(_LISTENING_SECONDS):
        await wait_all_tasks_blocked()
    listener.heard(asked)
    if now or asked.then:
        listener.answered(asked, now or "ready", player.seconds - before)
    return not isinstance(now, Fault)


def _sent(results: Results, last: HandId, seat: int) -> Iterable[Asked]:
    """Every message to the one process that played `last`, and then a `bye`."""
    own = [(f.series, f.number) for f in results.faults(last.match) if f.seat == seat]
    restart = max((place for place in own if place < last[1:]), default=(-1, -1))
    return (asked for asked in sent(results, last.match, [seat], last) if asked.hand[1:] > restart)


def _only(results: Results, hand: HandId, seat: int, move: int) -> Iterable[Asked]:
    """A `hello`, one `turn` with all of this hand's events so far, and a `bye`."""
    events: list[SentEvent] = []
    choices = []
    for asked in _sent(results, hand, seat):
        message = asked.message
        if message["type"] == "hello":
            hello = Asked(hand, seat, message, None)
        elif message["type"] == "turn" and asked.hand == hand:
            for event in deepcopy(message["events"]):
                events = [event] if event["kind"] == "deal" else [*events, event]
            if asked.move == move:
                turn = deepcopy(message)
                turn["id"], turn["events"] = 1, events
                bye = Asked(hand, seat, {"type": "bye", "events": []}, None)
                return [hello, asked._replace(message=turn), bye]
            choices.append(str(asked.move))
    others = f"; it chose moves {', '.join(choices)}" if choices else ""
    raise BadInput(f"seat {seat} was not asked for move {move} of hand {hand}{others}")


async def _grow_impatient(listener: Listener) -> None:
    await trio.sleep(_PATIENCE_SECONDS)
    listener.waiting()


class _Echo(Log):
    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self._listener = listener

    def add(self, output: bytes) -> None:
        self._listener.printed(output)


_FOLDER = Path(__file__).resolve().with_name("debugger")
_SANDBOXED = "a sandboxed bot gets no terminal.\nIf you trust it, pass --no-sandbox"
_NO_TERMINAL = "the referee's stdin is not a terminal. Run it in one"


@contextmanager
def debugging(sandbox: Sandbox | None) -> Iterator[Sandbox | None]:
    """Gives the sandbox to use. A bot with none inherits this process's environment."""
    if sandbox:
        yield _Explaining(sandbox.extra)
        return
    before = dict(os.environ)
    if before.get("PYTHONBREAKPOINT") != "0":
        os.environ.update(_hook(before) | _terminal())
    try:
        yield None
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: before[name] for name in _hook(before) if name in before})


class _Explaining(Sandbox, frozen=True):
    def env(self) -> dict[str, str]:
        env = super().env()
        return env | _hook(env) | {"REFEREE_NO_DEBUGGER": _SANDBOXED}


def _hook(env: Mapping[str, str]) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(_FOLDER)]))
    return {"PYTHONBREAKPOINT": "referee_debugger.start", "PYTHONPATH": path}


def _terminal() -> dict[str, str]:
    if not os.isatty(0):
        return {"REFEREE_NO_DEBUGGER": _NO_TERMINAL}
    # By its name, since a bot has a session of its own, in which /dev/tty is nothing.
    return {"REFEREE_TERMINAL": "CONIN$" if sys.platform == "win32" else os.ttyname(0)}
