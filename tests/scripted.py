"""Bots that are scripts, for a `Player` with no process. Use them under `autojump_clock`.

A script is an async function of a `ScriptedProcess`. When it returns, the bot exits with status 0.
"""

from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio
from trio.testing import memory_stream_one_way_pair

from referee.host.launch import Launch
from referee.host.limits import Limits
from referee.host.player import Player
from referee.host.process_tree import ProcessTree
from referee.protocol import ENCODERS, decode

HELLO = {"type": "hello"}
BYE = {"type": "bye", "events": []}
KILLED = -9


class ScriptedTree(ProcessTree):
    def __init__(self, kill):
        super().__init__("scripted")
        self.megabytes = 0
        self.working = 0  # cores that it is using
        self.queued = False
        self.waited = 0.0
        self._cpu, self._since = 0.0, trio.current_time()
        self._kill = kill

    def work_on(self, cores):
        now = trio.current_time()
        self._cpu += self.working * (now - self._since)
        self.working, self._since = cores, now

    def cpu(self):
        self.work_on(self.working)
        used, self._cpu = self._cpu, 0.0
        return used

    def waiting(self):
        waited, self.waited = self.waited, 0.0
        return waited

    def runnable(self):
        return self.queued or self.working > 0

    def holds_more_than(self, limit):
        return self.megabytes * 2**20 > limit

    def programs(self):
        return {"script"}

    def strike(self):
        self._kill()
        return False


class ScriptedProcess:
    """A `Transport` to the referee, and the bot's end of it to a script."""

    def __init__(self, wire):
        self.launch = Launch("script", ["script"], Path(), {}, False)
        self.tree = ScriptedTree(lambda: self.exit(KILLED))
        self.status = None
        self.heard = []
        self.stdin, self.input = memory_stream_one_way_pair()
        self.output, self.stdout = memory_stream_one_way_pair()
        self.errors, self.stderr = memory_stream_one_way_pair()
        self._wire, self._unread, self._life = wire, b"", trio.CancelScope()

    async def run(self, script):
        with self._life, suppress(EOFError):
            await script(self)
        self.exit(0)

    async def stop(self):
        self.exit(KILLED)

    async def aclose(self):
        self.exit(KILLED)
        for stream in (self.stdin, self.stdout, self.stderr):
            stream.close()

    def exit(self, status):
        if self.status is None:
            self.status = status
            self.tree.work_on(0)
            self._life.cancel()
            for stream in (self.input, self.output, self.errors):
                stream.close()

    async def hear(self):
        while b"\n" not in self._unread:
            if not (more := await self.input.receive_some()):
                raise EOFError
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        self.heard.append(decode(self._wire, line))
        return self.heard[-1]

    async def say(self, message):
        await self.write(ENCODERS[self._wire](message))

    async def write(self, output):
        await self.output.send_all(output)

    async def greet(self):
        await self.hear()
        await self.say({"type": "ready"})

    async def sleep(self, ms):
        await trio.sleep(ms / 1000)

    async def compute(self, ms, cores=1):
        self.tree.work_on(cores)
        await self.sleep(ms)
        self.tree.work_on(0)

    async def wait_for_a_core(self, ms):
        """As on Linux, the wait is counted only once it is over."""
        self.tree.queued = True
        await self.sleep(ms)
        self.tree.queued = False
        self.tree.waited += ms / 1000


def turn(number=1):
    return {"type": "turn", "id": number, "legal": ["5D", "draw"], "events": []}


def reply(asked):
    return {"id": asked["id"], "move": asked["legal"][0]}


def plays(first=None):
    """A script that plays well, but awaits `first(bot)` before each reply."""

    async def script(bot):
        await bot.greet()
        while (message := await bot.hear())["type"] != "bye":
            if first:
                await first(bot)
            await bot.say(reply(message))

    return script


@asynccontextmanager
async def seated(script, wire="msgpack", **limits):
    """Gives a player that is yet to be started, and a list that gains each process it starts."""
    started = []

    async def connect():
        started.append(ScriptedProcess(wire))
        nursery.start_soon(started[-1].run, script)
        return started[-1]

    async with (
        trio.open_nursery() as nursery,
        Player(connect, wire, Limits(**limits), nursery, now=trio.current_time) as player,
    ):
        yield player, started


async def first_answer(script, wire="msgpack", **limits):
    """The fault in its greeting, or else the move or the fault of its first turn."""
    async with seated(script, wire, **limits) as (player, _):
        return await player.start(HELLO) or await player.choose(turn())
