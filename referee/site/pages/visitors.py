"""What anyone may see of a league as it stood at one moment. Public pages are given only this."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from referee.display import verdicts
from referee.display.pages import charts
from referee.display.pages.page import rules_section, standings_section
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.terminal.grid import as_json
from referee.display.verdicts import EntryVerdict, of_comparison
from referee.results.findings import Findings, findings_of, name_of
from referee.results.findings.details import OpponentGaps
from referee.results.findings.published import table_of
from referee.results.gate import PUBLIC, Gate
from referee.results.hands.faults import FaultTally
from referee.results.luck.adjusted import own_luck
from referee.results.standings import KeptSums, Standing
from referee.results.versions import VersionFindings
from referee.schedule.plan import Plan
from referee.site.pages.taking_part import TakingPart
from referee.site.trials.challenges import can_be_named
from referee.store.public import public_refusals, public_settings
from referee.store.reader import Results
from referee.store.records import HandId, Summary
from referee.store.schedule_reader import Stint

_MATCHES_A_TABLE = 6
_RIVALS_EACH_WAY = 3


class Meeting(NamedTuple):
    """One table of a bot's: the others there, and some matches, each with the bot's total first."""

    others: list[str]
    matches: list[tuple[HandId, list[int]]]


class Visitors:
    def __init__(
        self,
        results: Results,
        summaries: list[Summary],
        *,
        closed: bool,
        in_play: bool = False,
        kept: KeptSums | None = None,
    ) -> None:
        """`results` must be open. Unless the league is `closed`, more entries may yet come."""
        gate, self.in_play = Gate(results, PUBLIC), in_play
        self._watchable, self._stints = gate.watchable(summaries), results.stints()
        self._closed, self._summaries, self._secret = closed, summaries, gate.seed is None
        self._luck, self._kept = own_luck(results, summaries), kept
        self._public = copy(results)
        self._public.plan = _public_plan(results.plan, gate.seed)
        self._name = name_of(results)  # the public plan does not say whether the organiser chose it
        self.templates = templates(results, PathHider(results), site=True)
        self.templates.globals.update(frozen_at=None, final_news="", of_comparison=of_comparison)
        self.templates.globals.update(announcements=[], challenges=False)

    @cached_property
    def findings(self) -> Findings:
        """This is the slow part, so it waits until the file is closed and a writer can seal it."""
        return findings_of(self._public, self._luck, self._summaries, self._name, self._kept)

    @property
    def rules(self) -> dict[str, Any]:
        return rules_section(self.findings)

    def table_json(self) -> str:
        table = replace(table_of(self.findings), results=UNSET)
        return as_json(replace(table, seed=UNSET) if self._secret else table)

    def table_page(self, taking_part: TakingPart | None) -> str:
        plan = self.findings.plan
        shared = standings_section(
            self.findings, plan.turned_away, plan.excluded, closed=self._closed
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
        names = self.findings.names.items()
        found = [entry for entry, own in names if own == name]
        found = found or [e for e, own in names if own.casefold() == name.strip().casefold()]
        return found[0] if len(found) == 1 else None

    def stints_of(self, entry: int) -> list[Stint]:
        return [one for one in self._stints if one.entry == entry]

    def entry_page(
        self, entry: int, versions: list[VersionFindings], faults: FaultTally | None = None
    ) -> str:
        findings, plan = self.findings, self.findings.plan
        bot = findings.standing_of(entry)
        return self.templates.get_template("site_frozen.html").render(
            page="site_entry.html",
            root="../",
            name=self.findings.names[entry],
            plan=plan,
            standing=bot and findings.as_shown(bot),
            placing=verdicts.of_entry(findings, entry),
            is_rival=entry in plan.lineup and can_be_named(findings.names[entry]),
            unfinished=not findings.decided,
            in_play=self.in_play,
            versions=versions[::-1],
            faults=faults,
            opponents=bot and self.opponents_of(bot),
            meetings=self._meetings(entry),
        )

    def standing_of(self, name: str) -> Standing | None:
        shown = map(self.findings.as_shown, self.findings.league.standings)
        return next((bot for bot in shown if bot.bot == name), None)

    def rivals_near(self, name: str) -> list[Standing]:
        """The nearest above and below, best first. An entry with no rank comes after them all."""
        findings = self.findings
        ranked = [
            bot
            for bot in map(findings.as_shown, findings.league.standings)
            if bot.mean is not None and bot.bot not in findings.plan.settings.baselines
            if bot.bot == name or can_be_named(bot.bot)
        ]
        at = next((at for at, bot in enumerate(ranked) if bot.bot == name), len(ranked))
        return ranked[:at][-_RIVALS_EACH_WAY:] + ranked[at + 1 :][:_RIVALS_EACH_WAY]

    def placing_of(self, bot: Standing) -> EntryVerdict:
        return verdicts.of_entry(self.findings, bot.entry)

    def opponents_of(self, bot: Standing) -> dict[str, Any] | None:
        return charts.opponents(self.findings, self._gaps, self._axis, [bot])

    @cached_property
    def _axis(self) -> charts.Axis:
        return charts.Axis(self.findings)

    @cached_property
    def _gaps(self) -> OpponentGaps:
        return OpponentGaps(self.findings, self._summaries)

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


def _public_plan(plan: Plan, seed: str | None) -> Plan:
    """It is made anew, so that a field that is added later stays private."""
    return Plan(
        settings=public_settings(plan.settings),
        seed=seed or "",
        lineup=plan.lineup,
        tables=plan.tables,
        round=plan.round,
        since=plan.since,
        settling=plan.settling,
        final=plan.final,
        late=plan.late,
        hosted=plan.hosted,
        provisional=plan.provisional,
        excluded=public_refusals(plan.excluded),
        turned_away=public_refusals(plan.turned_away),
        changed=plan.changed,
        previous_ranks=plan.previous_ranks,
    )
