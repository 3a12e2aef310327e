"""What one viewer may see. Pages get hands, faults, logs and the seed only from here.

`why_hidden` decides for cards, `quotes` for what bots wrote, and `seed` for the seed. Everything
else asks those three, so a new rule or a new kind of viewer changes only them.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from referee.bots.manifest import Excluded
from referee.results.hands import faults, highlights
from referee.results.hands.faults import FaultTally, Incident
from referee.results.hands.replay import Replay, replay
from referee.schedule.matches import MatchRecord
from referee.store.public import public_fault, public_refusals
from referee.store.reader import Results
from referee.store.records import HandId, HandRow, Summary

if TYPE_CHECKING:
    from referee.results.luck.weighing import Expectation


class Viewer(NamedTuple):
    role: Literal["public", "entrant", "organiser"]
    entry: int | None = None  # an entrant's own
    with_logs: bool = False  # whether an organiser asked for what bots wrote
    with_kept_deals: bool = False  # and for hands that a gauntlet's later candidates will play


PUBLIC = Viewer("public")
ORGANISER = Viewer("organiser")


class Withheld(Exception):
    """A page asked for what its viewer may not see, which is a bug of ours."""


def is_kept(results: Results, round: int) -> bool:
    """Whether later candidates will play that round's deals, as they do until a fresh start."""
    now = results.moment
    return now.settings.design.keeps_deals and results.seed_of(round) == results.seed_of(now.round)


def spent_seed(results: Results) -> str | None:
    """That of the round that is viewed, once no more cards will be dealt from it."""
    seed, in_play = results.round.seed, map(results.seed_of, results.rounds_in_play)
    in_use = not results.complete or seed in in_play or is_kept(results, results.round.number)
    return None if in_use else seed


