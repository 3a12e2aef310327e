"""The gradebook: a row for each person on the roster, and for each other entry but a baseline."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from referee.results.final import late_results, with_final_result
from referee.results.findings import Findings, findings_of
from referee.schedule.plan import FinalState
from referee.store.private import PrivateFolder
from referee.store.reader import Results

Cell = str | bool | int | float | None
Awaited = Literal["a final", "the final's end", "late entries", "fresh deals", "play"]
_AWAITED_ON_A_SITE: dict[FinalState, Awaited] = {
    "none": "a final",
    "playing": "the final's end",
    "played": "late entries",
}
_END_OF_LINE = "End-of-Line Indicator"  # Brightspace wants it last, with a # in every row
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
    private = PrivateFolder(results.path)
    private.require()
    return marks_of(results, findings_of(results), private, live=live)


def marks_of(
    results: Results,
    findings: Findings,
    private: PrivateFolder,
    *,
    live: bool = False,
    baselines: bool = False,
) -> Marks:
    """Unless `live`, a row that is not final has no figures, so that nobody grades by them."""
    roster, entries = private.people.roster(), _Entries(results, findings, private, live)
    headings = roster.headings(entries.columns)
    heading_of = dict(zip(roster.columns, headings, strict=True))
    ending = {_END_OF_LINE: "#"} if _END_OF_LINE in headings else {}
    own = {column: heading for column, heading in heading_of.items() if heading not in ending}
    # A team's figures are worked out once, however many people it has.
    shared = {name: entries.cells_of(name) | ending for name in {one.entry for one in roster.rows}}
    rows = [
        {heading: one.cells[column] for column, heading in own.items()} | shared[one.entry]
        for one in roster.rows
    ]
    others = {*private.links.names(), *entries.playing, *entries.out}
    others -= shared.keys()
    if not baselines:
        others -= _baselines(results, others - {*private.links.names()})
    names = sorted(others, key=_alphabetical)
    blank: dict[str, Cell] = dict.fromkeys(own.values(), "")
    rows += [blank | entries.cells_of(name) | ending for name in names]
    return Marks(
        [*own.values(), *entries.columns, *ending],
        rows,
        heading_of.get(roster.id_column, ""),
        names if roster.rows else [],
        entries.awaited,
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
        self._findings, self._live, self.out = findings, live, results.moment.out
        self._uploads = private.uploads.upload_tallies()
        everybody = plan.lineup | plan.late
        self.playing = {results.names[e]: e for e in everybody if results.names[e] not in self.out}
        self._standings = {bot.entry: bot for bot in findings.standings}
        self._late = late_results(results, findings)
        self.columns = [*_COLUMNS, *(f"vs {results.names[one]}" for one in findings.baselines)]
        if plan.hosted:
            self._final = with_final_result(results)
            self.awaited = _AWAITED_ON_A_SITE[plan.final_state]
        else:
            fresh = self._dealt_afresh(results)
            self._final = fresh - _busy(results)
            only_play = fresh == plan.lineup.keys() and not results.complete
            self.awaited = "play" if only_play else "fresh deals"

    def cells_of(self, name: str) -> dict[str, Cell]:
        uploads = self._uploads.get(name)
        last = datetime.fromtimestamp(int(uploads.at), UTC) if uploads else None
        cells: dict[str, Cell] = dict.fromkeys(self.columns)
        cells |= {"entry": name, "status": self._status(name), "final": False}
        cells |= {"last_upload": last.isoformat() if last else None}
        return cells | self._result(self.playing[name]) if name in self.playing else cells

    def _result(self, entry: int) -> dict[str, Cell]:
        late, bot = self._late.get(entry), self._standings.get(entry)
        if late:
            bot = late.standing
        elif entry in self._plan.late and not (self._live and bot):
            # Until it has played, the standings hold at most the version that it replaced.
            return {"version": self._plan.late[entry]}
        if not bot:
            return {}
        final = bot.mean is not None and entry in self._final
        cells: dict[str, Cell] = {"version": bot.version, "faults": bot.faults, "final": final}
        if final or (self._live and bot.mean is not None):
            cells |= {figure: getattr(bot, figure) for figure in _FIGURES}
            against = late.against_baselines if late else self._findings.against_baselines(entry)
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

    def _dealt_afresh(self, results: Results) -> set[int]:
        """The entries whose hands were all dealt after their last upload.

        A round's start is stored to the second, so the version must have been in it too.
        """
        plan = results.plan
        started = datetime.fromisoformat(results.rounds[plan.since].started).timestamp()
        later = {name for name, uploads in self._uploads.items() if int(uploads.at) > started}
        unchanged = plan.lineup.items() & results.opening_of(plan.since).lineup.items()
        return {entry for entry, _ in unchanged if results.names[entry] not in later}


def _busy(results: Results) -> set[int]:
    """The entries that have more to play, as any may while the league is being settled."""
    plan, waiting = results.plan, results.tables_to_play
    if plan.settling and not results.complete:
        return {*plan.lineup}
    return {entry for table in plan.tables if table.number in waiting for entry in table.entries}


def _alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name
