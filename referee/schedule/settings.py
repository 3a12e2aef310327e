"""What an organiser chooses about a league, apart from its bots.

These are stored in the results file as JSON, so a field that is added later needs a default.
"""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from referee.bots.manifest import Intake, Skipped
from referee.bots.references import as_text
from referee.bots.versions import locate_path
from referee.game.rules import OPTIONS, Rules
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.schedule.designs import Design, RoundRobin, Sizes
from referee.schedule.measures import Measure, measure_for


class Settings(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    rules: Rules
    limits: Limits
    series: int
    series_per_match: int
    design: Design = RoundRobin()
    seed: str | None = None  # only if the organiser chose one; each round stores its own
    duplicate: bool = True
    max_tables: int = 500
    opponents: int | None = None  # about how many others each entry meets, if not all
    concurrency: int | None = None  # matches at once, for bots that wait
    pin: bool = True
    reuse: bool = True
    sandbox: Sandbox | None = None
    sandbox_asked: bool | None = None  # None leaves it to whose the bots are
    about: str = ""  # plain text for the site's front page
    challenges: bool = False  # whether a site's entrants may try their bots against each other's

    # These say where the bots come from, so that `update` can look again.
    source: str = ""  # the tournament file, if there was one
    flags: dict[str, Any] = {}  # the options, which win over that file
    references: list[str | dict[str, Any]] = []
    baseline_references: int = 0  # how many of `references`, from the first, are baselines
    added: list[str] = []  # more references, from `update --add`
    base: str = ""  # the folder that references are relative to
    beside: str = ""  # the results file's folder when these paths were noted
    intake: Intake = Intake()
    baselines: list[str] = []  # the names that the baselines' references led to
    skipped: list[Skipped] = []  # the files that a pattern matched, and that are no entries

    public: bool = False  # in a copy that `export --public` made

    @cached_property
    def measure(self) -> Measure:
        return measure_for(self.rules)

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.rules.players, self.opponents, self.max_tables)

    @property
    def series_ahead(self) -> int:
        return self.design.series_ahead(self.series, self.series_per_match)

    @property
    def conditions(self) -> dict[str, object]:
        """What must be the same for two hands to count together, by a tournament file's keys."""
        rules = self.rules
        return {
            "table_size": rules.players,
            **{key: getattr(rules, key) for key in ("preset", *OPTIONS)},
            **asdict(self.limits),
            "duplicate": self.duplicate,
            "sandbox": self.sandbox is not None,
        }

    def located(self, results: Path) -> "Settings":
        """With its paths as they are now, if its project has been moved or copied."""

        def find(path: str) -> str:
            return locate_path(path, self.beside, results) if os.path.isabs(path) else path

        return replace(
            self,
            flags=self.flags
            | {key: find(self.flags[key]) for key in self.flags.keys() & {"preset"}},
            source=find(self.source),
            base=find(self.base),
            sandbox=self.sandbox and Sandbox(tuple(map(find, self.sandbox.extra))),
            beside=as_text(results.resolve().parent),
        )
