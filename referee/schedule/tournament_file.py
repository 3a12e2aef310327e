"""Reads a tournament file, or the command line's stand-in for one, into settings and entries."""

import os
import re
from math import comb
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import asdict, astuple, replace

from referee.bots.manifest import Intake
from referee.bots.references import MAX_BOTS, Entries, Reference, as_text, find_bots
from referee.errors import BadInput, unknown
from referee.game.faults import default_fault_penalty
from referee.game.presets import DEFAULT, resolve
from referee.game.rules import OPTIONS, Rules, RulesError, UnknownName
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.schedule.designs import Design, RoundRobin
from referee.schedule.naming import league_name
from referee.schedule.opponents import tables_each
from referee.schedule.settings import Settings
from referee.schedule.tables import table_count
from referee.toml_input import convert, lower_keys, read_toml

MAX_HANDS = 1_000_000_000
MAX_HANDS_A_MATCH = 100_000
SERIES_PER_MATCH = 10


class _File(Struct):
    bots: list[Reference]
    baselines: list[Reference] = []
    about: Annotated[str, Meta(max_length=4000)] = ""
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
    sandbox: bool = False
    sandbox_read: list[str] = []
    uploads: bool = False
    name_pattern: Annotated[str, Meta(max_length=200)] = ""
    install_requirements: bool = False
    rules: dict[str, Any] = {}
    limits: dict[str, Any] = {}


FILE_KEYS = _File.__struct_fields__


class Draft(NamedTuple):
    """A run whose bots have yet to be built and greeted."""

    settings: Settings
    design: Design
    entries: Entries


def is_tournament_file(argument: str) -> bool:
    return argument.lower().endswith(".toml") and Path(argument).name.lower() != "bot.toml"


def read_draft(source: Path | None, flags: dict[str, Any], *, may_wait: bool = False) -> Draft:
    """`flags` are keys of the file, `preset` and `move_ms`. Any but None wins over the file.

    A league that `may_wait` for its entries needs none to start with.
    """
    settings, references, _ = read_settings(source, flags, needs_bots=not may_wait)
    prefix, size = f"{source}: " if source else "", settings.rules.players
    base, confined = source.parent if source else Path(), settings.sandbox is not None
    first = settings.baseline_references
    entries = find_bots(
        references, base, prefix, confined=confined, intake=settings.intake, baselines=first
    )
    settings = replace(settings, baselines=entries.from_first(first))
    if (found := len(entries.bots) + len(entries.excluded)) < size and not may_wait:
        raise BadInput(f"{prefix}too few bots: {found} for a table of {size}")
    names = [bot.name for bot in entries.bots]
    check_size(settings, len(names), str(source or "the command line"))
    return Draft(replace(settings, name=settings.name or league_name(names)), RoundRobin(), entries)


