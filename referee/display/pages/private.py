"""What one entrant may see. Their page is given this and nothing else."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from msgspec import Struct, field

from referee.analysis.hands import faults
from referee.analysis.hands.faults import FaultTally, Incident
from referee.analysis.hands.highlights import Setbacks
from referee.analysis.secrecy import played_out, quotable
from referee.analysis.standings import League, Standing
from referee.display.pages import charts, pairs
from referee.display.pages.hands import Library, Shelf
from referee.display.pages.paths import PathHider
from referee.display.terminal.designs import telling_of
from referee.display.terminal.league import notes
from referee.entries.manifest import Excluded
from referee.errors import BadInput, unknown
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.schedule.measures import Measure
from referee.store.reader import Results
from referee.store.records import Summary

_WORST_HANDS = 5
_FAULTS = 10
_LOGS = 5
_LOG_LETTERS = 10_000


class MatchLog(NamedTuple):
    match: int
    against: list[str]
    text: str
    cut: bool  # whether its start is left out


class Common(NamedTuple):
    """The same on every page."""

    rules: Rules
    limits: Limits
    measure: Measure
    bots: int
    started: str
    has_moves: bool  # whether there are earlier ranks to compare with
    unfinished: bool
    notes: list[str]


class Private(Struct, frozen=True):
    name: str
    common: Common
    excluded: list[Excluded]
    turned_away: list[Excluded]
    standing: Standing | None = None
    opponents: dict[str, Any] | None = None
    kinds: Counter[str] = field(default_factory=Counter)
    faults: list[Incident] = field(default_factory=list)
    logs: list[MatchLog] = field(default_factory=list)
    matches_logged: int = 0
    shelves: list[Shelf] = field(default_factory=list)
    replays: dict[str, dict[str, Any]] = field(default_factory=dict)


class Entrants:
    """The league is read once, however many of them get a page."""

    def __init__(
        self, results: Results, hide: PathHider, summaries: list[Summary], league: League
    ) -> None:
        self._results, self._hide, self._league, plan = results, hide, league, results.plan
        self._axis, self._pairs = charts.Axis(league), defaultdict(list)
        for pair in pairs.both_ways(league):
            self._pairs[pair.bot.entry].append(pair)
        self._playing = {bot.bot: bot for bot in league.standings}
        self._faults = faults.by_bot(results, _FAULTS)
        # Hands, evidence and logs all tell of cards, which another seating may yet be dealt.
        over, self._quotable = played_out(results, summaries), quotable(results, summaries)
        self._over = {one.match.id: one.match for one in over}
        self._setbacks = Setbacks(results, over)
        self._common = Common(
            plan.rules,
            plan.limits,
            plan.measure,
            len(league.bots),
            results.round.started,
            bool(plan.previous_ranks),
            plan.round == results.round_in_play,
            notes(telling_of(results), league),
        )
        refused = (gone.bot for gone in (*plan.turned_away, *plan.excluded))
        self.names = list(dict.fromkeys([*self._playing, *refused]))

    def view(self, name: str) -> Private:
        """The name must be exact: one in another letter case may be somebody else's."""
        results, plan = self._results, self._results.plan
        if name not in self.names:
            raise BadInput(f"{results.path}: {unknown('bot', name, self.names)}")
        turned_away = [gone for gone in plan.turned_away if gone.bot == name]
        if not (bot := self._playing.get(name)):
            excluded = [gone for gone in plan.excluded if gone.bot == name]
            return Private(name, self._common, excluded, turned_away)
        kinds, examples = self._faults.get(name, FaultTally(Counter(), []))
        quotable = self._quotable.get(bot.entry, set())
        examples = [one for one in examples if one.hand.match in quotable]
        library = Library(results, self._hide, {bot.entry})
        library.add_own(self._setbacks.of(bot.entry, _WORST_HANDS), examples)
        logged = [match for match in results.matches_logged(bot.entry) if match in quotable]
        faulty = {one.hand.match for one in examples}
        telling = sorted(logged, key=lambda match: (match not in faulty, -match))[:_LOGS]
        met = self._pairs[bot.entry]
        return Private(
            name,
            self._common,
            excluded=[],
            turned_away=turned_away,
            standing=bot,
            opponents=pairs.opponents(self._league, met, self._axis, [bot]) if met else None,
            kinds=kinds,
            faults=examples,
            logs=[self._log(bot.entry, match) for match in sorted(telling)],
            matches_logged=len(logged),
            shelves=library.shelves,
            replays=library.replays,
        )

    def _log(self, entry: int, match: int) -> MatchLog:
        results = self._results
        text = self._hide(results.log(entry, match).decode(errors="backslashreplace").rstrip())
        against = [results.names[one] for one in self._over[match].entries if one != entry]
        return MatchLog(match, against, text[-_LOG_LETTERS:], len(text) > _LOG_LETTERS)
