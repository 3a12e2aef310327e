"""The gradebook: a row for each person on the roster, and for each other entry."""

from datetime import UTC, datetime
from typing import NamedTuple

from referee.results.findings import Findings, findings_of
from referee.results.standings import Standing
from referee.store.private import PrivateFolder
from referee.store.reader import Results

Cell = str | bool | int | float | None
_COLUMNS = ["entry", "status", "version", "rank", "mean", "low", "high", "faults"]
_COLUMNS += ["last_upload", "final"]


class Marks(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Cell]]
    id_column: str  # the roster's, if there is one

    @property
    def not_final(self) -> set[str]:
        """The entries that play, and whose marks may owe something to shopping for luck."""
        playing = (row for row in self.rows if row["status"] == "playing")
        return {str(row["entry"]) for row in playing if not row["final"]}


def read_marks(results: Results) -> Marks:
    private = PrivateFolder(results.path)
    private.require()
    return marks_of(results, findings_of(results), private)


def marks_of(results: Results, findings: Findings, private: PrivateFolder) -> Marks:
    roster, entries = private.people.roster(), _Entries(results, findings, private)
    headings = roster.headings(entries.columns)
    heading_of = dict(zip(roster.columns, headings, strict=True))
    rows = [
        {heading_of[column]: one.cells.get(column, "") for column in roster.columns}
        | entries.cells_of(one.entry)
        for one in roster.rows
    ]
    others = {*private.links.names(), *entries.playing, *entries.out}
    others -= {one.entry for one in roster.rows}
    blank: dict[str, Cell] = dict.fromkeys(headings, "")
    rows += [blank | entries.cells_of(name) for name in sorted(others, key=_alphabetical)]
    return Marks([*headings, *entries.columns], rows, heading_of.get(roster.id_column, ""))


class _Entries:
    def __init__(self, results: Results, findings: Findings, private: PrivateFolder) -> None:
        self._plan = plan = results.plan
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
        if bot and bot.mean is not None:
            cells |= {"rank": bot.rank, "mean": bot.mean, "low": bot.low, "high": bot.high}
            cells |= {"final": self._is_final(bot, last)}
            against = self._findings.against_baselines(bot.entry)
            cells |= {f"vs {self._findings.names[one]}": against[one] for one in against}
        return cells

    def _status(self, name: str) -> str:
        if name in self.out:
            return self.out[name].status
        if name in self.playing:
            return "playing"
        if not (uploads := self._uploads.get(name)):
            return "no upload"
        return "rejected" if uploads.rejections == uploads.uploads else "waiting"

    def _is_final(self, bot: Standing, last_upload: datetime | None) -> bool:
        """A round's start is stored to the second, so the version must have been in it too."""
        return (
            self._fresh_lineup.get(bot.entry) == bot.version
            and (last_upload is None or last_upload <= self._dealt_afresh)
            and bot.entry not in self._busy
            and (self._findings.complete or not self._plan.settling)
        )


def _alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name
