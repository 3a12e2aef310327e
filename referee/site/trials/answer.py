"""What a trial tells its entrant, as figures, sentences and a few hands to watch."""

from typing import Any, Literal

from msgspec import Struct

from referee.display.narration import plain_exit
from referee.display.pages.hands import Library, Pick
from referee.display.pages.paths import PathHider
from referee.display.text import count
from referee.game.rules import Rules
from referee.league.trial import FULL, TRIED, PlayedTrial
from referee.results.gate import Gate, Viewer
from referee.store.reader import Results
from referee.store.records import HandId

ANSWER_FILE, HANDS_FILE = "answer.json", "hands.json"
OUR_TROUBLE = (
    "The site could not run this trial. That is no fault of your bot, and it does not count "
    "towards your limit. Try again in a minute, and tell the organiser if it goes on."
)
Verdict = Literal["better", "worse", "unsure"]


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
    line: int | None = None
    log: str = ""
    watch: list[dict[str, str]] = []


class TrialHands(Struct):
    """All that the viewer needs, so that the trial's results file need not be kept."""

    rules: Rules
    picks: list[Pick]
    replays: dict[str, dict[str, Any]]


def answer_of(trial: PlayedTrial, opponent: str, shortened: bool, hide: PathHider) -> TrialAnswer:
    judge, (played, faults) = trial.judge, trial.own_hands()
    answer = TrialAnswer("done", "", judge.hands, faults=max(faults, len(trial.faults)))
    answer.log = hide(trial.log.contents().decode(errors="replace"))
    if trial.series:
        answer.advantage = judge.advantage
    if interval := judge.interval_of_all:
        answer.low, answer.high = low, high = interval
        answer.verdict = "better" if low > 0 else "worse" if high < 0 else "unsure"
    if trial.ending == "faults":
        answer.hands = answer.hands or played
        said = [
            f"Your bot faulted or sat out in {faults:,} of {count(played, 'hand')}, "
            "so the trial stopped early."
        ]
    else:
        said = _comparison(trial, answer, opponent, shortened)
        if answer.faults:
            said.append(f"It had {count(answer.faults, 'fault')}, and each costs it points.")
    if trial.faults:
        first = trial.faults[0]
        answer.reason = hide(f"{first.kind}: {first.in_brief}")
        said.append(as_sentence(f"Its first fault was this: {plain_exit(hide(first.in_brief))}"))
        if first.kind == "timeout":
            answer.reason = f"timeout: {first.detail}. {hide(first.cause)}"  # with its times
            said.append("A trial's shorter matches have a smaller bank, in proportion.")
    answer.summary = " ".join(said)
    return answer


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _comparison(
    trial: PlayedTrial, answer: TrialAnswer, opponent: str, shortened: bool
) -> list[str]:
    measure, hands = trial.plan.measure, count(answer.hands, "hand")
    if answer.advantage is None:
        return [
            f"In {FULL.seconds} seconds the trial did not finish one series from every seat, so "
            f"there is nothing to compare with {opponent}. A quicker bot would get further."
        ]
    size = f"{measure.write(abs(answer.advantage))} {measure.gap_words}"
    lead = f"{'ahead' if answer.advantage > 0 else 'behind'} by {size}"
    lead = lead if answer.advantage else "level"
    if answer.low is None or answer.high is None:
        said = [f"Against {opponent}, your bot was {lead} over {hands}."]
        said.append("One series is too few to tell that from chance.")
    elif answer.verdict == "unsure":
        said = [f"It is too close to call against {opponent}: your bot was {lead} over {hands}."]
        said.append(f"Its true lead is likely to be from {measure.span(answer.low, answer.high)}.")
    else:
        near, far = map(measure.write, sorted([abs(answer.low), abs(answer.high)]))
        said = [f"Your bot is {answer.verdict} than {opponent}, by {size} over {hands}."]
        said.append(f"The true gap is likely to be from {near} to {far}.")
    if shortened:
        said.append("This trial was kept short, because many others were waiting.")
    elif trial.ending == "time":
        said.append(f"The trial's {FULL.seconds} seconds ran out after {trial.series:,} series.")
    return said


def hands_of(trial: PlayedTrial, results: Results, hide: PathHider) -> TrialHands:
    gate = Gate(results, Viewer("entrant", TRIED))
    library = Library(results, gate, hide)
    picks = _picks(trial)
    library.add_examples("", picks, float("inf"))
    for pick in picks:
        _, hand, _, frames, *_ = gate.replay(pick.hand)
        at, printed = len(hand.log) - sum(len(frame.events) for frame in frames), {}
        for move, frame in enumerate(frames, 1):
            if text := trial.printed[pick.hand].get(at):
                printed[move] = hide(text)
            at += len(frame.events)
        library.replays[str(pick.hand)]["printed"] = printed
    return TrialHands(trial.plan.rules, picks, library.replays)


def _picks(trial: PlayedTrial) -> list[Pick]:
    """The worst, the first with a fault, a middling one and the best."""
    leads: dict[HandId, float] = {}
    faulty: list[HandId] = []
    for played in trial.matches:
        match = played.summary.match
        if TRIED not in match.entries:
            continue
        seat = match.entries.index(TRIED)
        faulty += [HandId(match.id, *one[:2]) for one in played.faults if one.seat == seat]
        for row in played.hands:
            scores = [trial.plan.rules.sign * int(score) for score in row.scores.split(",")]
            leads[HandId(match.id, *row[:2])] = scores[seat] - sum(scores) / len(scores)
    if not (ranked := sorted(leads, key=leads.__getitem__)):
        return []
    picks = [Pick(ranked[0], "Worst hand", "Your bot did worst in this hand.")]
    picks += [Pick(hand, "First fault", "Your bot's first fault.") for hand in faulty[:1]]
    picks.append(Pick(ranked[len(ranked) // 2], "Middling hand", "Half of its hands went better."))
    picks.append(Pick(ranked[-1], "Best hand", "Your bot did best in this hand."))
    return [one for n, one in enumerate(picks) if one.hand not in {p.hand for p in picks[:n]}]
