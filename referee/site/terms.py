"""The terms on which a site takes uploads."""

from datetime import UTC, datetime
from typing import NamedTuple

from referee.store.inbox import Inbox


class Terms(NamedTuple):
    megabytes: int
    an_hour: int
    until: datetime | None = None
    extended: bool = False  # `until` is one entry's own
    out: tuple[str, str] | None = None  # that entry's status and the reason, if it is out

    def in_force(self, inbox: Inbox, name: str = "") -> "Terms":
        """With the stored deadline, which may change while the site runs, or with an entry's own.

        An extension never leaves an entry less time than the others have.
        """
        until = inbox.deadline()
        if not name:
            return self._replace(until=until)
        own, out = inbox.extensions().get(name), inbox.statuses().get(name)
        extended = bool(until and own and own > until)
        return self._replace(until=own if extended else until, extended=extended, out=out)

    @property
    def closed(self) -> bool:
        return bool(self.out) or (self.until is not None and datetime.now(UTC) > self.until)
