"""Whom a trial may be against: a Python sample, a baseline, or the entrant's playing version."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from referee.bot.samples import load_sample
from referee.bot.view import Memory, View
from referee.bots import samples
from referee.bots.manifest import Bot, Version
from referee.bots.names import MINE as MINE
from referee.errors import BadInput
from referee.game.view import Bye, Hello, Turn, with_params
from referee.league.match import Seat
from referee.league.tournaments import COMPANY
from referee.league.trying import TRIED
from referee.store.private import PrivateFolder, Upload
from referee.store.reader import Results, open_results

DEFAULT = "sample:keeper"
# These are our own code, answer at once, and change nothing that they are shown.
_SIMPLE = ("random", "dump", "keeper")


def opponent_named(path: Path, name: str, given: str) -> str:
    """As a trial stores it. It is never a rival, who gets the same refusal as nobody."""
    wanted = given.strip().casefold() or DEFAULT
    if wanted in python_samples():
        return wanted
    if wanted == MINE:
        playing_upload(PrivateFolder(path), name)
        return MINE
    with open_results(path) as results:
        known = baselines(results)
    for one in sorted(known, key=lambda one: one != given.strip()):
        if one.casefold() == wanted:
            return one
    choices = ", ".join([MINE, *known, *python_samples()])
    raise BadInput(f"A trial cannot be against that bot. Choose one of these: {choices}.")


@cache
def python_samples() -> list[str]:
    bots = [samples.sample(name) for name in samples.names() if name not in samples.NEED_NETWORK]
    return [f"sample:{bot.name}" for bot in bots if bot.command[0] == "{python}" and not bot.build]


def company(bots: int) -> list[Bot]:
    """They fill the other seats. Their numbers begin at 2, since the opponent may be one too."""
    filler = samples.sample(COMPANY.partition(":")[2])
    return [replace(filler, name=f"{filler.name}#{n + 2}") for n in range(bots)]


def plain_samples(results: Results) -> set[str]:
    """The baselines that are samples under their own names, with no parameter changed."""
    bots = (one.bot for one in baselines(results).values())
    samples = (bot for bot in bots if bot.kind == "sample" and not bot.overridden)
    return {bot.name for bot in samples if bot.name == bot.path}


def baselines(results: Results) -> dict[str, Version]:
    moment = results.moment
    entries = ((name, moment.entries.get(name)) for name in moment.settings.baselines)
    return {
        name: results.version(moment.ids[name], entry.version)
        for name, entry in entries
        if entry and entry.plays and entry.version and entry.origin != "upload"
    }


def playing_upload(private: PrivateFolder, name: str) -> Upload:
    if accepted := [one for one in private.uploads.of(name) if one.state == "accepted"]:
        return accepted[-1]
    raise BadInput("You have no playing version yet. Hand one in, or choose another opponent.")


def simple_seats(bots: Sequence[Bot]) -> dict[int, Seat]:
    """By entry, for the opponents that can play in the trial's own process, which is quicker."""
    return {
        entry: _SimpleSeat(bot)
        for entry, bot in enumerate(bots)
        if entry != TRIED and bot.kind == "sample" and bot.path in _SIMPLE
    }


class _SimpleSeat:
    bank_left_ms = 0
    _memory: Memory

    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def __reduce__(self) -> tuple[object, ...]:
        """A sample's function is in no module, so it cannot be pickled."""
        return _SimpleSeat, (self._bot,)

    async def start(self, hello: Hello) -> None:
        self._function, _ = load_sample(f"sample:{self._bot.path}")
        self._memory = Memory(with_params(hello, self._bot.params))

    async def choose(self, turn: Turn) -> str:
        return self._function(View(self._memory, turn))

    async def leave(self, bye: Bye) -> None:
        pass
