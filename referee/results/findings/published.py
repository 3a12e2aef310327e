"""The findings as other programs get them. The documented JSON is the encoding of these records.

A field that is unset has no key in JSON and no column in CSV.
"""

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import fields, replace

from referee.bots.manifest import Skipped
from referee.results.duel import Finding
from referee.results.findings.records import DuelPart, Findings, IntervalKind
from referee.results.settling import Reason
from referee.results.standings import Pair, Standing

_Figure = float | None | UnsetType


class Row(Struct, frozen=True):
    """One bot in the standings."""

    rank: int
    bot: str
    hands: int
    total: int
    mean: float | None
    low: float | None
    high: float | None
    hands_won: int
    series: dict[str, int]
    faults: int
    best_rank: int
    worst_rank: int
    version: int
    previous_rank: int | None
    provisional: bool
    # These are set with sampled opponents.
    raw_mean: _Figure = UNSET
    opponents: int | UnsetType = UNSET
    # These are set in a gauntlet.
    gap: _Figure = UNSET
    gap_low: _Figure = UNSET
    gap_high: _Figure = UNSET
    advantage: _Figure = UNSET
    advantage_low: _Figure = UNSET
    advantage_high: _Figure = UNSET
    # These are set with luck.
    luck: _Figure = UNSET
    adjusted: _Figure = UNSET
    adjusted_low: _Figure = UNSET
    adjusted_high: _Figure = UNSET
    baseline: bool | UnsetType = UNSET


COLUMNS = [one.name for one in fields(Row) if one.required]  # a `Standing` has these too


class Refusal(Struct, frozen=True):
    bot: str
    reason: str


class DuelResult(Struct, frozen=True, kw_only=True):
    """Beside the standings it names the rivals, and alone it names its file."""

    bot: str | UnsetType = UNSET
    other: str | UnsetType = UNSET
    verdict: Finding
    advantage: float
    low: float | None
    high: float | None
    hands: int
    decided_by_faults: bool
    results: str | UnsetType = UNSET
    interval: IntervalKind | None
    luck: bool | UnsetType = UNSET


class Published(Struct, frozen=True, kw_only=True):
    """What `table` prints."""

    name: str
    scoring: str
    ranked_by: str
    seed: str | UnsetType | None
    complete: bool
    final: bool  # whether these are the standings of a final that has been played
    hands: int
    decisions: int
    no_winner: int
    sandbox: bool
    results: str | UnsetType
    standings: list[Row]
    excluded: list[Refusal]
    changed: list[str]
    round: int
    played: int
    skipped: list[Skipped]
    turned_away: list[Refusal]
    settled: bool | UnsetType
    settled_by: Reason | UnsetType
    duel: DuelResult | UnsetType
    luck: bool | UnsetType
    too_short: bool | UnsetType


class PairRow(Struct, frozen=True):
    bot: str
    other: str
    series: int
    advantage: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, pair: Pair) -> "PairRow":
        return cls(pair.bot.bot, pair.other.bot, pair.series, pair.advantage, pair.low, pair.high)


def table_of(findings: Findings) -> Published:
    plan, league, settled = findings.plan, findings.league, findings.settled
    duel: DuelResult | UnsetType = UNSET
    if findings.duel:
        bot, other = (findings.names[entry] for entry in findings.duel.rivals)
        duel = replace(_verdict(findings.duel), bot=bot, other=other)
    return Published(
        name=findings.name,
        scoring=plan.rules.scoring,
        ranked_by=plan.measure.key,
        seed=findings.spent_seed,
        complete=findings.complete,
        final=plan.final_state == "played",
        hands=league.hands,
        decisions=league.decisions,
        no_winner=league.no_winner,
        sandbox=plan.settings.sandbox is not None,
        results=str(findings.path),
        standings=[_row(findings, bot) for bot in findings.standings],
        excluded=[Refusal(one.bot, one.reason) for one in plan.excluded],
        changed=plan.changed,
        round=plan.round,
        played=league.played,
        skipped=plan.settings.skipped,
        turned_away=[Refusal(one.bot, one.reason) for one in plan.turned_away],
        settled=not settled.open if settled else UNSET,
        settled_by=settled.reason if settled else UNSET,
        duel=duel,
        luck=True if findings.luck else UNSET,
        too_short=findings.too_short or UNSET,
    )


def duel_result(findings: Findings, duel: DuelPart) -> DuelResult:
    luck = findings.judged_without_luck or UNSET
    return replace(_verdict(duel), results=str(findings.path), luck=luck)


def _verdict(duel: DuelPart) -> DuelResult:
    found = duel.verdict
    low, high = found.interval or (None, None)
    return DuelResult(
        verdict=found.verdict,
        advantage=found.advantage,
        low=low,
        high=high,
        hands=found.hands,
        decided_by_faults=found.decided_by_faults,
        interval=found.interval_kind,
    )


def _row(findings: Findings, bot: Standing) -> Row:
    settings = findings.plan.settings
    row = Row(
        **{name: getattr(bot, name) for name in COLUMNS},
        raw_mean=bot.raw_mean if settings.opponents else UNSET,
        opponents=bot.opponents if settings.opponents else UNSET,
        baseline=bot.baseline if settings.baselines else UNSET,
    )
    if findings.gauntlet:
        gap, lead = findings.gauntlet.marks[bot.entry]
        row = replace(row, gap=gap.value, gap_low=gap.low, gap_high=gap.high)
        row = replace(row, advantage=lead.value, advantage_low=lead.low, advantage_high=lead.high)
    return replace(row, **findings.luck.fortunes[bot.entry]._asdict()) if findings.luck else row
