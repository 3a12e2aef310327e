"""An inbox's database, as formats 2 and 3 had it.

It gained tables as it was written to, so any of them may be missing.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath

from referee.host.slips import error_line
from referee.store.connection import blaming_the_file, connect
from referee.store.migrations.rows import INBOX, STILL, Json, Rows, making_sense, select
from referee.store.private import schema

_STATUS_OF = {"Withdrew": "withdrawn", "Disqualified": "disqualified", "Reinstated": "playing"}


@dataclass(frozen=True)
class OldSite:
    """What an inbox held that now belongs in the results file."""

    folder: Path | None = None
    uploads: list[Json] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    extensions: dict[str, str] = field(default_factory=dict)
    deadline: str | None = None
    freeze: Json | None = None
    final: Json | None = None
    approved: Json | None = None

    @property
    def exists(self) -> bool:
        return self.folder is not None

    def check_of(self, upload: Json) -> Json | None:
        return _check_of(self.folder, upload) if self.folder else None


def read_site(folder: Path | None) -> OldSite:
    if not folder:
        return OldSite()
    with _inbox(folder, "submissions", "statuses", "extensions", "freeze", "settings") as old:
        settings = {one["name"]: one["value"] for one in old["settings"] if one["value"]}
        freezes = [one | {"cutoff": json.loads(one["cutoff"])} for one in old["freeze"]]
        return OldSite(
            folder,
            old["submissions"],
            {one["name"]: one["status"] for one in old["statuses"]},
            {one["name"]: _local(one["until"]) for one in old["extensions"]},
            _local(settings["until"]) if "until" in settings else None,
            freezes[0] if freezes else None,
            json.loads(settings.get("final", "null")),
            json.loads(settings.get("approved", "null")),
        )


def _local(time: str) -> str:
    """An inbox kept its times in UTC, and showed them in the machine's zone."""
    return datetime.fromisoformat(time).astimezone().isoformat()


def converted(folder: Path) -> sqlite3.Connection:
    """An inbox's database in memory, laid out as a private folder's is now."""
    database = sqlite3.connect(":memory:")
    schema.create(database)
    with _inbox(folder) as old:
        for table, rows in _private_rows(old, folder).items():
            for row in rows:
                marks = ", ".join("?" * len(row))
                adding = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
                database.execute(adding, [*row.values()])
        # The row of a forgotten entrant's last upload was kept blank, so that its id stays used.
        for table, was in (("uploads", "submissions"), ("trials", "trials")):
            used = [one["seq"] for one in old["sqlite_sequence"] if one["name"] == was]
            last = max([0, *used, *(one["id"] for one in old[was])])
            database.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
            database.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))
    database.commit()
    return database


def write_converted(folder: Path, file: Path, results: sqlite3.Connection) -> None:
    """Into a new file, once the results have been converted."""
    with closing(converted(folder)) as private, closing(sqlite3.connect(file)) as written:
        _join_uploads(private, results)
        private.backup(written)


@contextmanager
def _inbox(folder: Path, *wanted: str) -> Iterator[Rows]:
    """By default, all its tables. Whatever goes wrong with them is blamed on its file."""
    with blaming_the_file(folder / INBOX), making_sense("it is not as a site left it"):
        with closing(connect(folder / INBOX)) as database:
            database.execute("BEGIN")
            listed = select(database, "SELECT name FROM sqlite_master WHERE type = 'table'")
            names = [one["name"] for one in listed if one["name"] in wanted or not wanted]
            found = {name: select(database, f'SELECT * FROM "{name}"') for name in names}
        yield defaultdict(list, found)


def _check_of(folder: Path, upload: Json) -> Json | None:
    with suppress(OSError, ValueError):
        record: Json = json.loads((folder / upload["file"]).with_name("checked.json").read_bytes())
        return record
    return None


