"""`referee feedback`: a private page for each entry."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from msgspec import Struct, field
from msgspec.structs import asdict

from referee.bots.manifest import Excluded
from referee.display import verdicts
from referee.display.pages import charts
from referee.display.pages.hands import Library, Shelf
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import check_replaceable, is_page, save, templates
from referee.display.verdicts import EntryVerdict
from referee.display.verdicts.notes import notes
from referee.errors import BadInput, unknown
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.results.findings import Findings, findings_of
from referee.results.findings.details import OpponentGaps
from referee.results.gate import PUBLIC, Gate, is_kept
from referee.results.hands.faults import FaultTally, Incident
from referee.results.standings import Standing
from referee.schedule.matches import MatchRecord
from referee.schedule.measures import Measure
from referee.store.reader import Results
from referee.store.records import Summary

_LETTERS = 50  # of a file's name, at up to four bytes each
# Windows keeps these for devices, and a web server shows `index` to all who ask for the folder.
_RESERVED = re.compile(r"(con|prn|aux|nul|(com|lpt)\w|index) *(\..*)?", re.IGNORECASE)


def render(results: Results, name: str) -> str:
    return _pages(results)[1](name)


def write(results: Results, folder: Path) -> dict[str, Path]:
    """Returns each entry's page. Nothing is written if a file of somebody else's is in the way."""
    names, page_of = _pages(results)
    paths = {name: folder / file for name, file in file_names(names).items()}
    for path in paths.values():
        check_replaceable(path, "feedback")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, path in paths.items():
            save(page_of(name), path)
    except FileExistsError:
        raise BadInput(f"{folder}: is a file; --out takes a folder") from None
    except OSError as error:
        raise BadInput(f"{error.filename or folder}: {error.strerror}") from None
    return paths


def left_over(folder: Path, written: dict[str, Path]) -> list[Path]:
    """Pages from an earlier time, which are now out of date."""
    others = sorted(set(folder.glob("*.html")) - set(written.values()))
    return [path for path in others if os.access(path, os.R_OK) and is_page(path, "feedback")]


def file_names(names: list[str]) -> dict[str, str]:
    """Distinct on every system. A name that will not do as it is gets a code of its own."""
    stems = {name: re.sub(r"[^\w .-]|^[ .-]", "_", name)[:_LETTERS] for name in names}
    uses = Counter(map(_folded, names))
    for name, stem in stems.items():
        if stem != name or uses[_folded(name)] > 1 or _RESERVED.fullmatch(name):
            code = sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
            stems[name] = f"{stem.replace('.', '_')}~{code}"
    return {name: f"{stem}.html" for name, stem in stems.items()}


def _pages(results: Results) -> tuple[list[str], Callable[[str], str]]:
    hide, summaries = PathHider(results), list(results.summaries())
    entrants = Entrants(results, hide, summaries, findings_of(results, summaries=summaries))
    template = templates(results, hide).get_template("own.html")
    cuts = template.globals["cuts"]

    def page_of(name: str) -> str:
        """Only the names on it, or the folder would grow with the square of the league."""
        view = entrants.view(name)
        met = [other for _, _, other in view.opponents["bots"]] if view.opponents else cuts
        return template.render(asdict(view), cuts={one: cuts[one] for one in met if one in cuts})

    return entrants.names, page_of


def _folded(name: str) -> str:
    return normalize("NFKD", name.upper().casefold())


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
    started: str
    has_moves: bool  # whether there are earlier ranks to compare with
    unfinished: bool
    withholding: bool  # whether any deal is still to be played, by anyone
    notes: list[str]


class Private(Struct, frozen=True):
    name: str
    common: Common
    excluded: list[Excluded]
    turned_away: list[Excluded]
    standing: Standing | None = None
    placing: EntryVerdict | None = None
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
        self, results: Results, hide: PathHider, summaries: list[Summary], findings: Findings
    ) -> None:
        self._results, self._hide, self._findings, plan = results, hide, findings, results.plan
        self._axis, self._gaps = charts.Axis(findings), OpponentGaps(findings, summaries)
        self._playing = {bot.bot: bot for bot in findings.league.standings}
        self._gate, self._played = Gate(results, PUBLIC), defaultdict(list)
        # Where tables share deals, a bot's hands are compared with those at other tables too.
        self._setbacks = self._gate.setbacks(summaries) if plan.design.shares_deals else None
        for summary in summaries:
            for entry in summary.match.entries:
                self._played[entry].append(summary)
        self._common = Common(
            plan.rules,
            plan.limits,
            plan.measure,
            results.round.started,
            bool(plan.previous_ranks),
            plan.round in results.rounds_in_play,
            bool(results.rounds_in_play) or is_kept(results, plan.round),
            notes(findings),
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
        gate = self._gate.for_entrant(bot.entry)
        kinds, examples = gate.faults(_FAULTS).get(name, FaultTally(Counter(), []))
        library = Library(results, gate, self._hide)
        played = self._played[bot.entry]
        setbacks = self._setbacks or gate.setbacks(played)
        library.add_own(setbacks.of(bot.entry, _WORST_HANDS), examples)
        logged = gate.logged(bot.entry, [one.match for one in played])
        faulty = {one.hand.match for one in examples}
        telling = sorted(logged, key=lambda match: (match.id not in faulty, -match.id))[:_LOGS]
        return Private(
            name,
            self._common,
            excluded=[],
            turned_away=turned_away,
            standing=self._findings.as_shown(self._findings.standing_of(bot.entry) or bot),
            placing=verdicts.of_entry(self._findings, bot.entry),
            opponents=charts.opponents(self._findings, self._gaps, self._axis, [bot]),
            kinds=kinds,
            faults=examples,
            logs=[
                self._log(gate, bot.entry, one) for one in sorted(telling, key=lambda one: one.id)
            ],
            matches_logged=len(logged),
            shelves=library.shelves,
            replays=library.replays,
        )

    def _log(self, gate: Gate, entry: int, match: MatchRecord) -> MatchLog:
        text = self._hide(gate.log(entry, match).decode(errors="backslashreplace").rstrip())
        against = [self._results.names[one] for one in match.entries if one != entry]
        return MatchLog(match.id, against, text[-_LOG_LETTERS:], len(text) > _LOG_LETTERS)
