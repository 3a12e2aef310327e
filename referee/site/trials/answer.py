"""What a trial tells its entrant, as figures, sentences and a few hands to watch."""

from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from referee.bots.manifest import Excluded
from referee.display.narration import plain_exit
from referee.display.pages.hands import Pick, film
from referee.display.pages.paths import PathHider
from referee.display.text import count
from referee.game.match import Match
from referee.game.rules import Rules
from referee.host.diagnosis import for_entrant
from referee.league.trying import TRIED, Tryout, in_plain_words, told_to_author
from referee.results.duel import DuelJudge
from referee.results.hands.replay import replay_of
from referee.results.stats.bounds import DOUBT
from referee.schedule.measures import Measure
from referee.schedule.plan import Plan
from referee.store.public import public_fault
from referee.store.records import HandId, SeatRecord, Summary

ANSWER_FILE, HANDS_FILE = "answer.json", "hands.json"
OUR_TROUBLE = (
    "The site could not run this trial. That is no fault of your bot, and it does not count "
    "towards your limit. Try again in a minute, and tell the organiser if it goes on."
)
Verdict = Literal["better", "worse", "unsure"]


class Budget(NamedTuple):
    hands: int
    seconds: float
    charges: float = (
        inf  # seconds for the bots on the fair clock, which a busy machine leaves whole
    )


FULL = Budget(2000, 15)
CROWDED = Budget(500, FULL.seconds, 4)  # while many others wait
# The running intervals share this much of the doubt, and the last one has the rest. So the chance
# that any of a trial's intervals misses is within `DOUBT`, however many are shown.
_RUNNING_DOUBT = DOUBT / 10
_NOTICEABLE_SECONDS = 1
_NOTICEABLE_BYTES = 2000  # printed for a move, which is a screenful
_LEAST_RUNNING_SERIES = 5  # with fewer, a running interval is too wide to say anything


@dataclass
class PlayedTrial:
    """It can be told as an answer after any hand."""

    plan: Plan
    tryout: Tryout  # whose second bot is the opponent
    judge: DuelJudge  # of the series that every seating finished
    next_match: int = 0
    blocks: int = 0  # that were begun
    dealt: int = 0  # series whose cards are used up
    looks: int = 0  # blocks that the judge has had, since there were enough series to show
    seconds: float = 0  # of its budget
    may_lengthen: bool = True  # whether its matches may be longer than the league's
    most_hands: int = FULL.hands
    shortened: bool = False  # whether a crowd has cost it hands
    ending: Literal["hands", "time", "faults"] | None = None

    @property
    def series(self) -> int:
        return self.judge.series

    def count_block(self, block: list[Summary]) -> None:
        self.judge.add(block)
        self.looks += self.series >= _LEAST_RUNNING_SERIES

    def interval(self) -> tuple[float, float] | None:
        """The gap has no say in when a trial is looked at, or in when it ends."""
        if self.ending:
            return self.judge.interval_at(DOUBT - _RUNNING_DOUBT)
        if not self.looks:
            return None
        return self.judge.interval_at(_RUNNING_DOUBT / (self.looks * (self.looks + 1)))

    def own_hands(self) -> tuple[int, int]:
        """How many the tried bot has played, and in how many it faulted or sat out."""
        return len(self.tryout.finished), len(self.faulty_hands())

    def faulty_hands(self) -> list[HandId]:
        return [
            hand
            for hand, (match, _, faults) in self.tryout.finished.items()
            if faults and any(match.entries[one.seat] == TRIED for one in faults)
        ]

    def own_matches(self) -> list[tuple[SeatRecord, int]]:
        """The tried bot's record of each, and how many series it had."""
        return [
            (seats[match.entries.index(TRIED)], len(series))
            for match, seats, series, _ in (one.summary for one in self.tryout.matches)
            if TRIED in match.entries
        ]

    def waited_for_others(self) -> bool:
        """Whether the other bots were far slower than the tried one, and by enough to matter."""
        own = self.tryout.seconds
        return self.tryout.charges - own > max(2 * own, _NOTICEABLE_SECONDS)

    def would_drain_bank(self) -> bool:
        """In a match of the league's length, where its slowest move would still come only once."""
        limits, matches = self.plan.limits, self.own_matches()
        if not matches:
            return False
        once = sum(max(0, seat.slowest * 1000 - limits.move_ms) for seat, _ in matches)
        used = sum(limits.bank_ms - seat.banks[-1][1] for seat, _ in matches if seat.banks)
        a_series = (used - once) / sum(series for _, series in matches)
        needed = once / len(matches) + a_series * self.plan.settings.series_per_match
        return needed > limits.bank_ms


