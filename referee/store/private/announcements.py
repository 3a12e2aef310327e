"""What the staff tell everybody. History keeps each one's text after it is taken down."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from referee.store.private.database import Database

_IN_HISTORY = "json_extract(fields, '$.text')"


class Announcement(NamedTuple):
    id: int
    at: float
    text: str


class Announcements:
    def __init__(self, database: Database) -> None:
        self._database = database

    def shown(self) -> list[Announcement]:
        """Newest first."""
        rows = self._database.read("SELECT id, at, text FROM announcements ORDER BY id DESC")
        return [*map(Announcement._make, rows)]

    def post(self, text: str) -> None:
        self._database.write("INSERT INTO announcements VALUES (NULL, ?, ?)", time.time(), text)

    def remove(self, number: int) -> None:
        self._database.write("DELETE FROM announcements WHERE id = ?", number)

    def texts(self) -> list[str]:
        """Of all that were ever posted."""
        rows = self._database.read(
            "SELECT text FROM announcements"
            f" UNION SELECT {_IN_HISTORY} FROM actions WHERE kind = 'announcement'"
        )
        return [text for (text,) in rows]

    def erase(self, texts: Iterable[str]) -> None:
        """From History too, where a line without the text stays."""
        with self._database.transaction() as database:
            for text in texts:
                database.execute("DELETE FROM announcements WHERE text = ?", (text,))
                database.execute(
                    "UPDATE actions SET fields = json_set(fields, '$.text', '')"
                    f" WHERE kind = 'announcement' AND {_IN_HISTORY} = ?",
                    (text,),
                )
