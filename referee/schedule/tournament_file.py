"""Reads a tournament file, or the command line's stand-in for one, into settings and entries."""

import json
import os
import re
from math import comb
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from referee.bots.manifest import Intake
from referee.bots.references import MAX_BOTS, Entries, Reference, as_text, find_bots
from referee.errors import BadInput, unknown
from referee.game.faults import default_fault_penalty
from referee.game.presets import DEFAULT, resolve
from referee.game.rules import OPTIONS, Rules, RulesError, UnknownName
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.schedule.added_languages import added_languages
from referee.schedule.designs import Gauntlet, league_name
from referee.schedule.matches import MAX_MATCHES
from referee.schedule.opponents import tables_each
from referee.schedule.settings import Settings
from referee.schedule.tables import table_count
from referee.toml_input import convert, lower_keys, read_toml

MAX_HANDS = 1_000_000_000
MAX_HANDS_A_MATCH = 100_000
SERIES_PER_MATCH = 10
_COMMAND_LINE = "the command line"

# The keys of a tournament file, with `preset` and `move_ms`. Any but None wins over the file.
Flags = dict[str, Any]


class _File(Struct):
    bots: list[Reference]
    baselines: list[Reference] = []
    about: Annotated[str, Meta(max_length=4000)] = ""
    challenges: bool = False
    name: Annotated[str, Meta(max_length=200)] | None = None
    seed: int | str | None = None
    table_size: int | None = None
    series: Annotated[int, Meta(ge=1, le=MAX_HANDS)] = 20
    series_per_match: Annotated[int, Meta(ge=1, le=MAX_HANDS_A_MATCH)] = SERIES_PER_MATCH
    duplicate: bool = True
    max_tables: Annotated[int, Meta(ge=1, le=100_000)] = 500
    opponents: Annotated[int, Meta(ge=4, le=MAX_BOTS)] | None = None
    concurrency: Annotated[int, Meta(ge=1, le=1000)] | None = None
    pin: bool = True
    reuse: bool = True
    sandbox: bool | None = None
    sandbox_read: list[str] = []
    uploads: bool = False
    name_pattern: Annotated[str, Meta(max_length=200)] = ""
    install_requirements: bool = False
    rules: dict[str, Any] = {}
    limits: dict[str, Any] = {}
    languages: dict[str, dict[str, Any]] = {}


FILE_KEYS = _File.__struct_fields__


class _Site(Struct):
    """What a site's rules.toml says of the site itself. No tournament file has it."""

    upload_mb: Annotated[int, Meta(ge=1)] | None = None


class _Read(NamedTuple):
    file: _File
    where: str  # how a message names it
    folder: Path  # that its paths are relative to


class Draft(NamedTuple):
    """A run whose bots have yet to be built and greeted."""

    settings: Settings
    entries: Entries


def is_tournament_file(argument: str) -> bool:
    return argument.lower().endswith(".toml") and Path(argument).name.lower() != "bot.toml"


def read_draft(source: Path | None, flags: Flags, *, may_wait: bool = False) -> Draft:
    """A league that `may_wait` for its entries needs none to start with."""
    settings = GivenSettings(source, flags, needs_bots=not may_wait).settings()
    return draft_of(settings, source, may_wait=may_wait)


def read_settings(source: Path | None, flags: Flags, base: Path = Path()) -> Settings:
    """`base` is the folder that references are relative to when there is no file."""
    return GivenSettings(source, flags, base).settings()


def draft_of(settings: Settings, source: Path | None = None, *, may_wait: bool = False) -> Draft:
    """Finds the bots. `source` is the tournament file as it was typed, which messages repeat."""
    prefix, size = f"{source}: " if source else "", settings.rules.players
    first = settings.baseline_references
    entries = find_bots(
        settings.references,
        source.parent if source else Path(),
        prefix,
        sandboxed=settings.sandbox is not None,
        intake=settings.intake,
        baselines=first,
    )
    if may_wait or settings.challenges:
        entries = entries.for_a_site()
    if (found := len(entries.bots) + len(entries.excluded)) < size and not may_wait:
        raise BadInput(f"{prefix}too few bots: {found} for a table of {size}")
    names = [bot.name for bot in entries.bots]
    settings = replace(
        settings,
        name=settings.name or league_name(names),
        design=settings.design.named(entries.origins),
        baselines=entries.from_first(first),
        skipped=entries.skipped,
    )
    check_size(settings, len(names), str(source or _COMMAND_LINE))
    return Draft(settings, entries)