class TrialAnswer(Struct):
    state: Literal["waiting", "done", "failed"]
    summary: str
    hands: int = 0
    advantage: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict | None = None
    faults: int = 0
    reason: str | None = None
    fault_text: str | None = None  # the first fault in plain words, with which the summary opens
    line: int | None = None
    log: str = ""
    watch: list[dict[str, str]] = []
    most_hands: int | None = None  # that it aims at, which falls if a crowd comes
    unit: str | None = None  # of the gap


class TrialHands(Struct):
    """All that the viewer needs."""

    rules: Rules
    picks: list[Pick]
    replays: dict[str, dict[str, Any]]


def refusal_answer(refusal: Excluded, hide: PathHider) -> TrialAnswer:
    reason = hide(refusal.reason)
    said = f"Your bot did not pass the start-up check: {plain_exit(reason)}"
    summary = _as_sentence(f"The {reason}" if reason.startswith("build failed") else said)
    return TrialAnswer("failed", summary, reason=reason, log=hide(refusal.output))


def answer_of(trial: PlayedTrial, hide: PathHider, line: int | None = None) -> TrialAnswer:
    """Until the trial has ended there is no verdict, and no gap without its interval.

    `line` is that of the first fault.
    """
    judge, tryout, (played, faults) = trial.judge, trial.tryout, trial.own_hands()
    answer = TrialAnswer("done" if trial.ending else "waiting", "", judge.hands, line=line)
    answer.most_hands, answer.unit = trial.most_hands, trial.plan.measure.gap_words
    answer.faults = max(faults, len(tryout.faults))
    answer.log = hide(tryout.log.contents().decode(errors="replace"))
    if interval := trial.interval():
        answer.low, answer.high = low, high = interval
        if trial.ending:
            answer.verdict = "better" if low > 0 else "worse" if high < 0 else "unsure"
    if interval or (trial.ending and trial.series):
        answer.advantage = judge.advantage
    said = []
    if tryout.faults:
        first, bot = tryout.faults[0], tryout.bots[TRIED]
        answer.reason = f"{first.kind}: {hide(told_to_author(first, bot))}"
        if first.kind == "timeout":  # with its times
            answer.reason = f"timeout: {first.detail}. {hide(for_entrant(first.cause))}"
        answer.fault_text = _as_sentence(plain_exit(hide(in_plain_words(first, bot, line))))
        said.append(answer.fault_text)
    if answer.faults and trial.ending != "faults":
        said.append(f"It had {count(answer.faults, 'fault')}, and a fault costs points.")
    if not trial.ending:
        answer.hands = answer.hands if interval else played
        said.append(_so_far(trial, answer))
    elif trial.ending == "faults":
        answer.hands = answer.hands or played
        said.append(
            f"It faulted or sat out in {faults:,} of {count(played, 'hand')}, "
            "so the trial stopped early."
        )
    else:
        said += _comparison(trial, answer) + _why_short(trial, answer)
    if trial.ending:
        said += _warnings(trial)
    answer.summary = " ".join(said)
    return answer


def _so_far(trial: PlayedTrial, answer: TrialAnswer) -> str:
    measure, hands = trial.plan.measure, count(answer.hands, "hand")
    if answer.low is None or answer.high is None:
        return f"Your bot has played {hands} so far."
    return (
        f"After {hands} against {trial.tryout.bots[1].name}, your bot is likely to be "
        f"{_range(measure, answer.low, answer.high)}, in {measure.gap_words}."
    )


def _range(measure: Measure, low: float, high: float) -> str:
    """In the words of the editor's chart."""
    least, most = measure.write(abs(low)), measure.write(abs(high))
    if low >= 0:
        return f"{least} to {most} ahead"
    return f"{most} to {least} behind" if high <= 0 else f"{least} behind to {most} ahead"


def _as_sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _comparison(trial: PlayedTrial, answer: TrialAnswer) -> list[str]:
    measure, hands = trial.plan.measure, count(answer.hands, "hand")
    opponent = trial.tryout.bots[1].name
    if answer.advantage is None:
        return [f"The trial ended with too few hands to compare your bot with {opponent}."]
    size = f"{measure.write(abs(answer.advantage))} {measure.gap_words}"
    lead = f"{'ahead' if answer.advantage > 0 else 'behind'} by {size}"
    lead = lead if answer.advantage else "level"
    if answer.low is None or answer.high is None:
        said = f"Against {opponent}, your bot was {lead} over {hands}."
        return [said, "That is too few hands to rule out luck."]
    if answer.verdict == "unsure":
        said = f"It is too close to call against {opponent}: your bot was {lead} over {hands}."
    else:
        said = f"Your bot is {answer.verdict} than {opponent}, by {size} over {hands}."
    return [said, f"Without luck, it is likely to be {_range(measure, answer.low, answer.high)}."]