def read_settings(
    source: Path | None, flags: dict[str, Any], base: Path = Path(), *, needs_bots: bool = False
) -> tuple[Settings, list[Reference], str | None]:
    """With its references, and its seed if one was set. `base` serves when there is no file."""
    where = str(source or "the command line")
    table = lower_keys(read_toml(source), where) if source else {}
    given = {key: value for key, value in flags.items() if value is not None}
    preset, move_ms = given.pop("preset", None), given.pop("move_ms", None)
    optional: dict[str, Any] = {} if needs_bots and "baselines" not in table else {"bots": []}
    file = _convert(optional | table | given, where)
    references = [*file.baselines, *file.bots]
    if file.opponents and "max_tables" in table:
        raise BadInput(f"{where}: opponents cannot be combined with max_tables: take one out")
    base = source.parent if source else base
    sandbox = _sandbox(file.sandbox_read, base, where) if file.sandbox else None
    intake = _intake(file, where)
    if preset and is_tournament_file(preset):
        rules, limits = read_rules(preset, file.table_size)
        sandbox = sandbox if sandbox and sandbox.extra else read_sandbox(preset, file.sandbox)
        intake = read_intake(preset, intake)
        file.reuse = file.reuse and _without_bots(preset).reuse
        preset = as_text(Path(preset).resolve())
    else:
        rules = _rules(file, preset, where)
        limits = _limits(file.limits, rules, f"{where}: [limits]")
    if file.concurrency and "series_per_match" not in table | given:
        file.series_per_match = 1
    if not source:  # there is no flag with which to lower it
        file.series_per_match = min(file.series_per_match, MAX_HANDS_A_MATCH // rules.hands)
    seed = None if file.seed is None else as_text(str(file.seed))
    given |= {"preset": preset, "bots": None, "seed": seed if "seed" in given else None}
    given |= {"move_ms": move_ms}
    settings = Settings(
        name=file.name or as_text(source.stem if source else ""),
        seed=seed,
        rules=rules,
        limits=with_move_ms(limits, move_ms),
        series=file.series,
        series_per_match=file.series_per_match,
        duplicate=file.duplicate,
        max_tables=file.max_tables,
        opponents=file.opponents,
        concurrency=file.concurrency,
        pin=file.pin,
        reuse=file.reuse,
        sandbox=sandbox,
        source=as_text(source.resolve()) if source else "",
        references=references,
        baseline_references=len(file.baselines),
        about=file.about.strip(),
        base=as_text(base.resolve()),
        intake=intake,
        flags={key: value for key, value in given.items() if value is not None},
    )
    return settings, references, seed


def read_rules(
    given: str, table_size: int | None, move_ms: int | None = None
) -> tuple[Rules, Limits]:
    """The rules and limits of a preset, or of a tournament file whose bots need not be here."""
    if not is_tournament_file(given):
        rules = _resolve(given, table_size)
        return rules, with_move_ms(_limits({}, rules, given), move_ms)
    file, where = _without_bots(given), given
    file.table_size = file.table_size if table_size is None else table_size
    rules = _rules(file, None, where)
    return rules, with_move_ms(_limits(file.limits, rules, f"{where}: [limits]"), move_ms)


def with_move_ms(limits: Limits, move_ms: int | None) -> Limits:
    if move_ms is None:
        return limits
    return convert(asdict(limits) | {"move_ms": move_ms}, Limits, "--move-ms")


def read_sandbox(given: str, asked: bool) -> Sandbox | None:
    """The sandbox that goes with `read_rules`: a tournament file may ask for it, and widen it."""
    file = _without_bots(given) if is_tournament_file(given) else _File([])
    return _sandbox(file.sandbox_read, Path(given).parent, given) if asked or file.sandbox else None


def read_series_a_match(source: str) -> int:
    file = _without_bots(source)
    return min(file.series, file.series_per_match)


def read_intake(given: str, asked: Intake) -> Intake:
    """Likewise the forms in which entries are taken."""
    own = _intake(_without_bots(given), given) if is_tournament_file(given) else Intake()
    return Intake(*(one or other for one, other in zip(astuple(asked), astuple(own), strict=True)))


def _intake(file: _File, where: str) -> Intake:
    try:
        re.compile(file.name_pattern)
    except (re.error, OverflowError) as error:
        raise BadInput(f"{where}: name_pattern is not a regular expression: {error}") from None
    return Intake(file.uploads, file.name_pattern, file.install_requirements)


def _without_bots(source: str) -> _File:
    return _convert({"bots": []} | lower_keys(read_toml(Path(source)), source), source)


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
    return convert(table, _File, where)


def _resolve(
    preset: str, table_size: int | None, overrides: dict[str, Any] | None = None, where: str = ""
) -> Rules:
    try:
        return resolve(preset, table_size, overrides)
    except UnknownName as error:
        raise BadInput(where + unknown(error.what, error.given, error.known)) from None
    except RulesError as error:
        raise BadInput(f"{where}{error}") from None


def _rules(file: _File, preset: str | None, where: str) -> Rules:
    options = lower_keys(file.rules, f"{where}: [rules]")
    named = options.pop("preset", DEFAULT)
    if not isinstance(named, str):
        raise BadInput(f"{where}: [rules]: preset must be text in quotes, not {named!r:.60}")
    section = "[rules]: " if file.rules else ""
    return _resolve(preset or named, file.table_size, options, f"{where}: {section}")


def _limits(table: dict[str, Any], rules: Rules, where: str) -> Limits:
    penalty = default_fault_penalty(rules)
    return convert({"fault_penalty": penalty} | lower_keys(table, where), Limits, where)


def _sandbox(folders: list[str], base: Path, where: str) -> Sandbox:
    paths = [base / os.path.expanduser(folder) for folder in folders]
    for path in paths:
        if not os.path.exists(path):
            raise BadInput(f"{where}: sandbox_read: {path} does not exist")
    return Sandbox(tuple(str(path.resolve()) for path in paths))


def check_size(settings: Settings, bots: int, where: str) -> None:
    rules = settings.rules
    if rules.hands * min(settings.series, settings.series_per_match) > MAX_HANDS_A_MATCH:
        raise BadInput(
            f"{where}: hands times series_per_match is past the limit of "
            f"{MAX_HANDS_A_MATCH:,} hands a match; lower series_per_match"
        )
    tables = table_count(bots, rules.players, settings.max_tables)
    if settings.opponents:
        seats = bots * tables_each(settings.opponents, rules.players)
        tables = min(comb(bots, rules.players), -(-seats // rules.players))
    hands = tables * rules.players * settings.series * rules.hands
    if hands > MAX_HANDS:
        raise BadInput(
            f"{where}: series = {settings.series} makes {hands:,} hands, "
            f"past the limit of {MAX_HANDS:,}"
        )
