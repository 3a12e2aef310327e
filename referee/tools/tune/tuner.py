"""Searches a bot's parameters. Each generation is a gauntlet on new deals, and is not stored."""

import secrets
from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.bots.params import reference_with, with_params
from referee.errors import BadInput
from referee.league import sandboxing
from referee.league.context import Context
from referee.league.play import play_unstored
from referee.league.run import first_lineup
from referee.league.workers import Workers, workers_for
from referee.results.gauntlet import Estimate, marks
from referee.results.standings import League
from referee.schedule.designs import Gauntlet
from referee.schedule.measures import Measure, measure_for
from referee.schedule.plan import Plan, first_round
from referee.schedule.tournament_file import Draft
from referee.store.records import PlayedMatch, Summary
from referee.tools.tune.search import ParamSearch

_CHECK_SHARE = 0.15  # of the hands, for the winner against the starting values
_FEWEST_CHECK_SERIES = 2  # that give an interval
_HANDS_TO_A_TARGET = 10  # a guess at a series' length, until some have been played


class Tuned(NamedTuple):
    params: dict[str, float]
    start: dict[str, object]
    overridden: bool  # so that `start` is not just the defaults
    reference: str
    measure: Measure
    hands: int
    generations: int
    gain: Estimate = Estimate()
    checked: int = 0  # the hands that each side played for `gain`
    faults: int = 0  # the winner's, in those


class Tuner:
    def __init__(self, reference: str, draft: Draft, hands: int) -> None:
        """`draft` is a gauntlet's, with `reference` as its candidate."""
        entries = draft.entries
        names = [name for name, place in entries.origins if place == 0]
        if len(names) != 1:
            raise BadInput(f"tune takes one bot, and {reference} matches {len(names)}")
        for one in entries.excluded:
            if one.bot in names:
                raise BadInput(f"{one.bot}: {one.reason}")
        self._reference, self._draft, self._budget = reference, draft, hands
        self._settings, self._measure = draft.settings, measure_for(draft.settings.rules)
        self._bot = next(bot for bot in entries.bots if bot.name in names)
        self._field = [bot for bot in entries.bots if bot is not self._bot]
        self._seed = secrets.token_hex(16) if draft.settings.seed is None else draft.settings.seed
        self._search = ParamSearch(self._bot, self._seed)
        self.began = False  # to play
        self._hands = self._generations = 0
        self._status = ""
        self._at_fault: set[str] = set()

    @property
    def so_far(self) -> Tuned:
        best, start = self._search.best, dict[str, object](self._bot.params)
        reference = reference_with(self._reference, best)
        given = bool(self._bot.overridden)
        return Tuned(best, start, given, reference, self._measure, self._hands, self._generations)

    def tune(self, context: Context) -> Tuned:
        """`context.path` only says where copies of the bots may be kept."""
        entries = self._draft.entries
        self._settings = sandboxing.decide(context, self._settings, entries)
        context = sandboxing.with_advice(context, self._settings, entries)
        with context.pool() as pool:
            admitted, _ = first_lineup(context, Draft(self._settings, entries), pool)
            bots = [one.bot for one in admitted]
            if bots[0].name != self._bot.name:
                raise BadInput(f"{self._bot.name} cannot be tuned until it can play")
            self._bot, *self._field = bots
            cost = self._first_cost()
            with workers_for(context, replace(self._settings, concurrency=None), pool) as workers:
                self.began = True
                context.watcher.stage("Tuning", self._budget)
                tuned = self._check(context, workers, self._breed(context, workers, cost))
                workers.dismiss_bots()
                return tuned

    def _first_cost(self) -> float:
        """The hands that one candidate plays for each series of a gauntlet."""
        rules = self._settings.rules
        length = min(rules.hands, _HANDS_TO_A_TARGET) if rules.target else rules.hands
        cost = len(self._plan(1, 1, "").tables) * rules.players * length
        if self._budget < (least := cost * (self._search.size + 2 * _FEWEST_CHECK_SERIES)):
            raise BadInput(
                f"--hands: one generation and the final check take {least} hands with these "
                "rules and this field. Give at least that, and thousands for a useful result"
            )
        return cost

    def _breed(self, context: Context, workers: Workers, cost: float) -> float:
        """Returns the cost of a series as it turned out."""
        search, played = self._search, 0
        # More hands buy both more generations and surer ones: 40,000 buy 20.
        planned = max(3, round(sqrt(self._budget) / 10))
        while True:
            reserve = max(_CHECK_SHARE * self._budget, 2 * _FEWEST_CHECK_SERIES * cost)
            affordable = (self._budget - reserve - self._hands) / (cost * search.size)
            if played and affordable < 1:
                return cost
            series = max(1, int(affordable / max(1, planned - self._generations)))
            league, _ = self._play(context, workers, search.ask(), series, str(self._generations))
            means = [bot.mean or 0.0 for bot in league.bots]
            search.tell([self._measure.sign * mean for mean in means])
            self._generations += 1
            played += series * search.size
            cost = self._hands / played
            self._status = f"  generation {self._generations}: {self._measure.write(fmean(means))}"

    def _check(self, context: Context, workers: Workers, cost: float) -> Tuned:
        series = max(_FEWEST_CHECK_SERIES, int((self._budget - self._hands) / (2 * cost)))
        self._status = "  checking the winner"
        league, summaries = self._play(context, workers, [{}, self._search.best], series, "check")
        winner = league.bots[1]
        gain = marks(league, summaries)[winner.entry].gap
        return self.so_far._replace(gain=gain, checked=winner.hands, faults=winner.faults)

    def _plan(self, candidates: int, series: int, deals: str) -> Plan:
        entries = range(len(self._field) + candidates)  # the field first
        design = Gauntlet(against=(0, len(self._field)), field=tuple(range(len(self._field))))
        settings = replace(self._settings, design=design, series=series)
        return first_round(settings, entries, f"{self._seed}/tune/{deals}")

    def _play(
        self,
        context: Context,
        workers: Workers,
        candidates: Sequence[Mapping[str, float]],
        series: int,
        deals: str,
    ) -> tuple[League, list[Summary]]:
        plan, summaries = self._plan(len(candidates), series, deals), []
        bots = dict(enumerate([*self._field, *(self._with(one) for one in candidates)]))
        for played in play_unstored(workers, plan, bots):
            summaries.append(played.summary)
            self._note_faults(context, played, bots)
            for _ in played.hands:
                self._hands += 1
                context.watcher.advance(f"{self._hands:,}/{self._budget:,} hands{self._status}")
        summaries.sort(key=lambda summary: summary.match.id)  # whichever worker was quicker
        return League(plan, {entry: bot.name for entry, bot in bots.items()}, summaries), summaries

    def _with(self, values: Mapping[str, float]) -> Bot:
        name = reference_with(self._reference, values) if values else self._reference
        return replace(with_params(self._bot, values), name=name)

    def _note_faults(self, context: Context, played: PlayedMatch, bots: dict[int, Bot]) -> None:
        """Once for each bot of the field, and once for all the candidates."""
        for found in played.faults:
            entry = played.summary.match.entries[found.seat]
            who = (bots[entry] if entry < len(self._field) else self._bot).name
            if who not in self._at_fault:
                self._at_fault.add(who)
                context.watcher.notice(
                    f"First fault by {bots[entry].name}: {found.fault.kind}: {found.fault.in_brief}"
                )
                context.advise(bots[entry].name, found.fault.stderr)
