"""Real results files, played in this process, since starting bots would cost most of the time."""

from random import Random

from referee.game.presets import resolve
from referee.host.fault import Fault
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.results import writer
from referee.tournament.match import Table, run_async
from referee.tournament.plan import Plan
from referee.tournament.record import Played, SeatRecord, Summary
from referee.tournament.tables import choose_tables


class Player:
    """Moves at random as often as it is careless, and else keeps its wild cards for last."""

    running = False
    bank_left_ms = 0

    def __init__(self, careless, crashes):
        self.careless, self.crashes = careless, crashes
        self.decisions = 0

    async def start(self, hello):
        self.running, self.random = True, Random(hello["seed"])

    async def choose(self, turn):
        if self.crashes and self.random.random() < self.crashes:
            self.running = False
            return Fault("crash", "exited with status 1", stderr="&" * 5000)
        self.decisions += 1
        plays = [move for move in turn["legal"] if move not in ("draw", "pass")]
        if self.random.random() < self.careless:
            return self.random.choice(turn["legal"])
        return max(plays, key=lambda move: (":" not in move, move[0]))

    async def leave(self, bye):
        pass


def store(path, bots, rules=None, *, crashes=None, matches=None, **settings):
    """`bots` and `crashes` map names to chances. `matches` stops the run after those."""
    rules = rules or resolve()
    tables = choose_tables(len(bots), rules.players, settings.get("max_tables", 500), "1")
    usual = {"name": "League", "seed": "seed-1", "series": 2, "series_per_match": 2}
    plan = Plan(
        rules=rules,
        limits=Limits(),
        bots=[Bot(name, "sample", "keeper", ("bot",)) for name in bots],
        **usual | {"tables": tables} | settings,
    )

    async def play(number):
        match = plan.match(number)
        players = [Player(bots[b.name], (crashes or {}).get(b.name)) for b in match.bots]
        table = Table(match, players)
        await table.play()
        seats = [
            SeatRecord(bot, player.decisions, player.decisions * (bot + 1) / 1000, number / 10)
            for bot, player in zip(match.seats, players, strict=True)
        ]
        summary = Summary(number, seats, table.series)
        return Played(summary, table.hands, table.faults, [b""] * len(seats))

    async def play_all():
        return [await play(n) for n in (range(plan.match_count) if matches is None else matches)]

    writer.create(path, plan)
    with writer.open_writer(path) as file:
        file.store(run_async(play_all), complete=matches is None)
    return path
