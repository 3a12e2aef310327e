"""What the front page says about taking part. The staff can change it while the site runs."""

from datetime import UTC, datetime
from typing import NamedTuple

from referee.site.times import with_zone
from referee.store.moments import Moment
from referee.store.private import PrivateFolder


class TakingPart(NamedTuple):
    until: datetime | None
    closed: bool
    sign_up: bool  # whether it has places left. Its code is never shown

    @property
    def overdue(self) -> bool:
        """Whether the deadline has passed since this was read."""
        return not self.closed and has_passed(self.until)

    @property
    def deadline(self) -> str:
        return with_zone(self.until) if self.until else ""


def taking_part(moment: Moment, private: PrivateFolder) -> TakingPart:
    state, sign_up = moment.state, private.links.sign_up()
    closed = has_passed(state.deadline) or state.final is not None
    has_places = sign_up is not None and sign_up.taken < sign_up.places
    return TakingPart(state.deadline, closed, has_places)


def has_passed(deadline: datetime | None) -> bool:
    return deadline is not None and datetime.now(UTC) > deadline
