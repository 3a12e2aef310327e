"""What the front page says about taking part. The staff can change it while the site runs."""

from datetime import UTC, datetime
from typing import NamedTuple

from referee.site.terms import Terms
from referee.site.times import with_zone
from referee.store.inbox import Inbox


class TakingPart(NamedTuple):
    until: datetime | None
    closed: bool
    sign_up: bool  # whether it has places left. Its code is never shown

    @property
    def overdue(self) -> bool:
        """Whether the deadline has passed since this was read."""
        return not self.closed and self.until is not None and datetime.now(UTC) > self.until

    @property
    def deadline(self) -> str:
        return with_zone(self.until) if self.until else ""


def taking_part(inbox: Inbox, terms: Terms | None) -> TakingPart | None:
    """None on a site that takes no uploads."""
    if terms is None:
        return None
    now, sign_up = terms.in_force(inbox), inbox.sign_up()
    closed = now.closed or inbox.final() is not None
    return TakingPart(now.until, closed, sign_up is not None and sign_up.taken < sign_up.places)