class GivenSettings:
    """A tournament file, the options over it and the file that `--rules` names, each read once."""

    def __init__(
        self, source: Path | None, flags: Flags, base: Path = Path(), *, needs_bots: bool = False
    ) -> None:
        self._source, self._base = source, source.parent if source else base
        self._flags = {key: value for key, value in flags.items() if value is not None}
        where = str(source or _COMMAND_LINE)
        table = lower_keys(read_toml(source), where) if source else {}
        keys = table | {k: v for k, v in self._flags.items() if k not in ("preset", "move_ms")}
        optional: Flags = {} if needs_bots and "baselines" not in table else {"bots": []}
        self._own = own = _Read(_convert(optional | keys, where), where, self._base)
        if own.file.opponents and "max_tables" in table:
            raise BadInput(f"{where}: opponents cannot be combined with max_tables: take one out")
        if own.file.concurrency and "series_per_match" not in keys:
            own.file.series_per_match = 1

        self._preset: str | None = self._flags.get("preset")
        self._game = own  # the one that gives the rules and limits
        self.upload_mb: int | None = None
        if self._preset and is_tournament_file(self._preset):
            path, where = Path(self._preset), self._preset
            table = lower_keys(read_toml(path), where)
            site = table.pop("site") if isinstance(table.get("site"), dict) else {}
            self.upload_mb = convert(site, _Site, f"{where}: [site]").upload_mb
            lent = _convert({"bots": []} | table, where)
            self._game, self._preset = _Read(lent, where, path.parent), None
            self._flags["preset"] = as_text(path.resolve())

    @property
    def series_a_match(self) -> int:
        """In the league whose rules these are."""
        return min(self._game.file.series, self._game.file.series_per_match)

    @property
    def sandbox_asked(self) -> bool | None:
        """A `--rules` file may be anybody's, so it can only turn the sandbox on."""
        if "sandbox" in self._flags:
            return self._own.file.sandbox
        return self._game.file.sandbox or self._own.file.sandbox

    @property
    def sandbox(self) -> Sandbox | None:
        """There is one unless it was refused. `league.sandboxing` may then find it needless."""
        if self.sandbox_asked is False:
            return None
        file, where, folder = self._own
        paths = [folder / os.path.expanduser(name) for name in file.sandbox_read]
        for path in paths:
            if not os.path.exists(path):
                raise BadInput(f"{where}: sandbox_read: {path} does not exist")
        read = [folder for language in self.intake.languages for folder in language.read]
        return Sandbox((*(str(path.resolve()) for path in paths), *read))

    @property
    def intake(self) -> Intake:
        """A `--rules` file may be anybody's, so its languages, which are commands, are left out."""
        own, game = self._own.file, self._game.file
        return Intake(
            own.uploads or game.uploads,
            own.name_pattern or game.name_pattern,
            own.install_requirements or game.install_requirements,
            added_languages(own.languages, self._own.where, self._own.folder),
        )

    def rules_and_limits(self, table_size: int | None = None) -> tuple[Rules, Limits]:
        sizes = (table_size, self._own.file.table_size, self._game.file.table_size)
        rules = _rules(self._game, self._preset, next((n for n in sizes if n is not None), None))
        return rules, _limits(self._game, rules, self._flags.get("move_ms"))

    def settings(self, table_size: int | None = None) -> Settings:
        """`table_size` is for a command that seats as many bots as it finds."""
        file, game, source = self._own.file, self._game, self._source
        rules, limits = self.rules_and_limits(table_size)
        series_per_match = file.series_per_match
        if not source:  # there is no option with which to lower it
            series_per_match = min(series_per_match, MAX_HANDS_A_MATCH // rules.hands)
        seed = None if file.seed is None else as_text(str(file.seed))
        flags = {key: value for key, value in self._flags.items() if key != "bots"}
        return Settings(
            name=file.name or as_text(source.stem if source else ""),
            seed=seed,
            rules=rules,
            limits=limits,
            series=file.series,
            series_per_match=series_per_match,
            duplicate=file.duplicate,
            max_tables=file.max_tables,
            opponents=file.opponents,
            concurrency=file.concurrency,
            pin=file.pin,
            reuse=file.reuse and game.file.reuse,
            sandbox=self.sandbox,
            sandbox_asked=self.sandbox_asked,
            source=as_text(source.resolve()) if source else "",
            references=[*file.baselines, *file.bots],
            baseline_references=len(file.baselines),
            about=file.about.strip(),
            challenges=file.challenges,
            base=as_text(self._base.resolve()),
            intake=self.intake,
            flags=flags | {"seed": seed} if "seed" in flags else flags,
        )


def _convert(table: dict[str, Any], where: str) -> _File:
    """In TOML a key belongs to the nearest heading above it, which is easy to get wrong."""
    homes = dict.fromkeys(_File.__struct_fields__, "")
    homes |= dict.fromkeys(["preset", *OPTIONS], "rules")
    homes |= dict.fromkeys(Limits.__struct_fields__, "limits")
    for section, keys in (("", table), *((name, table.get(name)) for name in ("rules", "limits"))):
        for key in keys if isinstance(keys, dict) else ():
            if (home := homes.get(key.lower(), section)) != section:
                place = f"under [{home}]" if home else "above the first [heading]"
                raise BadInput(f"{where}: {key} belongs {place}")
    file = convert(table, _File, where)
    try:
        re.compile(file.name_pattern)
    except (re.error, OverflowError) as error:
        raise BadInput(f"{where}: name_pattern is not a regular expression: {error}") from None
    return file


def _rules(game: _Read, preset: str | None, table_size: int | None) -> Rules:
    options = lower_keys(game.file.rules, f"{game.where}: [rules]")
    named = options.pop("preset", DEFAULT)
    if not isinstance(named, str):
        raise BadInput(f"{game.where}: [rules]: preset must be text in quotes, not {named!r:.60}")
    where = "" if game.where == _COMMAND_LINE else f"{game.where}: "
    where += "[rules]: " if game.file.rules else ""
    try:
        return resolve(preset or named, table_size, options)
    except UnknownName as error:
        raise BadInput(where + unknown(error.what, error.given, error.known)) from None
    except RulesError as error:
        raise BadInput(f"{where}{error}") from None


def _limits(game: _Read, rules: Rules, move_ms: int | None) -> Limits:
    where = f"{game.where}: [limits]"
    given = lower_keys(game.file.limits, where)
    limits = convert({"fault_penalty": default_fault_penalty(rules)} | given, Limits, where)
    if move_ms is None:
        return limits
    return convert(asdict(limits) | {"move_ms": move_ms}, Limits, "--move-ms")


def check_size(settings: Settings, bots: int, where: str) -> None:
    """Refuses a run that is too large, by arithmetic alone and before any table is drawn."""
    rules, design = settings.rules, settings.design
    if rules.hands * min(settings.series, settings.series_per_match) > MAX_HANDS_A_MATCH:
        raise BadInput(
            f"{where}: hands times series_per_match is past the limit of "
            f"{MAX_HANDS_A_MATCH:,} hands a match; lower series_per_match"
        )
    if design.ends_early:  # it has a budget of its own, and is planned a stretch at a time
        return
    seatings = _tables(settings, bots) * rules.players
    if (hands := seatings * settings.series * rules.hands) > MAX_HANDS:
        raise BadInput(
            f"{where}: series = {settings.series} makes {hands:,} hands, "
            f"past the limit of {MAX_HANDS:,}"
        )
    if (matches := seatings * -(-settings.series // settings.series_per_match)) > MAX_MATCHES:
        fewer = "have each bot meet fewer others, with opponents"
        if isinstance(design, Gauntlet):
            fewer = "name fewer opponents"
        raise BadInput(
            f"{where}: that makes {matches:,} matches, past the limit of {MAX_MATCHES:,}; "
            f"{fewer}, or lower series, or raise series_per_match"
        )


def _tables(settings: Settings, bots: int) -> int:
    size, design = settings.rules.players, settings.design
    if isinstance(design, Gauntlet):
        field = min(bots, len(design.field_names))
        return (bots - field) * table_count(field, size - 1, settings.max_tables)
    if settings.opponents:
        seats = bots * tables_each(settings.opponents, size)
        return min(comb(bots, size), -(-seats // size))
    return table_count(bots, size, settings.max_tables)


def rules_file(settings: Settings, upload_mb: int | None) -> str:
    """`upload_mb` is None for a site that takes no uploads."""
    rules, limits = settings.rules, settings.limits
    lines = [
        "# The league's rules and limits. To test a bot under them, run:",
        "#   referee check mybot --rules rules.toml",
        "",
        f"table_size = {rules.players}",
        *["install_requirements = true"] * settings.intake.install_requirements,
        "",
        "[rules]",
        *(f"{key} = {_toml(getattr(rules, key))}" for key in ("preset", *OPTIONS)),
        "",
        "[limits]",
        *(f"{key} = {value}" for key, value in asdict(limits).items()),
        *(["", "[site]", f"upload_mb = {upload_mb}"] if upload_mb else []),
    ]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """For the values that options have, JSON differs only in the sign after a key."""
    return json.dumps(value, separators=(", ", " = "))
