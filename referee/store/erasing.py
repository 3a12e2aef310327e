"""Takes out of a results file what an entry's author wrote. Its name and its hands stay."""

import sqlite3
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.bots.versions.fingerprints import Version
from referee.store import schema


def erase_entry(database: sqlite3.Connection, entry: int) -> None:
    database.execute("DELETE FROM logs WHERE bot = ?", (entry,))
    database.execute(
        "UPDATE faults SET fault = json_remove(fault, '$.stderr', '$.got', '$.cause') WHERE ? = ("
        "SELECT json_extract(entries, '$[' || seat || ']') FROM seatings"
        " WHERE seatings.match = faults.match)",
        (entry,),
    )
    rows = database.execute("SELECT version FROM versions WHERE entry = ?", (entry,)).fetchall()
    versions = [msgspec.json.decode(text, type=Version) for (text,) in rows]
    schema.put_versions(database, [replace(one, bot=_unsigned(one.bot)) for one in versions])


def _unsigned(bot: Bot) -> Bot:
    """People call their files after themselves."""
    path = PurePath(bot.path)
    if path.parent.parent.name != "uploads":
        return bot
    name = f"bot{path.suffix}"
    words = (word.replace(path.name, name) for word in bot.command)
    return replace(bot, path=str(path.with_name(name)), command=tuple(words))
