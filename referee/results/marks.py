"""The gradebook: a row for each person on the roster, and for each other entry but a baseline."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from referee.results.findings import Findings, findings_of
from referee.results.standings import Standing
from referee.store.private import PrivateFolder
from referee.store.reader import Results

Cell = str | bool | int | float | None
Awaited = Literal["a final", "the final's end", "late entries", "fresh deals", "play"]
_FIGURES = ["rank", "mean", "low", "high"]
_COLUMNS = ["entry", "status", "version", *_FIGURES, "faults", "last_upload", "final"]


class Marks(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Cell]]
    id_column: str  # the roster's, if there is one
    off_roster: list[str]  # the entries that a roster lacks, whose rows are the last
    awaited: Awaited  # by the marks that are not final

    @property
    def not_final(self) -> set[str]:
        """The entries that play, and whose marks may owe something to shopping for luck."""
        playing = (row for row in self.rows if row["status"] == "playing")
        return {str(row["entry"]) for row in playing if not row["final"]}


def read_marks(results: Results, *, live: bool = False) -> Marks:
    """Unless `live`, a row that is not final has no figures, so that nobody grades by them."""
    private = PrivateFolder(results.path)
    private.require()
    return marks_of(results, findings_of(results), private, live=live, baselines=False)


def marks_of(
    results: Results,
    findings: Findings,
    private: PrivateFolder,
    *,
    live: bool = True,
    baselines: bool = True,
) -> Marks:
    """By default, as the staff page lists them."""
    roster, entries = private.people.roster(), _Entries(results, findings, private, live)
    headings = roster.headings(entries.columns)
    heading_of = dict(zip(roster.columns, headings, strict=True))
    rows = [
        {heading_of[column]: one.cells.get(column, "") for column in roster.columns}
        | entries.cells_of(one.entry)
        for one in roster.rows
    ]
    others = {*private.links.names(), *entries.playing, *entries.out}
    others -= {one.entry for one in roster.rows}
    if not baselines:
        others -= _baselines(results, others - {*private.links.names()})
    names = sorted(others, key=_alphabetical)
    blank: dict[str, Cell] = dict.fromkeys(headings, "")
    rows += [blank | entries.cells_of(name) for name in names]
    return Marks(
        [*headings, *entries.columns],
        rows,
        heading_of.get(roster.id_column, ""),
        names if roster.rows else [],
        entries.awaited(),
    )


def _baselines(results: Results, uninvited: set[str]) -> set[str]:
    """One that was dropped from the settings stays in the league as a withdrawn entry."""
    found = {*results.plan.settings.baselines}
    if out := uninvited & results.moment.out.keys():
        rounds = (results.settings_of(number) for number in results.rounds)
        found |= out.intersection(name for settings in rounds for name in settings.baselines)
    return found


class _Entries:
    def __init__(
        self, results: Results, findings: Findings, private: PrivateFolder, live: bool
    ) -> None:
        self._plan = plan = results.plan
        self._state, self._live = results.moment.state, live
        self._findings, self.out = findings, results.moment.out
        self._uploads = private.uploads.upload_tallies()
        self.playing = {bot.bot: bot for bot in findings.standings if bot.bot not in self.out}
        self._baselines = [results.names[entry] for entry in findings.baselines]
        self.columns = [*_COLUMNS, *(f"vs {name}" for name in self._baselines)]
        self._dealt_afresh = datetime.fromisoformat(results.rounds[plan.since].started)
        self._fresh_lineup = results.opening_of(plan.since).lineup
        waiting = results.tables_to_play
        self._busy = {e for table in plan.tables if table.number in waiting for e in table.entries}

    def cells_of(self, name: str) -> dict[str, Cell]:
        uploads, bot = self._uploads.get(name), self.playing.get(name)
        last = datetime.fromtimestamp(int(uploads.at), UTC) if uploads else None
        cells: dict[str, Cell] = dict.fromkeys(self.columns)
        cells |= {"entry": name, "status": self._status(name), "final": False}
        cells |= {"last_upload": last.isoformat() if last else None}
        if bot:
            cells |= {"version": bot.version, "faults": bot.faults}
            cells |= {"final": bot.mean is not None and self._is_final(bot)}
        if bot and bot.mean is not None and (self._live or cells["final"]):
            cells |= {figure: getattr(bot, figure) for figure in _FIGURES}
            against = self._findings.against_baselines(bot.entry)
            cells |= {f"vs {self._findings.names[one]}": against[one] for one in against}
        return cells

    def awaited(self) -> Awaited:
        if not self._state.hosted:
            fresh = all(map(self._was_dealt_afresh, self.playing.values()))
            return "play" if fresh and not self._findings.complete else "fresh deals"
        if not self._state.final:
            return "a final"
        return "late entries" if self._state.final.played else "the final's end"

    def _status(self, name: str) -> str:
        if name in self.out:
            return self.out[name].status
        if name in self.playing:
            return "playing"
        if not (uploads := self._uploads.get(name)):
            return "no upload"
        return "rejected" if uploads.rejections == uploads.uploads else "waiting"

    def _is_final(self, bot: Standing) -> bool:
        if self._state.hosted:
            played = bool(self._state.final and self._state.final.played)
            return played and self._fresh_lineup.get(bot.entry) == bot.version
        return (
            self._was_dealt_afresh(bot)
            and bot.entry not in self._busy
            and (self._findings.complete or not self._plan.settling)
        )

    def _was_dealt_afresh(self, bot: Standing) -> bool:
        """A round's start is stored to the second, so the version must have been in it too."""
        uploads = self._uploads.get(bot.bot)
        uploaded_since = uploads and int(uploads.at) > self._dealt_afresh.timestamp()
        return self._fresh_lineup.get(bot.entry) == bot.version and not uploaded_since


def _alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name
