"""Sets up a game on the author's machine, and plays it in the terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from referee.bots.build import prepared
from referee.bots.references import find_bots
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.game.match import Finished
from referee.game.view import Bye, Hello, Turn
from referee.league import sandboxing
from referee.league.context import Context
from referee.league.match import Seat
from referee.schedule.tournament_file import Draft, Flags, GivenSettings
from referee.tools.game import GameJob, PersonsGame, Quit, seed_or_secret
from referee.tools.recording import Recording

OPPONENT = "sample:keeper"


def gather(references: Sequence[str], flags: Flags) -> Draft:
    """The table seats all who are named. With none, it is the smallest, and keepers fill it."""
    given = GivenSettings(None, flags)
    wanted = references or [OPPONENT] * (given.rules_and_limits()[0].players - 1)
    entries = find_bots(wanted, Path(), sandboxed=given.sandbox is not None, intake=given.intake)
    if entries.excluded:
        raise BadInput(f"{entries.excluded[0].bot}: {entries.excluded[0].reason}")
    settings = given.settings(len(entries.bots) + 1)
    name = "A series played by hand"
    return Draft(replace(settings, name=name, series=1, series_per_match=1), entries)


def decided(context: Context, draft: Draft) -> tuple[Context, Draft]:
    """With the sandbox settled, and with what to say of a bot that fails in it."""
    settings = sandboxing.decide(context, *draft)
    return sandboxing.with_advice(context, settings, draft.entries), Draft(settings, draft.entries)


@contextmanager
def built(context: Context, draft: Draft, own: frozenset[int]) -> Iterator[GameJob]:
    """For a draft that has been `decided`."""
    settings, ready = draft.settings, []
    with ExitStack() as stack:
        for bot in draft.entries.bots:
            with sandboxing.advising(context, bot.name):
                ready.append(stack.enter_context(prepared(bot, settings.limits, settings.sandbox)))
        conditions = settings.rules, settings.limits, settings.sandbox
        yield GameJob(ready, *conditions, own, seed=settings.seed)


def adviser(context: Context, job: GameJob) -> Callable[[Finished], None]:
    """To call after each hand. It advises on each bot's first fault."""
    advised = {0}

    def advise(hand: Finished) -> None:
        for found in hand.faults:
            if found.seat not in advised:
                advised.add(found.seat)
                context.advise(job.bots[found.seat - 1].name, found.fault.stderr)

    return advise


def play(
    context: Context,
    seat_for: Callable[[PersonsGame], Seat],
    draft: Draft,
    out: Recording | None = None,
    *,
    logs: bool = False,
) -> None:
    """With `logs`, the game keeps what the bots print. `Quit` reaches the caller."""
    context, (settings, entries) = decided(context, draft)
    settings = replace(settings, seed=seed_or_secret(settings.seed))
    own = frozenset(range(1, settings.rules.players) if logs else ())
    with ExitStack() as stack:
        if out:
            stack.enter_context(out.storing(settings, entries.bots))
        job = stack.enter_context(built(context, Draft(settings, entries), own))
        game, advise = PersonsGame(job), adviser(context, job)
        person = seat_for(game)
        you = _Recorded(person)

        def finished(hand: Finished) -> None:
            advise(hand)
            if out:
                out.add(hand, game, you.decisions, game.players)
            if you.left:
                raise Quit

        game.play(you if out else person, finished)


class _Recorded:
    """Only whole hands can be stored, so the referee finishes the one that the person leaves."""

    bank_left_ms = 0

    def __init__(self, person: Seat) -> None:
        self._person, self.decisions, self.left = person, 0, False

    async def start(self, hello: Hello) -> Fault | None:
        return await self._person.start(hello)

    async def leave(self, bye: Bye) -> object:
        return await self._person.leave(bye)

    async def choose(self, turn: Turn) -> str | Fault:
        try:
            move = await self._person.choose(turn)
        except Quit:
            self.left = True
            return Fault("crash", "left the table")
        self.decisions += 1
        return move
