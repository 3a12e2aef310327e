"""What anyone may see of a league as it stood at one moment. Public pages are given only this."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from referee.analysis.gate import PUBLIC, Gate
from referee.analysis.standings import League, Pair, Standing
from referee.display import rules
from referee.display.pages import charts, pairs, verdict
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.terminal.designs import telling_of
from referee.display.terminal.grid import as_json
from referee.display.terminal.league import notes, refusals, whole
from referee.store.public import public_plan
from referee.store.reader import Results
from referee.store.records import HandId, Summary

_JSON = ["name", "scoring", "ranked_by", "seed", "complete", "hands", "decisions", "no_winner"]
_JSON += ["sandbox", "standings", "excluded", "changed", "round", "played", "skipped"]
_JSON += ["turned_away", "settled", "settled_by"]
_MATCHES_A_TABLE = 6


class Meeting(NamedTuple):
    """One table of a bot's: the others there, and some matches, each with the bot's total first."""

    others: list[str]
    matches: list[tuple[HandId, list[int]]]


class Visitors:
    def __init__(self, results: Results, summaries: list[Summary], *, final: bool) -> None:
        """`results` must be open. Unless `final`, more entries may yet come."""
        gate = Gate(results, PUBLIC)
        self._watchable, self._stints = gate.watchable(summaries), results.stints()
        self._final, self._results = final, copy(results)
        self._secret = gate.seed is None
        self._results.plan = replace(public_plan(results.plan), seed=gate.seed or "")
        self._telling = telling_of(self._results)
        self.templates = templates(self._results, PathHider(results), site=True)
        self._telling.read_ahead(summaries)

    @property
    def league(self) -> League:
        return self._telling.league

    @cached_property
    def rules(self) -> dict[str, Any]:
        """What rules.html needs."""
        plan = self._results.plan
        return {
            "results": self._results,
            "plan": plan,
            "design": self._telling.settings,
            "sections": rules.sections(plan.rules, plan.limits),
            "limits": asdict(plan.limits),
        }

    def table_json(self) -> str:
        shown = set(_JSON) - ({"seed"} if self._secret else set())
        return as_json({key: value for key, value in whole(self._telling).items() if key in shown})

    def table_page(self, *, entrants: bool) -> str:
        telling, league, plan = self._telling, self.league, self._results.plan
        return self.templates.get_template("site_league.html").render(
            self.rules,
            root="./",
            entrants=entrants,
            league=league,
            planned=telling.planned,
            verdict=verdict.verdict(telling, league, final=self._final),
            mean_name=plan.measure.name,
            sign=plan.measure.sign,
            caveat=telling.caveat,
            notes=notes(telling, league) + refusals(plan.turned_away, plan.excluded),
            axis=self._axis,
        )

    def entry_named(self, name: str) -> int | None:
        """Any that has ever played. The name as it is written wins."""
        names = self._results.names.items()
        found = [entry for entry, own in names if own == name]
        found = found or [e for e, own in names if own.casefold() == name.strip().casefold()]
        return found[0] if len(found) == 1 else None

    def entry_page(self, entry: int) -> str:
        league, plan = self.league, self._results.plan
        bot = next((one for one in league.standings if one.entry == entry), None)
        met = [pair for pair in self._pairs if pair.bot.entry == entry]
        return self.templates.get_template("site_entry.html").render(
            root="../",
            name=self._results.names[entry],
            plan=plan,
            playing=entry in plan.lineup,
            standing=bot,
            bots=len(league.bots),
            unfinished=not self._results.complete,
            stints=[one for one in reversed(self._stints) if one.entry == entry],
            opponents=pairs.opponents(league, met, self._axis, [bot]) if bot and met else None,
            meetings=self._meetings(entry),
        )

    def standing_of(self, name: str) -> Standing | None:
        return next((bot for bot in self.league.standings if bot.bot == name), None)

    @cached_property
    def _axis(self) -> charts.Axis:
        return charts.Axis(self.league)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return pairs.both_ways(self.league)

    def _meetings(self, entry: int) -> list[Meeting]:
        """In the order of the table."""
        by_table, ranked = defaultdict(list), self.league.by_entry
        for summary in self._watchable:
            match = summary.match
            if entry in match.entries:
                others = sorted({*match.entries} - {entry}, key=lambda e: (ranked[e].rank, e))
                seats = map(match.entries.index, [entry, *others])
                totals = [sum(series.totals[seat] for series in summary.series) for seat in seats]
                first = HandId(match.id, match.first_series, 0)
                by_table[tuple(others)].append((first, totals))
        return [
            Meeting([ranked[e].bot for e in others], by_table[others][-_MATCHES_A_TABLE:])
            for others in sorted(by_table, key=lambda some: [ranked[e].rank for e in some])
        ]