def _private_rows(old: Rows, folder: Path) -> Rows:
    settings = {one["name"]: one["value"] for one in old["settings"] if one["value"] is not None}
    for one in old["invitations"]:  # format 2 kept the site's address with each link
        if one["url"] and not settings.get("url"):
            settings["url"] = one["url"]
    uploads = [one | _findings_of(one, folder) for one in old["submissions"] if one["name"]]
    invited = dict.fromkeys(one["name"] for one in (*old["invitations"], *uploads, *old["trials"]))
    actions, reasons = _history(old, set(invited))
    entries = invited | dict.fromkeys(one["entry"] for one in reasons)
    erasures = [
        {"entry": one["name"], "becomes": one["name"], "shared": False} for one in old["erasures"]
    ]
    names = entries | dict.fromkeys(one["entry"] for one in (*actions, *erasures) if one["entry"])
    holders = (
        ("invitations", "name", "entry"),
        ("people", "id", "person"),
        ("staff", "name", "staff"),
    )
    links = [
        {"hash": one["hash"], column: one[key]}
        for table, key, column in holders
        for one in old[table]
        if one["hash"]
    ]
    working = {one["hash"] for one in links}
    return {
        "settings": [
            {"name": k, "value": settings[k]} for k in {"url", "until_flag"} & {*settings}
        ],
        "names": [{"name": name} for name in names],
        "entries": [{"name": name, "invited": name in invited} for name in entries],
        "imports": [{"at": 0, "layout": settings["roster"]}] if "roster" in settings else [],
        "people": [{k: v for k, v in one.items() if k != "hash"} for one in old["people"]],
        "links": links,
        "sessions": [one for one in old["sessions"] if one["link"] in working],
        "sign_up": old["sign_up"],
        "uploads": uploads,
        "trials": old["trials"],
        "actions": actions,
        "reasons": reasons,
        "erasures": erasures,
    }


def _findings_of(upload: Json, folder: Path) -> Json:
    """What an upload's check now stores in its row."""
    if upload["state"] == "accepted":
        return {"digest": (_check_of(folder, upload) or {}).get("source", "")}
    said = f"{upload['reason'] or ''}\n{upload['output']}"
    return {"line": error_line(said, PurePosixPath(upload["file"]).name)}


def _history(old: Rows, invited: set[str]) -> tuple[list[Json], list[Json]]:
    """Only a status came with words that a person typed, which forgetting must be able to find."""
    names = invited | {one["name"] for one in old["statuses"]}
    latest: dict[str, tuple[str, str]] = {}  # the status and its reason, by name
    actions: list[Json] = []
    reasons: list[Json] = []

    def add_status(at: float, who: str, name: str, status: str, reason: str) -> None:
        number, fields = len(actions) + 1, json.dumps({"status": status})
        actions.append({"at": at, "who": who, "kind": "status", "entry": name, "fields": fields})
        if reason:
            reasons.append({"action": number, "entry": name, "reason": reason})
        latest[name] = status, reason

    for one in old["actions"]:
        verb, _, rest = one["what"].partition(" ")
        if verb in _STATUS_OF:
            # A name may hold a colon too.
            fitting = (name for name in names if f"{rest}: ".startswith(f"{name}: "))
            name = max(fitting, key=len, default=rest.partition(": ")[0])
            add_status(one["at"], one["who"], name, _STATUS_OF[verb], rest[len(name) + 2 :])
        else:
            note = {"kind": "note", "entry": None, "fields": json.dumps({"text": one["what"]})}
            actions.append({"at": one["at"], "who": one["who"]} | note)
    for one in old["statuses"]:
        if one["reason"] and latest.get(one["name"]) != (one["status"], one["reason"]):
            at = actions[-1]["at"] if actions else 0
            add_status(at, "referee", one["name"], one["status"], one["reason"])
    return actions, reasons


def _join_uploads(private: sqlite3.Connection, results: sqlite3.Connection) -> None:
    """An accepted upload that the league has not taken in waits for its check again."""
    states = results.execute(
        "SELECT name, json_extract(state, '$.upload'), json_extract(version, '$.bot.digest'), until"
        " FROM entry_states JOIN entries ON id = entry_states.entry LEFT JOIN versions"
        " ON (versions.entry, number) = (id, json_extract(state, '$.version'))"
    ).fetchall()
    digests = [(digest, upload) for _, upload, digest, _ in states if upload and digest]
    private.executemany("UPDATE uploads SET digest = ? WHERE id = ?", digests)
    present = {name: upload for name, upload, _, until in states if until == STILL}
    latest = "SELECT name, max(id) FROM uploads WHERE state = 'accepted' GROUP BY name"
    for name, upload in private.execute(latest).fetchall():
        if upload > (present.get(name) or 0):
            private.execute("UPDATE uploads SET state = 'waiting' WHERE id = ?", (upload,))
    private.commit()
