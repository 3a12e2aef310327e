"""What the staff are told of the final: how far it has got, how long it takes, and who won."""

from collections.abc import Iterable
from typing import NamedTuple

from referee.display import verdicts
from referee.display.text import count
from referee.results.final import FinalProgress, final_progress
from referee.results.findings import Findings
from referee.results.prizes import Prize
from referee.schedule.measures import Measure
from referee.store.reader import Results
from referee.store.records import Summary


class StaffFinal(NamedTuple):
    progress: FinalProgress
    pace: float | None  # the seconds that one worker takes for a hand, if any match was timed
    verdict: verdicts.Verdict
    prizes: list[Prize]
    measure: Measure

    def time_left(self, workers: int) -> str:
        """If it takes its most hands. It is empty where there is no pace to go by."""
        hands = max(0, self.progress.most_hands - self.progress.hands)
        return roughly(hands * self.pace / workers) if self.pace else ""


def staff_final(results: Results, findings: Findings, summaries: Iterable[Summary]) -> StaffFinal:
    verdict = verdicts.of_run(findings, closed=False)
    return StaffFinal(
        final_progress(results), pace_of(summaries), verdict, findings.prizes, findings.measure
    )


def pace_of(summaries: Iterable[Summary]) -> float | None:
    """Give it the matches that count, in which slow bots have the share that a final gives them."""
    timed = [summary for summary in summaries if summary.seconds]
    hands = sum(series.hands for summary in timed for series in summary.series)
    return sum(summary.seconds for summary in timed) / hands if hands else None


def roughly(seconds: float) -> str:
    """No more exactly than an estimate deserves."""
    minutes = seconds / 60
    if minutes < 1:
        return "under a minute"
    if minutes < 20:
        return f"about {count(round(minutes), 'minute')}"
    if minutes < 100:
        return f"about {5 * round(minutes / 5)} minutes"
    if (hours := minutes / 60) < 48:
        return f"about {round(2 * hours) / 2 if hours < 5 else round(hours):g} hours"
    return f"about {round(hours / 24):,} days"
