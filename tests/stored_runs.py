"""Real results files, played in this process, since starting bots would cost most of the time."""

from random import Random

from msgspec.structs import asdict, replace

from referee.bots.manifest import Bot
from referee.game.faults import Fault
from referee.game.match import Match
from referee.game.presets import resolve
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.league.apply import apply
from referee.league.changes import Conclude
from referee.league.match import play_live
from referee.schedule.designs import RoundRobin
from referee.schedule.plan import first_round
from referee.schedule.settings import Settings
from referee.store.records import PlayedMatch, SeatRecord, Summary, hand_row
from referee.store.writer import open_writer
from tests.simulated_rounds import begin


class Player:
    """Moves at random as often as it is careless, and else keeps its wild cards for last."""

    bank_left_ms = 0

    def __init__(self, careless, crashes):
        self.careless, self.crashes = careless, crashes
        self.decisions = 0

    async def start(self, hello):
        self.random = Random(hello["seed"])

    async def choose(self, turn):
        if self.crashes and self.random.random() < self.crashes:
            return Fault("crash", "exited with status 1", stderr="&" * 5000)
        self.decisions += 1
        plays = [move for move in turn["legal"] if move not in ("draw", "pass")]
        if self.random.random() < self.careless:
            return self.random.choice(turn["legal"])
        return max(plays, key=lambda move: (":" not in move, move[0]))

    async def leave(self, bye):
        pass


def store(path, bots, rules=None, *, crashes=None, matches=None, design=None, excluded=(), **given):
    """`bots` and `crashes` map names to chances. `matches` stops the run after those."""
    usual = {"name": "League", "seed": "seed-1", "series": 2, "series_per_match": 2}
    settings = Settings(rules=rules or resolve(), limits=Limits(), **usual | given)
    settings = replace(settings, design=design or RoundRobin())
    plan = replace(first_round(settings, range(len(bots)), settings.seed), excluded=list(excluded))
    names, records = list(bots), list(plan.matches())

    async def play(record):
        seated = [names[entry] for entry in record.entries]
        players = [Player(bots[name], (crashes or {}).get(name)) for name in seated]
        match = Match(
            plan.rules, asdict(plan.limits), record.dealt_by(plan.seed, settings.duplicate)
        )
        hands = []
        await play_live(match, players, hands.append)
        seats = [
            SeatRecord(bot, player.decisions, player.decisions * (bot + 1) / 1000, record.id / 10)
            for bot, player in zip(record.entries, players, strict=True)
        ]
        faults = [fault for hand in hands for fault in hand.faults]
        summary = Summary(record, seats, match.totals)
        return PlayedMatch(summary, [*map(hand_row, hands)], faults, [b""] * len(seats))

    async def play_all():
        return [
            await play(records[n]) for n in (range(len(records)) if matches is None else matches)
        ]

    return write(path, plan, names, run_async(play_all), complete=matches is None)


def write(path, plan, names, played, *, complete=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    begin(path, plan, [Bot(name, "sample", "keeper", ("bot",)) for name in names])
    with open_writer(path, print) as output:
        output.store(played)
        if complete:
            apply(output, Conclude(1))
            output.seal()
    return path
