"""Everything that fixes a run, and the schedule that follows from it.

A plan is stored in the results file as JSON, so a field added later needs a default.
"""

from msgspec import Struct

from referee.game.chance import Seeded
from referee.game.rules import Rules
from referee.game.series import Series
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.host.sandbox import Sandbox


class Excluded(Struct, frozen=True):
    bot: str
    reason: str
    output: str = ""  # the end of what it or its build printed


class Duel(Struct, frozen=True):
    """Bot 0 against bot 1. At a larger table each has a table of its own, with the same deals."""

    margin: float
    max_hands: int


class Match(Struct, frozen=True):
    """All that a worker needs to play one seating's block of series."""

    id: int
    table: int
    deals: int  # tables with the same number here get the same cards
    block: int
    seating: int
    seats: tuple[int, ...]  # places in the plan's list of bots
    bots: tuple[Bot, ...]
    first_series: int
    series_count: int
    seed: str
    duplicate: bool
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    pin: bool

    @classmethod
    def casual(cls, rules: Rules, limits: Limits, seed: str, series: int = 1) -> "Match":
        """One outside any schedule, whose seats the caller fills."""
        return cls(0, 0, 0, 0, 0, (), (), 0, series, seed, True, rules, limits, None, False)

    @property
    def series_numbers(self) -> range:
        return range(self.first_series, self.first_series + self.series_count)

    def series(self, number: int) -> Series:
        own = "" if self.duplicate else f"/{self.table}/{self.seating}"
        return Series(self.rules, self.seed, f"{self.deals}/{number}{own}")

    def bot_seed(self, seat: int) -> int:
        return Seeded(self.seed, f"bot/{self.deals}/{self.block}/{seat}").below(2**31)


class Plan(Struct, frozen=True, kw_only=True):
    name: str
    seed: str
    rules: Rules
    limits: Limits
    bots: list[Bot]
    series: int
    series_per_match: int
    duplicate: bool = True
    max_tables: int = 500
    pin: bool = True
    sandbox: Sandbox | None = None
    source: str = ""  # the tournament file, if there was one
    duel: Duel | None = None
    excluded: list[Excluded] = []
    changed: list[str] = []  # bots that were let through a resume with other files
    tables: list[tuple[int, ...]] = []  # empty until the bots have been admitted

    @property
    def ranked_by(self) -> str:
        return "series" if self.rules.target else "score"

    @property
    def blocks(self) -> int:
        return -(-self.series // self.series_per_match)

    @property
    def matches_per_block(self) -> int:
        """How many matches play the same series."""
        return self.rules.players * (len(self.tables) if self.duel else 1)

    @property
    def match_count(self) -> int:
        return len(self.tables) * self.blocks * self.rules.players

    def match(self, number: int) -> Match:
        rest, seating = divmod(number, self.rules.players)
        if self.duel:
            block, table = divmod(rest, len(self.tables))
        else:
            table, block = divmod(rest, self.blocks)
        deals = 0 if self.duel else table
        order = Seeded(self.seed, f"order/{deals}/{block // 2}").shuffled(self.tables[table])
        if block % 2:
            order.reverse()
        seats = (*order[seating:], *order[:seating])
        first = block * self.series_per_match
        return Match(
            id=number,
            table=table,
            deals=deals,
            block=block,
            seating=seating,
            seats=seats,
            bots=tuple(self.bots[place] for place in seats),
            first_series=first,
            series_count=min(self.series_per_match, self.series - first),
            seed=self.seed,
            duplicate=self.duplicate,
            rules=self.rules,
            limits=self.limits,
            sandbox=self.sandbox,
            pin=self.pin,
        )
