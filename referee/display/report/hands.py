"""The hands that a page embeds: which, why, and in the form that viewer.js takes."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from referee.analysis import highlights
from referee.analysis.faults import Incident
from referee.analysis.replay import Frame, replay
from referee.analysis.standings import League
from referee.display.designs import Telling
from referee.display.narration import Ink, closing, deeds, opening
from referee.display.report.paths import PathHider
from referee.display.text import count, plain
from referee.game.faults import Fault
from referee.store.records import HandId

_FAULTS = 20
_SWINGS = 5
_ORDINARY = range(8, 61)  # one a bot, within these bounds
_EVENTS_A_SHELF = 4_000  # about 500 KB. One hand of Countdown can be ten of `classic`
_INK = Ink(symbols=True, colour=False)


class Pick(NamedTuple):
    hand: HandId
    label: str
    why: str
    twin: HandId | None = None  # the same deal in another seating
    bot: int | None = None  # whose ordinary hand it is


class Shelf(NamedTuple):
    title: str
    how: str
    picks: list[Pick]
    too_long: int


class Library:
    def __init__(
        self, telling: Telling, league: League, faults: list[Incident], asked: list[HandId]
    ) -> None:
        self.shelves: list[Shelf] = []
        self.replays: dict[str, dict[str, Any]] = {}
        results, contenders = telling.results, telling.contenders(league)
        self._results, self._hide = results, PathHider(results)
        self._matches = league.matches
        first, second, *_ = contenders
        wanted = ([Pick(hand, "asked for", "Asked for by the organiser.")] for hand in asked)
        self._shelve("Asked for", "Named with --hand.", wanted, float("inf"))
        if len(league.bots) > 2:
            title = f"Swings between {first.bot} and {second.bot}"
            self._shelve_swings(title, "these two", {first.entry, second.entry})
        if len(contenders) == len(league.bots):
            self._shelve_swings("Biggest swings", "two bots", league.by_entry)
        how = f"Each bot's first faults of each sort, up to {_FAULTS} in all."
        self._shelve("Faults", how, map(self._fault, faults[:_FAULTS]), _EVENTS_A_SHELF)
        how = "Drawn at random, for each bot in turn from the top of the table."
        self._shelve("Ordinary hands", how, self._ordinary(league), _EVENTS_A_SHELF)

    def _shelve(self, title: str, how: str, sets: Iterable[list[Pick]], room: float) -> None:
        """Takes each set of hands whole or not at all."""
        picks, too_long = [], 0
        for together in sets:
            # Judged from what is stored, two bytes an event: a long replay is slow to build.
            size = sum(len(self._results.hand(pick.hand).events) // 2 for pick in together)
            if size > room:
                too_long += len(together)
            else:
                room -= size
                picks += together
                self.replays |= {str(pick.hand): self._replay(pick.hand) for pick in together}
        if picks or too_long:
            self.shelves.append(Shelf(title, how, picks, too_long))

    def _shelve_swings(self, title: str, who: str, among: Collection[int]) -> None:
        plan = self._results.plan
        where = "held the same cards" if plan.duplicate else "were in one hand"
        how = f"Deals where {who} {where} and their penalties differed most, faults apart."
        searched = highlights.series_searched(plan)
        if (
            self._matches // plan.matches_sharing(plan.tables[0].deals) * plan.series_per_match
            > searched
        ):
            how += f" At most {searched:,} series were searched: those whose totals differed most."
        swings = highlights.swings(self._results, _SWINGS, among)
        self._shelve(title, how, map(self._swing, swings), _EVENTS_A_SHELF)

    def _swing(self, swing: highlights.Swing) -> list[Pick]:
        best, worst = swing
        ahead, behind = (self._results.names[side.bot] for side in swing)
        left = f"{ahead} was left with {best.penalty} and {behind} with {worst.penalty}."
        if best.hand == worst.hand:
            return [Pick(best.hand, f"{ahead} {best.penalty}, {behind} {worst.penalty}", left)]
        why = f"Dealt the same cards in seat {best.seat}, {left}"
        return [
            Pick(best.hand, f"{ahead} is left with {best.penalty}", why, worst.hand),
            Pick(worst.hand, f"same cards, {behind} with {worst.penalty}", why, best.hand),
        ]

    def _fault(self, incident: Incident) -> list[Pick]:
        label = f"{incident.bot}, {incident.fault.kind}"
        return [Pick(incident.hand, label, f"A fault by {label}.")]

    def _ordinary(self, league: League) -> Iterator[list[Pick]]:
        order = [bot.entry for bot in league.standings]
        most = min(max(len(order), _ORDINARY[0]), _ORDINARY[-1])
        for bot, hand in highlights.ordinary(self._results, order, most):
            name = self._results.names[bot]
            yield [Pick(hand, name, f"Drawn at random from the hands of {name}.", bot=bot)]

    def _replay(self, wanted: HandId) -> dict[str, Any]:
        bots, hand, start, frames, scores = replay(self._results, wanted)
        assert hand.outcome
        names = [plain(name) for name in bots]
        return {
            "bots": names,
            "dealer": hand.dealer,
            "dealt": hand.dealt,
            "starter": hand.starter,
            "opening": opening(hand.starter, hand.buried, _INK),
            "start": start,
            "moves": [self._move(frame) for frame in frames],
            "closing": closing(hand.outcome.ending, hand.outcome.winner, names),
            "winner": hand.outcome.winner,
            "penalties": hand.outcome.penalties,
            "scores": scores,
        }

    def _move(self, frame: Frame) -> list[Any]:
        """A line of `told` is a seat, its deed, and what the others saw of it if that is less."""
        events = [event.full for event in frame.events]
        public = deeds((event.public for event in frame.events), _INK)
        told = [
            [seat, deed] + [seen] * (seen != deed)
            for (seat, deed), (_, seen) in zip(deeds(events, _INK), public, strict=True)
        ]
        faults = [[found.seat, self._blame(found.fault)] for found in frame.faults]
        return [frame.seat, int(frame.forced), events, told, faults, frame.after]

    def _blame(self, fault: Fault) -> str:
        if fault.kind == "out":
            allowed = count(self._results.plan.limits.faults_per_match, "fault")
            return f"sitting out the rest of the match after {allowed}"
        return plain(f"{fault.kind}: {self._hide(fault.detail)}")
