"""Which deals are still to be played, and which bots have seen them. `gate.py` acts on it.

A match may finish after later rounds have opened, so any round can have such deals.
"""

from collections import Counter
from functools import cached_property

from referee.schedule.matches import MatchRecord
from referee.store.reader import Results


class DealsInUse:
    """The same whichever round is viewed. With no round in play, it reads no match."""

    def __init__(self, results: Results) -> None:
        self._results, self._rounds = results, results.rounds_in_play

    def has_seed(self, seed: str) -> bool:
        return any(self._results.settings_of(number).seed == seed for number in self._rounds)

    def dealt_in(self, match: MatchRecord) -> bool:
        """Whether another seating has still to play its deals."""
        if match.round not in self._results.rounds or match.id in self._matches:
            return True
        # One that was stored since the file was opened may have been missed.
        return match.round in self._rounds and match.id not in self._finished

    def seen_by(self, entry: int, match: int) -> bool:
        """Whether its bot had met such a deal by the end of that match.

        A bot that is kept running can write in one match what it saw in any before it.
        """
        first = self._first_seen.get(entry)
        return first is not None and self._finished.get(match, first) >= first

    @cached_property
    def _matches(self) -> frozenset[int]:
        if not self._rounds:
            return frozenset()
        if self._results.plan.design.keeps_deals:
            return frozenset(one for number in self._rounds for one in self._dealt_again(number))
        return self._results.matches_with_deals_in_use()

    def _dealt_again(self, number: int) -> list[int]:
        """A gauntlet's new candidate has still to play deals that earlier rounds were done with."""
        results, plan = self._results, self._results.plan_of(number)
        stored = (one.match for one in results.summaries(list(self._finished)))
        alike = [one for one in stored if results.settings_of(one.round).seed == plan.seed]
        counting = (m for m in alike if m.table in plan.table_numbered and m.id not in plan.torn)
        seatings = Counter((match.deals, series) for match in counting for series in _series(match))
        return [
            match.id
            for match in alike
            if min(seatings[match.deals, n] for n in _series(match))
            < plan.matches_sharing(match.deals)
        ]

    @cached_property
    def _finished(self) -> dict[int, int]:
        """Each stored match's place in the order of finishing."""
        return {match: n for n, match in enumerate(self._results.match_ids(as_finished=True))}

    @cached_property
    def _first_seen(self) -> dict[int, int]:
        """By entry, the place of its first match on such a deal."""
        first: dict[int, int] = {}
        known = [match for match in self._matches if match in self._finished]
        for match in sorted(known, key=lambda match: self._finished[match]):
            for entry in self._results.match(match).entries:
                first.setdefault(entry, self._finished[match])
        return first


def _series(match: MatchRecord) -> range:
    return range(match.first_series, match.first_series + match.series)
