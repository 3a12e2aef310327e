"""The terms on which a site takes uploads."""

from datetime import UTC, datetime
from typing import NamedTuple

from referee.store.inbox import Inbox


class Terms(NamedTuple):
    megabytes: int
    an_hour: int
    until: datetime | None = None

    def in_force(self, inbox: Inbox) -> "Terms":
        """With the stored deadline, which may change while the site runs."""
        return self._replace(until=inbox.deadline())

    @property
    def closed(self) -> bool:
        return self.until is not None and datetime.now(UTC) > self.until
