"""What some changes would do to a league, for telling the organiser. It writes nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from referee.errors import BadInput
from referee.league.apply import foresee, has_effect
from referee.league.changes import Change
from referee.schedule.designs import Duel
from referee.schedule.matches import Table
from referee.schedule.plan import Entry, Settling
from referee.store.events import LeagueEvent
from referee.store.reader import Results

ENDS_FINAL = "This ends the final, so no marks are final until another has been played."


class Preview(NamedTuple):
    news: list[str]
    round: int | None  # None if there would be nothing to play
    tables: int
    hands: int
    at_most: bool  # since a series ends at its target, and a duel at its verdict
    settling: Settling | None


def preview_of_first(event: LeagueEvent, news: list[str]) -> Preview:
    settings, rules, design = event.settings, event.settings.rules, event.settings.design
    hands = sum(block.series * len(table.entries) for table, block in event.blocks) * rules.hands
    if isinstance(design, Duel):  # whose matches are queued a few at a time
        series = len(event.seated) * rules.players * settings.series
        hands = min(design.max_hands, series * rules.hands)
    at_most = bool(rules.target) or design.ends_early
    return Preview(news, event.round.number, len(event.seated), hands, at_most, None)


class Before:
    """How the entries stood, to tell what has become of them."""

    def __init__(self, results: Results) -> None:
        self.round, self._entries = results.moment.round, results.moment.entries
        self._newest = {one.bot.name: one.number for one in results.newest_versions()}

    def news(self, entries: Mapping[str, Entry]) -> Iterator[str]:
        for name, now in entries.items():
            was, number = self._entries.get(name, Entry()), now.version
            if now.plays and number and not (was.plays and was.version == number):
                if number <= self._newest.get(name, 0):
                    yield f"Back: {name}, version {number}"
                else:
                    yield f"New: {name}" if number == 1 else f"Changed: {name}, version {number}"
            if now.late and now.plays_late and was.late != now.late:
                yield f"Late: {name}, version {now.late.version}, plays the final's field"
            if now.refusal and now.plays:
                reason = now.refusal.reason
                yield f"Rejected the new {name}, so version {number} plays on: {reason}"
            elif now.refusal and now.status == "playing":
                yield f"Excluded {name}: {now.refusal.reason}"
            elif was.plays and not now.plays:
                yield f"Withdrawn: {name}"


class Forecast:
    """How a league would stand after some changes, and what it would have to play."""

    def __init__(self, results: Results, changes: list[Change]) -> None:
        self.event = event = foresee(results, changes)
        self.entries = results.moment.entries | event.entries
        self.idle = results.complete and not has_effect(event, results)
        self.ends_final = bool(results.plan.final and not event.state.final)
        self._had_tables = bool(results.plan.tables)
        self._series = Counter[Table]()  # left to play, in all seatings
        retired = set(event.retired)
        for match in results.unplayed():
            if match.table not in retired:
                self._series[results.plan.table_numbered[match.table]] += match.series
        for table, block in event.blocks:
            self._series[table] += block.series * len(table.entries)

    @property
    def to_play(self) -> list[str]:
        """The entries that would play a match, or might."""
        seated = {entry for table in self._series for entry in table.entries}
        playing = (name for name, entry in self.entries.items() if entry.plays or entry.plays_late)
        return [n for n in playing if self.event.state.deciding or self.event.ids[n] in seated]

    def require_a_table(self) -> None:
        """A league that has tables is not left with none, though a site may wait for its first."""
        playing = sum(entry.plays for entry in self.entries.values())
        if playing < (size := self.event.settings.rules.players) and self._had_tables:
            raise BadInput(f"too few bots: a table needs {size}, and {playing} can play")

    def news(self, before: Before) -> list[str]:
        return [*([ENDS_FINAL] if self.ends_final else []), *before.news(self.entries)]

    def preview(self, before: Before) -> Preview:
        event, left, rules = self.event, self._series, self.event.settings.rules
        settling = event.state.settling if event.state.deciding else None
        number = event.round.number if event.opens_round or left or settling else None
        if settling and settling.round != number and not left:  # its first match opens a round
            number = event.round.number + 1
        news, hands = self.news(before), sum(left.values()) * rules.hands
        return Preview(news, number, len(left), hands, bool(rules.target), settling)
