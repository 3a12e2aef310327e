"""What an organiser chooses about a run, apart from its design and its bots.

These are stored in the results file as JSON, so a field added later needs a default.
"""

from typing import Any

from msgspec import Struct

from referee.bots.manifest import Intake
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox


class Settings(Struct, frozen=True, kw_only=True):
    name: str
    seed: str
    rules: Rules
    limits: Limits
    series: int
    series_per_match: int
    duplicate: bool = True
    max_tables: int = 500
    opponents: int | None = None  # about how many others each entry meets, if not all
    concurrency: int | None = None  # matches at once, for bots that wait
    pin: bool = True
    reuse: bool = True
    sandbox: Sandbox | None = None
    source: str = ""  # the tournament file, if there was one
    references: list[str | dict[str, Any]] | None = None  # earlier releases kept no file's
    base: str = ""  # the folder that they are relative to
    intake: Intake = Intake()
    flags: dict[str, Any] | None = None  # that win over the file; format 1 has none
    added: list[str] = []  # more references, from `update`
    dropped: list[str] = []  # names
    about: str = ""  # plain text for the site's front page
    baseline_references: int = 0  # how many of `references`, from the first, are baselines
    baselines: list[str] = []  # the names that those led to
