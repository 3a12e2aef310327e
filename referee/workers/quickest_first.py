"""An order of play in which a slow bot holds up nobody's tables but its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import inf, log2
from time import monotonic

from referee.store.records import PlayedMatch
from referee.workers.play import MatchJob, Workers

_BRISK_SECONDS = 2  # for a match. Bots that are quicker than this all count as equal
_Block = list[MatchJob]


class QuickestFirst:
    """It learns each version's pace as matches finish, and remembers it from round to round."""

    def __init__(self) -> None:
        self._slowness: dict[tuple[int, int], int] = {}  # by entry and version
        self._learnt = False

    def play(self, workers: Workers, runs: Iterable[list[MatchJob]]) -> Iterator[PlayedMatch]:
        blocks: dict[tuple[int, int], _Block] = defaultdict(list)
        for job in (job for run in runs for job in run):
            blocks[job.record.table, job.record.block].append(job)
        began: dict[tuple[int, int], float] = {}
        for played in workers(self._in_order([*blocks.values()], began)):
            place, now = (played.summary.match.table, played.summary.match.block), monotonic()
            self._learn(played, now - began[place])
            began[place] = now
            yield played

    def _in_order(
        self, left: list[_Block], began: dict[tuple[int, int], float]
    ) -> Iterator[_Block]:
        """Among equals, entries with little left to play come first, and then the newest."""
        owed = Counter(entry for block in left for entry in block[0].record.entries)

        def urgency(block: _Block) -> tuple[int, ...]:
            match = block[0].record
            seats = zip(match.entries, match.versions, strict=True)
            slowest = max(self._slowness.get(seat, 0) for seat in seats)
            return -slowest, -sum(map(owed.__getitem__, match.entries)), match.table, -match.block

        self._learnt = True
        while left:
            if self._learnt:
                left.sort(key=urgency)
                self._learnt = False
            block = left.pop()
            began[block[0].record.table, block[0].record.block] = monotonic()
            yield block

    def _learn(self, played: PlayedMatch, seconds: float) -> None:
        """A slow match may be another seat's doing, so a bot is judged by its quickest."""
        match, seats = played.summary.match, played.summary.seats
        to_blame = {one.seat for one in played.faults}
        to_blame |= {seat for seat, one in enumerate(seats) if one.seconds > seconds / 4}
        slowness = int(log2(max(1, 2 * seconds / _BRISK_SECONDS)))
        for seat, version in enumerate(zip(match.entries, match.versions, strict=True)):
            own = slowness if seat in to_blame or not to_blame else 0
            if own < self._slowness.get(version, inf):
                self._learnt |= own != self._slowness.get(version, 0)
                self._slowness[version] = own
