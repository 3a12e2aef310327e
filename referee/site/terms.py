"""The terms on which a site takes uploads."""

from datetime import UTC, datetime
from typing import NamedTuple


class Terms(NamedTuple):
    megabytes: int
    an_hour: int
    until: datetime | None

    @property
    def closed(self) -> bool:
        return self.until is not None and datetime.now(UTC) > self.until
