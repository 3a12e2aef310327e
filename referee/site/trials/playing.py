"""Plays a trial: a short duel under a league's settings, on deals and processes of its own.

It has two parts, which may be played by different workers: its first hands, and its long run.
"""

import secrets
from collections.abc import Callable
from math import inf
from time import monotonic

from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.errors import CannotContinue
from referee.league.trying import TRIED, TriedHand, Tryout
from referee.results.duel import DuelJudge
from referee.schedule.designs import Duel
from referee.schedule.matches import Block, matches_of
from referee.schedule.plan import first_round
from referee.schedule.settings import Settings
from referee.site.trials.answer import FULL, Budget, PlayedTrial
from referee.site.trials.opponents import company, simple_seats

Tell = Callable[[PlayedTrial], object]  # is called when there is news, and never during a move

_LEAST_SERIES = 2  # for an interval
_LEAST_FAULTS = 3  # before a bot is said to keep faulting
_FIRST_SECONDS = 0.5  # of the bots' time on the fair clock, for the first hands
_NEWS_SECONDS = 1  # between tellings within a match
_BLOCK_HANDS, _BLOCK_SECONDS = 500, 2  # at most, so that the figure keeps moving
_SAFE_SHARE = 0.7  # of the time left, that one block is planned to take
_OF_ANY_LENGTH = ("crash", "illegal", "start")  # faults that no limit on a match brings about


class DidNotStart(CannotContinue):
    """Of an opponent. Its words may quote that bot, so they are never for the trial's entrant."""


def new_trial(league: Settings, tried: Bot, opponent: Bot, first_match: int = 0) -> PlayedTrial:
    """Both bots must be ready to start."""
    size = league.rules.players
    others = company(size - 1) if size > 2 else []
    bots, duel = [tried, opponent, *others], Duel(0, FULL.hands)
    per_match = min(league.series, league.series_per_match)
    settings = replace(league, design=duel, series=FULL.hands, series_per_match=per_match)
    plan = first_round(settings, range(len(bots)), secrets.token_hex(16))
    tryout = Tryout(settings, bots, simple_seats(bots))
    return PlayedTrial(plan, tryout, DuelJudge(plan, duel), first_match)


def play_first_hands(trial: PlayedTrial, tell: Tell) -> None:
    """One series from each seat. Slow bots stop after a hand, since others may be waiting."""
    tryout = trial.tryout

    def enough() -> bool:
        return bool(tryout.finished) and tryout.charges > _FIRST_SECONDS

    with tryout:
        _play_block(trial, 1, FULL, tell, enough)
    if not (trial.series or tryout.faults):
        # Those hands count for nothing, so a slow bot still needs all its time.
        trial.seconds = tryout.starting = 0


def play_long_run(trial: PlayedTrial, budget_now: Callable[[], Budget], tell: Tell) -> None:
    """The budget may shrink from one block to the next."""
    with trial.tryout:
        while not trial.ending:
            budget = budget_now()
            trial.most_hands = max(budget.hands, trial.judge.hands)
            allowed = budget if trial.series >= _LEAST_SERIES else FULL
            if series := _next_length(trial, budget):
                tell(trial)
                _play_block(trial, series, allowed, tell)
            else:
                trial.ending = "hands"
            trial.shortened = budget.hands < FULL.hands and _next_length(trial, FULL) > 0


def _next_length(trial: PlayedTrial, budget: Budget) -> int:
    """In series, or 0 if the budget's hands are played. Matches are as long as time allows, since
    most bots are started afresh for each.
    """
    done, hands, spent = trial.series, trial.judge.hands, trial.seconds
    if not done:
        return 1
    goal = min(budget.hands, ((hands + hands // done - 1) // _BLOCK_HANDS + 1) * _BLOCK_HANDS)
    if (budget.hands - hands) * done < hands:
        return 0
    # A start, or loading something at the first move, takes no longer in a longer match.
    once = trial.tryout.starting + sum(seat.slowest for seat, _ in trial.own_matches())
    once = min(once, spent * 0.9)
    a_block = once / trial.blocks
    left = budget.seconds - spent
    if charges := trial.tryout.charges:
        left = min(left, (budget.charges - charges) * spent / charges)
    planned = min((left - a_block) * _SAFE_SHARE, _BLOCK_SECONDS + 4 * a_block)
    series = min((goal - hands) * done // hands, int(planned * done / (spent - once)))
    if not _may_lengthen(trial):
        series = min(series, trial.plan.settings.series_per_match)
    return max(1, series)


def _may_lengthen(trial: PlayedTrial) -> bool:
    """The bank and the count of faults are for one match, so its length matters once they do."""
    matches = trial.tryout.matches
    return trial.may_lengthen and not any(
        played.faults or any(seat.banks for seat in played.summary.seats) for played in matches
    )


def _play_block(
    trial: PlayedTrial, series: int, allowed: Budget, tell: Tell, enough: Callable[[], bool] = bool
) -> None:
    """It counts only if every seating finishes it. `allowed` is for the whole trial.

    A bot that meets a limit in a match longer than the league's might not have in the league. So
    that block is forgotten, and its deals are played again in matches of the league's length.
    """
    plan, tryout, first = trial.plan, trial.tryout, len(trial.tryout.matches)
    limits = plan.limits  # with the whole bank, which a bot may need at once in any match
    block, go_back = Block(trial.blocks, trial.dealt, series), tryout.way_back()
    records = [
        *matches_of([(one, block) for one in plan.tables], plan.seed, first=trial.next_match)
    ]
    trial.blocks, trial.next_match = trial.blocks + 1, trial.next_match + len(records)
    lengthened, void = series > plan.settings.series_per_match, False
    # However busy the machine, a bot that loops from the start should get as far as its timeout.
    patient = not trial.series and limits.move_ms + limits.bank_ms <= 1000 * FULL.seconds
    told_at = began = monotonic()
    deadline, had_faults = began + allowed.seconds - trial.seconds, bool(tryout.faults)

    def scored(hand: TriedHand) -> None:
        nonlocal void, told_at, had_faults
        _require_opponents(hand, tryout)
        if lengthened:
            void = void or any(one.fault.kind not in _OF_ANY_LENGTH for one in hand.faults)
            return
        first_news = len(tryout.finished) == 1 or (tryout.faults and not had_faults)
        if first_news or monotonic() > told_at + _NEWS_SECONDS:
            told_at, had_faults = monotonic(), bool(tryout.faults)
            tell(trial)

    def stop() -> bool:
        return void or monotonic() >= deadline or tryout.charges > allowed.charges or enough()

    for record in records:
        deals = record.dealt_by(plan.seed, plan.settings.duplicate)
        seconds = inf if patient else max(0, deadline - monotonic())
        played = tryout.play(record, deals, limits, stop, seconds, scored)
        if void:
            go_back()
            trial.may_lengthen = False
            return
        if len(tryout.faults) >= min(_LEAST_FAULTS, limits.faults_per_match):
            hands, faults = trial.own_hands()
            if 2 * faults >= hands > 0:
                trial.ending = "faults"
                break
        if not played:
            trial.ending = None if enough() else "time"
            break
    else:
        trial.count_block([one.summary for one in tryout.matches[first:]])
    trial.dealt += series
    trial.seconds += monotonic() - began


def _require_opponents(hand: TriedHand, tryout: Tryout) -> None:
    """To beat a bot that never started would say nothing."""
    for found in hand.faults:
        entry = hand.match.entries[found.seat]
        if entry != TRIED and found.fault.kind == "start":
            raise DidNotStart(f"{tryout.bots[entry].name} did not start: {found.fault.in_brief}")