def _why_short(trial: PlayedTrial, answer: TrialAnswer) -> list[str]:
    """The tried bot is blamed only by the fair clock, which leaves out any wait for a core."""
    tryout, most = trial.tryout, FULL.seconds / 2
    if trial.shortened and answer.advantage is not None:
        said = ["This trial was kept short, because many others were waiting."]
        if answer.verdict in (None, "unsure"):
            said.append("A later one, when the site is quieter, will be longer and may settle it.")
        return said
    if trial.ending != "time" or any(fault.kind == "timeout" for fault in tryout.faults):
        return []
    if trial.waited_for_others():
        why = f"The slow one was {tryout.bots[1].name}, which is no fault of your bot."
    elif tryout.seconds > most:
        why = "Your bot used most of that time, so a quicker one would play more hands."
    elif _prints_much(tryout):
        why = ""  # it has a warning of its own
    elif tryout.charges > most:
        why = "The bots shared that time, so it is no fault of your bot."
    elif answer.advantage is not None:
        why = "The site was busy, which is no fault of your bot."
    else:  # a move that was cut off is charged to nobody
        why = "Either one move took very long, or the site was busy."
    hands = count(answer.hands or len(tryout.finished), "hand")
    return [f"A trial lasts {FULL.seconds} seconds at most, which allowed {hands}. {why}".strip()]


def _prints_much(tryout: Tryout) -> bool:
    return tryout.bytes_printed > _NOTICEABLE_BYTES * tryout.moves


def _warnings(trial: PlayedTrial) -> list[str]:
    judge, tryout, said = trial.judge, trial.tryout, []
    if theirs := judge.faults[judge.rivals[1]]:
        said.append(
            f"The gap includes the cost of {count(theirs, 'fault')} by {tryout.bots[1].name}."
        )
    if _prints_much(tryout):
        said.append(
            f"Your bot printed about {round(tryout.bytes_printed / tryout.moves, -2):,.0f} "
            "characters a move, which slowed it. Print less."
        )
    if not tryout.faults and trial.would_drain_bank():
        said.append(
            "At this rate it would use up its bank in the league's longer matches, and run out of "
            f"time. Keep each move within {trial.plan.limits.move_ms:,} ms."
        )
    return said


def with_hands(
    shown: TrialHands, picks: list[Pick], trial: PlayedTrial, hide: PathHider
) -> TrialHands:
    """No hand that was shown is dropped, since its address may be open in a browser."""
    earlier = [one for one in shown.picks if one.hand not in {pick.hand for pick in picks}]
    new = [pick.hand for pick in picks if str(pick.hand) not in shown.replays]
    films = {str(hand): _film(trial, hand, hide) for hand in new}
    return TrialHands(shown.rules, picks + earlier, shown.replays | films)


def _film(trial: PlayedTrial, wanted: HandId, hide: PathHider) -> dict[str, Any]:
    """With what the tried bot printed at each move, and nothing that another bot wrote."""
    plan, tryout = trial.plan, trial.tryout
    record, row, faults = tryout.finished[wanted]
    shown = [
        one if record.entries[one.seat] == TRIED else one._replace(fault=public_fault(one.fault))
        for one in faults
    ]
    deals = record.dealt_by(plan.seed, plan.settings.duplicate)
    match = Match(plan.rules, asdict(plan.limits), deals, every_move=True)
    names = [tryout.bots[entry].name for entry in record.entries]
    replay = replay_of(match, row, shown, names, record.versions)
    at, printed = len(replay.hand.log) - sum(len(frame.events) for frame in replay.frames), {}
    for move, frame in enumerate(replay.frames, 1):
        if text := tryout.printed[wanted].get(at):
            printed[move] = hide(text)
        at += len(frame.events)
    return film(replay, plan.rules, plan.limits, hide) | {"printed": printed}


def picks_of(trial: PlayedTrial) -> list[Pick]:
    """The first with a fault. Beside it the first hand, or in the end the worst, a middling one
    and the best.
    """
    finished = trial.tryout.finished

    def lead(hand: HandId) -> float:
        match, row, _ = finished[hand]
        scores = [trial.plan.rules.sign * int(score) for score in row.scores.split(",")]
        return scores[match.entries.index(TRIED)] - sum(scores) / len(scores)

    if not finished:
        return []
    picks = [
        Pick(one, "First fault", "Your bot's first fault.") for one in trial.faulty_hands()[:1]
    ]
    if trial.ending:
        ranked = sorted(finished, key=lead)
        picks.insert(0, Pick(ranked[0], "Worst hand", "Your bot did worst in this hand."))
        middle = ranked[len(ranked) // 2]
        picks.append(Pick(middle, "Middling hand", "Half of its hands went better."))
        picks.append(Pick(ranked[-1], "Best hand", "Your bot did best in this hand."))
    else:
        picks.append(Pick(next(iter(finished)), "First hand", "Your bot's first hand."))
    return [one for n, one in enumerate(picks) if one.hand not in {p.hand for p in picks[:n]}]
