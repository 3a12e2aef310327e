"""What a match adds to the counts in the standings: hands, points, wins and faults."""

from typing import NamedTuple

from referee.game.rules import Rules
from referee.game.series import series_winners
from referee.store.records import Summary


class Counts(NamedTuple):
    hands: int
    decisions: int
    no_winner: int
    # By seat: the entry, its total, hands won and faults, and its series won, drawn and lost.
    seats: tuple[tuple[int, int, int, int, int, int, int], ...]


def counts_of(rules: Rules, summary: Summary) -> Counts:
    played, best_of = summary.series, max if rules.sign > 0 else min
    entries, hands, no_winner = summary.match.entries, 0, 0
    won, drawn = [0] * len(entries), [0] * len(entries)
    for series in played:
        hands += series.hands
        no_winner += series.hands - sum(series.won)
        totals = series.totals
        # Nearly every series has one best total and no fault, and a large league has a million.
        if totals.count(best := best_of(totals)) == 1 and not any(series.faults):
            won[totals.index(best)] += 1
        else:
            winners = series_winners(rules, totals, series.faults)
            for seat in winners:
                (won if len(winners) == 1 else drawn)[seat] += 1
    seats = []
    for seat, entry in enumerate(entries):
        total = hands_won = faults = 0
        for series in played:
            total += series.totals[seat]
            hands_won += series.own_wins(seat)
            faults += series.faults[seat]
        lost = len(played) - won[seat] - drawn[seat]
        seats.append((entry, total, hands_won, faults, won[seat], drawn[seat], lost))
    decisions = sum([record.decisions for record in summary.seats])
    return Counts(hands, decisions, no_winner, tuple(seats))