class Gate:
    """The results file must be open whenever it is asked."""

    def __init__(self, results: Results, viewer: Viewer) -> None:
        self._results, self._viewer, self._in_use = results, viewer, _DealsInUse(results)
        self._tallies: dict[tuple[bool, int], dict[str, FaultTally]] = {}

    def for_entrant(self, entry: int) -> "Gate":
        """It shares what this one has read, since a league may have a thousand entrants."""
        gate = copy(self)
        gate._viewer = Viewer("entrant", entry)
        return gate

    def with_kept_deals(self) -> "Gate":
        """For a hand that the organiser has named."""
        gate = copy(self)
        gate._viewer = self._viewer._replace(with_kept_deals=True)
        return gate

    @property
    def seed(self) -> str | None:
        """Of the round that is viewed. None while it would give away cards still to be dealt."""
        seed, settings = spent_seed(self._results), self._results.moment.settings
        # Outside the sandbox, the seeds of later rounds follow from the one that was chosen.
        leads_on = seed == settings.seed and not (settings.sandbox or settings.design.cannot_go_on)
        return None if leads_on else seed

    def why_hidden(self, match: MatchRecord) -> str | None:
        """Why its cards may not be seen, if they may not."""
        if self._in_use.dealt_in(match):
            return "another seating has still to play its deal"
        if is_kept(self._results, match.round) and not self._viewer.with_kept_deals:
            return "a gauntlet's deals stay in use for later candidates"
        return None

    def quotes(self, entry: int, match: MatchRecord) -> bool:
        """Whether what a bot wrote in a match may be seen."""
        return (
            (self.quotes_all or entry == self._viewer.entry)
            and not self.why_hidden(match)
            and not self._in_use.seen_by(entry, match.id)
        )

    @property
    def quotes_all(self) -> bool:
        """What a bot wrote can quote its source, and an organiser's report gets posted."""
        return self._viewer.role == "organiser" and self._viewer.with_logs

    def watchable(self, summaries: Iterable[Summary]) -> list[Summary]:
        return [one for one in summaries if not self.why_hidden(one.match)]

    def hand(self, wanted: HandId) -> HandRow:
        self._require(wanted.match)
        return self._results.hand(wanted)

    def hands(self, match: int) -> list[HandRow]:
        self._require(match)
        return self._results.hands(match)

    def twins(self, wanted: HandId) -> list[HandId]:
        """The same deal in the other seatings."""
        results, match = self._results, self._require(wanted.match)
        if not results.settings_of(match.round).duplicate:
            return []
        return [
            wanted._replace(match=other.id)
            for other in results.seatings_of(match)
            if other != match and not self.why_hidden(other)
            # Under a target, a series may have been shorter there.
            if len(results.series_hands(other.id, wanted.series)) > wanted.number
        ]

    def replay(self, wanted: HandId) -> Replay:
        """The faults of a bot that is not quoted have no details."""
        match = self._require(wanted.match)
        quoted = [self.quotes(entry, match) for entry in match.entries]
        played = replay(self._results, wanted)
        for frame in played.frames:
            frame.faults[:] = [
                one if quoted[one.seat] else one._replace(fault=public_fault(one.fault))
                for one in frame.faults
            ]
        return played

    def moments(self, wanted: HandId) -> "Iterator[Expectation]":
        from referee.results.luck.weighing import dealt_in, moments

        match = self._require(wanted.match)
        return moments(dealt_in(self._results, match), self._results.hand(wanted))

    def swings(
        self, summaries: Iterable[Summary], most: int, among: Collection[int]
    ) -> list[highlights.Swing]:
        return highlights.swings(self._results, self.watchable(summaries), most, among)

    def ordinary(
        self, summaries: Iterable[Summary], bots: Sequence[int], most: int
    ) -> list[tuple[int, HandId]]:
        return highlights.ordinary(self._results, self.watchable(summaries), bots, most)

    def setbacks(self, summaries: Iterable[Summary]) -> highlights.Setbacks:
        return highlights.Setbacks(self._results, self.watchable(summaries))

    def faults(self, examples: int) -> dict[str, FaultTally]:
        """By bot. Every fault is counted, but evidence holds cards, so it is chosen as hands are.

        An entrant gets their own bot's alone.
        """
        results, entry = self._results, self._viewer.entry
        key = self._viewer.with_kept_deals, examples
        if key not in self._tallies:
            tallies = faults.by_bot(results, examples, shown=lambda one: not self.why_hidden(one))
            self._tallies[key] = tallies
        return {
            name: FaultTally(kinds, [*map(self._evidence, shown)])
            for name, (kinds, shown) in self._tallies[key].items()
            if entry is None or name == results.names[entry]
        }

    def refusals(self, refused: list[Excluded]) -> list[Excluded]:
        """The start-up check shows a bot none of the league's deals."""
        return refused if self.quotes_all else public_refusals(refused)

    def logged(self, entry: int, among: Iterable[MatchRecord] | None = None) -> list[MatchRecord]:
        """The matches in which it printed something that may be seen."""
        printed = set(self._results.matches_logged(entry))
        among = map(self._results.match, sorted(printed)) if among is None else among
        return [match for match in among if match.id in printed and self.quotes(entry, match)]

    def log(self, entry: int, match: MatchRecord) -> bytes:
        if not self.quotes(entry, match):
            raise Withheld(f"what entry {entry} printed in match {match.id}")
        return self._results.log(entry, match.id)

    def _evidence(self, incident: Incident) -> Incident:
        match = self._require(incident.hand.match)
        if self.quotes(match.entries[incident.seat], match):
            return incident
        return incident._replace(fault=public_fault(incident.fault))

    def _require(self, number: int) -> MatchRecord:
        match = self._results.match(number)
        if why := self.why_hidden(match):
            raise Withheld(f"match {number}: {why}")
        return match


class _DealsInUse:
    """Which deals are still to be played, and which bots have seen them, in whichever round."""

    def __init__(self, results: Results) -> None:
        self._results, self._rounds = results, results.rounds_in_play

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
        return self._results.matches_with_deals_in_use() if self._rounds else frozenset()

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
