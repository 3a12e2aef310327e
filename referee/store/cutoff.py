"""One moment in a results file's life, at which it can be read again however much is added."""

from typing import NamedTuple

from msgspec import Struct

from referee.schedule.plan import RoundSettings
from referee.store.round_rows import Round


class PendingFixture(NamedTuple):
    """A fixture with matches still to be played."""

    round: int
    table: int
    first_block: int
    blocks: int
    unplayed: int


class Cutoff(Struct, frozen=True):
    """A round and the last match finished. The rest is what later play overwrites in the file."""

    round: int
    last: int  # that match's place in the order of finishing
    unfinished: list[Round]
    pending: list[PendingFixture]
    # The latest round can be revised, as it is when settling adds tables to it.
    settings: RoundSettings
    fixtures: int
    last_table: int
