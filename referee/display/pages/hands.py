"""The hands that a page embeds: which, why, and in the form that viewer.js takes."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from referee.display.faces import faces_for
from referee.display.narration import Ink, closing, deeds, opening, played_by, with_faces
from referee.display.pages.paths import PathHider
from referee.display.text import count, plain
from referee.game.faults import Fault
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.results.findings import Findings
from referee.results.gate import Gate
from referee.results.hands.faults import Incident
from referee.results.hands.highlights import Swing, series_searched
from referee.results.hands.replay import Frame, Replay
from referee.results.standings import League
from referee.store.public import WITHHELD
from referee.store.reader import Results
from referee.store.records import HandId, Summary

_FAULTS = 20
_SWINGS = 5
_ORDINARY = range(8, 61)  # one a bot, within these bounds
_EVENTS_A_SHELF = 4_000  # about 500 KB. One hand of Countdown can be ten of `classic`


class Pick(NamedTuple):
    hand: HandId
    label: str
    why: str
    twin: HandId | None = None  # the same deal in another seating
    bot: int | None = None  # whose ordinary hand it is
    move: int = 0  # to open at
    seat: int | None = None  # whose view to open in


class Shelf(NamedTuple):
    title: str
    how: str
    picks: list[Pick]
    too_long: int


def why_left_out(results: Results, gate: Gate, hand: HandId, *, advise: bool = False) -> str | None:
    """Of a hand that the organiser has named, for a page about the round that is viewed.

    The advice is for whoever typed the command, and not for those who read the page.
    """
    match = results.match(hand.match)
    if why := gate.with_kept_deals().why_hidden(match):
        return f"Hand {hand} is left out, because {why}."
    if results.settings_of(match.round).rules != results.plan.rules:
        why = f"Hand {hand} is left out, because it was played under other rules."
        return why + f" Add --round {match.round} to show it." * advise
    return None


def biggest_draw(luck: list[list[float] | None]) -> int | None:
    """The move whose cards most changed what any seat could expect. The deal, at 0, is no draw."""
    sizes = {move: max(map(abs, seats)) for move, seats in enumerate(luck) if move and seats}
    return max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None


class Library:
    """A page draws all its hands under one set of `rules`, which are at first the round's."""

    def __init__(
        self,
        results: Results,
        gate: Gate,
        hide: PathHider,
        *,
        luck: bool = False,
        rules: Rules | None = None,
    ) -> None:
        self.shelves: list[Shelf] = []
        self.replays: dict[str, dict[str, Any]] = {}
        self._results, self._gate, self._hide = results, gate, hide
        self._luck, self._rules = luck, rules or results.plan.rules

    def add_league(
        self,
        findings: Findings,
        summaries: list[Summary],
        faults: list[Incident],
        asked: list[HandId],
    ) -> None:
        league, contenders = findings.league, findings.contenders
        self._shelve_asked(asked)
        if not league.plan.tables:
            return
        first, second = contenders[0], contenders[:2][-1]
        never_met = league.plan.estimates and not league.pair(first.entry, second.entry)
        if len(league.bots) > 2 and not never_met:  # looking would read every match for nothing
            title = f"Swings between {first.bot} and {second.bot}"
            self._shelve_swings(league, summaries, title, "these two", {first.entry, second.entry})
        if len(contenders) == len(league.bots):
            self._shelve_swings(league, summaries, "Biggest swings", "two bots", league.by_entry)
        how = f"Each bot's first faults of each sort, up to {_FAULTS} in all."
        self._shelve("Faults", how, map(self._fault, faults[:_FAULTS]), _EVENTS_A_SHELF)
        how = "Drawn at random, for each bot in turn from the top of the standings."
        self._shelve("Ordinary hands", how, self._ordinary(league, summaries), _EVENTS_A_SHELF)

    def add_own(self, worst: list[Swing], faults: list[Incident]) -> None:
        """For one entrant, whose own seating comes first."""
        where = (
            "with the same cards" if self._results.plan.settings.duplicate else "in the same hand"
        )
        how = f"Where another bot did far better {where}, in your worst series with no fault."
        sets = (self._swing(swing, worst_first=True) for swing in worst)
        self._shelve("Worst hands", how, sets, _EVENTS_A_SHELF)
        how = "Your first fault of each sort."
        self._shelve("Faults", how, map(self._fault, faults), _EVENTS_A_SHELF)

    def add_examples(self, title: str, picks: list[Pick], room: float = _EVENTS_A_SHELF) -> None:
        """Those that the viewer may not see are passed over."""
        shown = (p for p in picks if not self._gate.why_hidden(self._results.match(p.hand.match)))
        self._shelve(title, "", ([pick] for pick in shown), room)

    def _shelve_asked(self, asked: list[HandId]) -> None:
        reasons = {hand: why_left_out(self._results, self._gate, hand) for hand in asked}
        shown = [hand for hand in asked if not reasons[hand]]
        gate = self._gate.with_kept_deals()
        self.replays |= {str(hand): self._replay(gate, hand) for hand in shown}
        if asked:
            how = " ".join(["Chosen by the organiser.", *filter(None, reasons.values())])
            picks = [Pick(hand, "asked for", "Asked for by the organiser.") for hand in shown]
            self.shelves.append(Shelf("Asked for", how, picks, 0))

    def _shelve(self, title: str, how: str, sets: Iterable[list[Pick]], room: float) -> None:
        """Takes each set of hands whole or not at all."""
        picks, too_long = [], 0
        for together in sets:
            # Judged from what is stored, two bytes an event: a long replay is slow to build.
            size = sum(len(self._gate.hand(pick.hand).events) // 2 for pick in together)
            if size > room:
                too_long += len(together)
            else:
                room -= size
                picks += together
                for pick in together:
                    self.replays[str(pick.hand)] = self._replay(self._gate, pick.hand)
        if picks or too_long:
            self.shelves.append(Shelf(title, how, picks, too_long))

    def _shelve_swings(
        self, league: League, summaries: list[Summary], title: str, who: str, among: Collection[int]
    ) -> None:
        plan = self._results.plan
        where = "held the same cards" if plan.settings.duplicate else "were in one hand"
        how = f"Deals where {who} {where} and their penalties differed most, leaving out faults."
        searched = series_searched(plan)
        if (
            league.matches
            // plan.matches_sharing(plan.tables[0].deals)
            * plan.settings.series_per_match
            > searched
        ):
            played = searched * plan.matches_sharing(plan.tables[0].deals)
            how += f" At most {played:,} series were searched: those whose totals differed most."
        swings = self._gate.swings(summaries, _SWINGS, among)
        self._shelve(title, how, map(self._swing, swings), _EVENTS_A_SHELF)

    def _swing(self, swing: Swing, *, worst_first: bool = False) -> list[Pick]:
        best, worst = swing
        ahead, behind = (self._results.names[side.bot] for side in swing)
        left = f"{ahead} was left with {best.penalty} and {behind} with {worst.penalty}."
        if best.hand == worst.hand:
            return [Pick(best.hand, f"{ahead} {best.penalty}, {behind} {worst.penalty}", left)]
        why = f"Dealt the same cards in seat {best.seat}, {left}"
        one, other = (worst, best) if worst_first else swing
        first, second = (self._results.names[side.bot] for side in (one, other))
        return [
            Pick(one.hand, f"{first} is left with {one.penalty}", why, other.hand),
            Pick(other.hand, f"same cards, {second} with {other.penalty}", why, one.hand),
        ]

    def _fault(self, incident: Incident) -> list[Pick]:
        label = f"{incident.bot}, {incident.fault.kind}"
        # A fault at the start of a hand is told with its first move.
        return [Pick(incident.hand, label, f"A fault by {label}.", move=incident.move or 1)]

    def _ordinary(self, league: League, summaries: list[Summary]) -> Iterator[list[Pick]]:
        order = [bot.entry for bot in league.standings]
        most = min(max(len(order), _ORDINARY[0]), _ORDINARY[-1])
        for bot, hand in self._gate.ordinary(summaries, order, most):
            name = self._results.names[bot]
            yield [Pick(hand, name, f"Drawn at random from the hands of {name}.", bot=bot)]

    def _replay(self, gate: Gate, wanted: HandId) -> dict[str, Any]:
        limits = self._results.settings_of(self._results.match(wanted.match).round).limits
        shown = film(gate.replay(wanted), self._rules, limits, self._hide)
        return shown | (self._moments(gate, wanted) if self._luck else {})

    def _moments(self, gate: Gate, wanted: HandId) -> dict[str, Any]:
        rules, moments = self._rules, list(gate.moments(wanted))
        return {
            "biggest": biggest_draw([luck for _, luck in moments]),
            "moments": [
                [[round(x, 2) for x in scores], luck and [round(rules.sign * x, 2) for x in luck]]
                for scores, luck in moments
            ],
            "digits": 2 if rules.countdown or rules.scoring == "wins" else 1,
            "expecting": f"Expected {'penalty' if rules.sign < 0 else 'score'}:",
        }


def film(
    replay: Replay, rules: Rules, limits: Limits, hide: Callable[[str], str], ink: Ink | None = None
) -> dict[str, Any]:
    """One hand, as viewer.js takes it. One that is still in play has no result."""
    bots, hand, start, frames, scores, versions = replay
    names = [plain(name) for name in bots]
    ink = ink or Ink(symbols=True, colour=False, faces=faces_for(rules))
    shown = {
        "bots": names,
        "playedBy": played_by(names, versions),
        "dealer": hand.dealer,
        "dealt": hand.dealt,
        "starter": hand.starter,
        "opening": opening(hand.starter, hand.buried, ink),
        "start": start,
        "moves": [_move(frame, ink, limits, hide) for frame in frames],
    }
    if not hand.outcome:
        return shown
    return shown | {
        "closing": closing(hand.outcome.ending, hand.outcome.winner, names),
        "winner": hand.outcome.winner,
        "penalties": hand.outcome.penalties,
        "scores": scores,
    }


def _move(frame: Frame, ink: Ink, limits: Limits, hide: Callable[[str], str]) -> list[Any]:
    """A line of `told` is a seat, its deed, and what the others saw of it if that is less."""
    events = [event.full for event in frame.events]
    public = deeds((event.public for event in frame.events), ink)
    told = [
        [seat, deed] + [seen] * (seen != deed)
        for (seat, deed), (_, seen) in zip(deeds(events, ink), public, strict=True)
    ]
    faults = [[one.seat, _blame(one.fault, ink, limits, hide)] for one in frame.faults]
    return [frame.seat, int(frame.forced), events, told, faults, frame.after]


def _blame(fault: Fault, ink: Ink, limits: Limits, hide: Callable[[str], str]) -> str:
    if fault.kind == "out":
        allowed = count(limits.faults_per_match, "fault")
        return f"sitting out the rest of the match after {allowed}"
    if fault.detail == WITHHELD:
        return fault.kind
    return plain(f"{fault.kind}: {hide(with_faces(fault, ink.faces).detail)}")
