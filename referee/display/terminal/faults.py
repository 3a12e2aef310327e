"""Faults with their evidence, and what bots printed."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from referee.bots.manifest import Excluded
from referee.display.faces import faces_for
from referee.display.narration import with_faces
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import command, paragraph, plain, plain_lines
from referee.game.faults import Fault
from referee.results.findings import name_of
from referee.results.hands import faults
from referee.results.hands.faults import Incident
from referee.store.reader import Results

_EXAMPLES = 3
_STDERR_LINES = 12


class _Listed(Struct, frozen=True):
    """A fault as JSON and CSV give it."""

    hand: str
    bot: str
    seat: int
    kind: str
    detail: str
    asked: str
    legal: list[str]
    got: str
    used_ms: float | None
    exit: str
    stderr: str
    cause: str
    replay: str
    move: int | None


def show(results: Results, style: str, only: str | None) -> str:
    if only is not None and style == "text" and (report := _exclusion(results, only)):
        return report
    name = None if only is None else results.names[results.find_bot(only)]
    records = faults.by_bot(results, _EXAMPLES, name)
    every = (one for one in faults.incidents(results, name) if one.fault.kind != "out")
    if style == "json":
        counts = {bot: dict(record.kinds) for bot, record in records.items()}
        return as_json({"counts": counts, "faults": [_listed(results.path, i) for i in every]})
    if style == "csv":
        rows = (
            asdict(_listed(results.path, i)) | {"legal": " ".join(i.fault.legal)} for i in every
        )
        return as_csv(_Listed.__struct_fields__, (row.values() for row in rows))
    totals = [
        [bot, str(kinds.total()), ", ".join(f"{n:,} {kind}" for kind, n in kinds.most_common())]
        for bot, (kinds, _) in records.items()
    ]
    grid = Grid(["bot", "faults", "kinds"], totals, {0, 2}, f"{name_of(results)}: faults")
    if not records:
        grid.notes = ["There were no faults."]
        return grid.render(style)
    shown = list(every) if name else [one for r in records.values() for one in r.examples]
    shown = [_with_faces(results, one) for one in shown]
    more = "" if name else "These are examples. Add --bot NAME to see all the faults of one bot."
    if style == "text":
        parts = [grid.render(style), *(explain(results.path, one) + "\n" for one in shown)]
        return "\n".join(parts + [more + "\n"] * bool(more))
    parts = [grid.render(style)]
    for one in shown:
        rows_ = [*evidence(one.fault), ("replay", replay_command(results.path, one))]
        cells = [[label, value] for label, value in rows_]
        parts.append(Grid(["what", "evidence"], cells, {0, 1}, headline(one)).render(style))
    return "\n".join(parts)


def logs(results: Results, name: str) -> Iterator[str]:
    """What a bot printed in each match, with its faults there."""
    if report := _exclusion(results, name):
        yield report
        # It may have played in earlier rounds.
        if name.casefold() not in map(str.casefold, results.names.values()):
            return
    entry = results.find_bot(name)
    by_match: dict[int, list[Incident]] = defaultdict(list)
    for incident in faults.incidents(results, results.names[entry], ever=True):
        if incident.fault.kind != "out":
            by_match[incident.hand.match].append(_with_faces(results, incident))

    def faults_before(match: float) -> Iterator[str]:
        for number in [number for number in by_match if number < match]:
            for incident in by_match.pop(number):
                yield f"--- {explain(results.path, incident)}\n"

    for match, log in results.logs(entry):
        yield from faults_before(match)
        yield f"--- match {plain(match)}\n"
        yield plain_lines(log.decode(errors="backslashreplace").rstrip("\r\n")) + "\n"
    yield from faults_before(float("inf"))
    for gone in results.plan.turned_away:
        if gone.bot == results.names[entry]:
            yield "--- " + _refusal(f"A new version of {gone.bot} was rejected", gone)


def headline(incident: Incident) -> str:
    return f"{incident.bot}, {place(incident)}: {incident.fault.kind}: {incident.fault.detail}"


def place(incident: Incident) -> str:
    return f"hand {incident.hand}" + (f", move {incident.move}" if incident.move else "")


def replay_command(path: Path, incident: Incident) -> str:
    name = incident.bot
    into = [f"--into={name}"] if name.startswith("-") else ["--into", name]
    return command("replay", path, incident.hand, *into)


def explain(path: Path, incident: Incident) -> str:
    head = paragraph(plain(headline(incident)), "", "  ")
    replay = f"  {'replay':<7} {replay_command(path, incident)}"
    return "\n".join([head, *evidence_lines(incident.fault, "  "), replay])


def evidence(fault: Fault) -> list[tuple[str, str]]:
    """The labelled facts that there are. They are not yet escaped."""
    asked = fault.asked
    facts = [
        ("sent", asked),
        ("legal", " ".join(fault.legal)),
        ("got", fault.got or ("nothing" if asked and fault.used_ms is not None else "")),
        ("time", "" if fault.used_ms is None else f"{fault.used_ms:,} ms"),
        ("exit", fault.exit),
        ("stderr", "\n".join(fault.stderr.split("\n")[-_STDERR_LINES:])),
        ("advice", fault.cause),
    ]
    return [(label, value) for label, value in facts if value]


def evidence_lines(fault: Fault, indent: str) -> list[str]:
    lines = []
    for label, value in evidence(fault):
        first = f"{indent}{label:<7} "
        if label == "stderr":
            lines.append(first + plain_lines(value).replace("\n", "\n" + " " * len(first)))
        else:
            lines.append(paragraph(plain(value), first))
    return lines


def _with_faces(results: Results, incident: Incident) -> Incident:
    rules = results.settings_of(results.match(incident.hand.match).round).rules
    return incident._replace(fault=with_faces(incident.fault, faces_for(rules)))


def _exclusion(results: Results, name: str) -> str:
    playing = {results.names[entry] for entry in results.plan.lineup}
    for gone in results.plan.excluded:
        if gone.bot.casefold() == name.casefold() and name not in playing:
            return _refusal(f"{gone.bot} was excluded", gone)
    return ""


def _refusal(what: str, gone: Excluded) -> str:
    said = paragraph(plain(f"{what}: {gone.reason}"), "", "  ")
    return f"{said}\n{plain_lines(gone.output)}".strip() + "\n"


def _listed(path: Path, incident: Incident) -> _Listed:
    hand, bot, seat, fault, move = incident
    return _Listed(
        hand=str(hand),
        bot=bot,
        seat=seat,
        kind=fault.kind,
        detail=fault.detail,
        asked=fault.asked,
        legal=fault.legal,
        got=fault.got,
        used_ms=fault.used_ms,
        exit=fault.exit,
        stderr=fault.stderr,
        cause=fault.cause,
        replay=replay_command(path, incident),
        move=move,
    )
