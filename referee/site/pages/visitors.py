"""What anyone may see of a league as it stood at one moment. Public pages are given only this."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.display import verdicts
from referee.display.pages import charts, pairs
from referee.display.pages.paths import PathHider
from referee.display.pages.standings import rules_section, standings_section
from referee.display.pages.templating import templates
from referee.display.terminal.grid import as_json
from referee.display.terminal.league import whole
from referee.display.verdicts.phrases import EntryVerdict, title
from referee.display.verdicts.versions import of_comparison
from referee.results.findings import findings_of
from referee.results.findings.naming import name_of
from referee.results.gate import PUBLIC, Gate
from referee.results.standings import Standing
from referee.results.versions import VersionFindings
from referee.site.pages.taking_part import TakingPart
from referee.store.public import public_plan
from referee.store.reader import Results
from referee.store.records import HandId, Summary
from referee.store.schedule_reader import Stint

_JSON = ["name", "scoring", "ranked_by", "seed", "complete", "hands", "decisions", "no_winner"]
_JSON += ["sandbox", "standings", "excluded", "changed", "round", "played", "skipped"]
_JSON += ["turned_away", "settled", "settled_by", "duel"]
_MATCHES_A_TABLE = 6


class Meeting(NamedTuple):
    """One table of a bot's: the others there, and some matches, each with the bot's total first."""

    others: list[str]
    matches: list[tuple[HandId, list[int]]]


class Visitors:
    def __init__(
        self, results: Results, summaries: list[Summary], *, final: bool, in_play: bool = False
    ) -> None:
        """`results` must be open. Unless `final`, more entries may yet come."""
        gate, self.in_play = Gate(results, PUBLIC), in_play
        self._watchable, self._stints = gate.watchable(summaries), results.stints()
        self._final, self._results = final, copy(results)
        self._secret = gate.seed is None
        self._results.plan = replace(public_plan(results.plan), seed=gate.seed or "")
        self.findings = findings_of(self._results, summaries=summaries)
        self.templates = templates(self._results, PathHider(results), site=True)
        self.templates.globals.update(frozen_at=None, of_comparison=of_comparison)
        # The public plan no longer says whether the organiser chose its name.
        self.findings.name, self.templates.globals["event"] = name_of(results), title(results)

    @property
    def rules(self) -> dict[str, Any]:
        return rules_section(self.findings)

    def table_json(self) -> str:
        shown = set(_JSON) - ({"seed"} if self._secret else set())
        return as_json({key: value for key, value in whole(self.findings).items() if key in shown})

    def table_page(self, taking_part: TakingPart | None) -> str:
        plan = self._results.plan
        shared = standings_section(
            self.findings, plan.turned_away, plan.excluded, final=self._final
        )
        return self.templates.get_template("site_frozen.html").render(
            self.rules | shared,
            page="site_league.html",
            root="./",
            taking_part=taking_part,
            in_play=self.in_play,
        )

    def entry_named(self, name: str) -> int | None:
        """Any that has ever played. The name as it is written wins."""
        names = self._results.names.items()
        found = [entry for entry, own in names if own == name]
        found = found or [e for e, own in names if own.casefold() == name.strip().casefold()]
        return found[0] if len(found) == 1 else None

    def stints_of(self, entry: int) -> list[Stint]:
        return [one for one in self._stints if one.entry == entry]

    def entry_page(self, entry: int, versions: list[VersionFindings]) -> str:
        findings, plan = self.findings, self._results.plan
        bot = findings.standing_of(entry)
        return self.templates.get_template("site_frozen.html").render(
            page="site_entry.html",
            root="../",
            name=self._results.names[entry],
            plan=plan,
            standing=bot,
            placing=verdicts.of_entry(findings, entry),
            unfinished=not self._results.complete,
            in_play=self.in_play,
            versions=versions[::-1],
            opponents=bot and self.opponents_of(bot),
            meetings=self._meetings(entry),
        )

    def standing_of(self, name: str) -> Standing | None:
        return next((bot for bot in self.findings.league.standings if bot.bot == name), None)

    def placing_of(self, bot: Standing) -> EntryVerdict:
        return verdicts.of_entry(self.findings, bot.entry)

    def opponents_of(self, bot: Standing) -> dict[str, Any] | None:
        return pairs.opponents(self.findings, self._axis, [bot])

    @cached_property
    def _axis(self) -> charts.Axis:
        return charts.Axis(self.findings)

    def _meetings(self, entry: int) -> list[Meeting]:
        """In the order of the standings."""
        by_table, ranked = defaultdict(list), self.findings.league.by_entry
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
