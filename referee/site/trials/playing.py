"""Plays a trial: a short duel under a league's settings, on deals and processes of its own."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from time import monotonic

import msgspec
from msgspec.structs import replace

from referee.bots import folders, samples
from referee.bots.copies import kept_builds_of
from referee.bots.manifest import Bot, Excluded
from referee.bots.sources import in_authors_terms
from referee.display.pages.paths import PathHider
from referee.errors import CannotContinue
from referee.host.slips import error_line
from referee.league.admission import intact
from referee.league.context import Context, Unwatched
from referee.league.tournaments import COMPANY
from referee.league.trying import TRIED, Tryout, admitted
from referee.results.duel import DuelJudge
from referee.schedule.designs import Duel
from referee.schedule.matches import Block, matches_of
from referee.schedule.plan import first_round
from referee.schedule.settings import Settings
from referee.site.trials import opponents
from referee.site.trials.answer import (
    ANSWER_FILE,
    CROWDED,
    FULL,
    HANDS_FILE,
    Budget,
    PlayedTrial,
    answer_of,
    hands_of,
    refusal_answer,
)
from referee.store.private import PrivateFolder, Trial
from referee.store.reader import open_results
from referee.store.records import PlayedMatch

_LEAST_SERIES = 2  # for an interval
_LEAST_FAULTS = 3  # before a bot is said to keep faulting
_GROWTH = 4  # a match is at most this many times the series so far
_SAFE_SHARE = 0.7  # of the time left, that one block is planned to take


def run_trial(
    private: PrivateFolder, trial: Trial, built: Callable[[], object], place: int, crowded: bool
) -> None:
    """Leaves the answer in the trial's folder. Trouble that is not its entrant's is raised.

    `built` is called once both bots are ready to play.
    """
    with open_results(private.results) as results:
        league, hide = results.plan.settings.located(results.path), PathHider(results)
        baseline = opponents.baselines(results).get(trial.against)
    if not league.sandbox:
        raise CannotContinue("the league is not sandboxed")
    folder = private.folder / trial.folder
    file = folder / trial.file
    with folders.scratch(folder) as aside:
        # No file has this name. It only keeps the trial's copies apart from the league's.
        own = Context(aside / "trial", Unwatched())
        tried = admitted(own, league, file, "your bot", kept_builds_of(trial.name, private.results))
        if isinstance(tried, Excluded):
            answer = refusal_answer(tried, hide)
            answer.line = error_line(tried.output, file.name) or tried.line
        else:
            if baseline:
                opponent = intact(baseline, league, private.results)
            else:
                opponent = _other_opponent(own, league, private, trial)
            if not opponent:
                raise CannotContinue(f"its opponent, {trial.against}, cannot play")
            built()
            with _on_one_core(place, league.pin):
                played = play_trial(league, tried, opponent, CROWDED if crowded else FULL)
            faults = played.tryout.faults
            if any(fault.kind == "start" for fault in faults):
                league.sandbox.require()
            hands = hands_of(played, hide)
            (folder / HANDS_FILE).write_bytes(msgspec.json.encode(hands))
            answer = answer_of(played, crowded, hide)
            if faults:
                answer.line = error_line(in_authors_terms(faults[0].stderr, tried), file.name)
            answer.watch = [
                {"label": pick.label, "url": f"trials/{trial.id}/hands/{pick.hand}"}
                for pick in hands.picks
            ]
    (folder / ANSWER_FILE).write_bytes(msgspec.json.encode(answer))
    private.trials.end_trial(trial, "answered")


def play_trial(league: Settings, tried: Bot, opponent: Bot, budget: Budget) -> PlayedTrial:
    """Both bots must be ready to start."""
    size, filler = league.rules.players, samples.sample(COMPANY.partition(":")[2])
    company = [replace(filler, name=f"{filler.name}#{n + 2}") for n in range(size - 1) if size > 2]
    bots, duel = [tried, opponent, *company], Duel(0, budget.hands)
    per_match = min(league.series, league.series_per_match)
    settings = replace(league, design=duel, series=FULL.hands, series_per_match=per_match)
    plan = first_round(settings, range(len(bots)), secrets.token_hex(16))
    with Tryout(settings, bots) as tryout:
        trial, began = PlayedTrial(plan, tryout, DuelJudge(plan, duel)), monotonic()
        for block in _blocks(trial, budget, began):
            allowed = budget if trial.series >= _LEAST_SERIES else FULL
            _play_block(trial, block, began + allowed.seconds)
            if trial.ending != "hands":
                break
    return trial


def _blocks(trial: PlayedTrial, budget: Budget, began: float) -> Iterator[Block]:
    """Matches start at one series, so that a slow bot finishes some. They grow towards the
    league's length as time allows, since most bots are started afresh for each.
    """
    series, longest = 1, trial.plan.settings.series_per_match
    for number in count():
        yield Block(number, trial.series, series)
        spent, done, hands = monotonic() - began, trial.series, trial.judge.hands
        if (by_hands := (budget.hands - hands) * done // hands) < 1:
            return
        # A bot may load something at its first move, which takes no longer in a longer match.
        once = min(sum(seat.slowest for seat, _ in trial.own_matches()), spent * _SAFE_SHARE)
        left = budget.seconds - spent - once / (number + 1)
        by_time = int(left * done / (spent - once) * _SAFE_SHARE)
        series = max(1, min(longest, _GROWTH * done, by_hands, by_time))


def _play_block(trial: PlayedTrial, block: Block, deadline: float) -> None:
    """It counts only if every seating finishes it. Otherwise the trial is given its ending."""
    plan, tryout, first = trial.plan, trial.tryout, len(trial.tryout.matches)
    limits = plan.limits  # with the whole bank, which a bot may need at once in any match
    # However busy the machine, a bot that loops from the start should get as far as its timeout.
    patient = not trial.series and limits.move_ms + limits.bank_ms <= 1000 * FULL.seconds

    def time_left() -> float:
        left = deadline - monotonic()
        return inf if patient and left > 0 else left

    for record in matches_of([(table, block) for table in plan.tables], plan.seed, first=first):
        deals = record.dealt_by(plan.seed, plan.settings.duplicate)
        if not (played := tryout.play(record, deals, limits, time_left)):
            trial.ending = "time"
            return
        _require_opponents(played, tryout)
        if len(tryout.faults) >= min(_LEAST_FAULTS, limits.faults_per_match):
            hands, faults = trial.own_hands()
            if 2 * faults >= hands:
                trial.ending = "faults"
                return
    trial.judge.add([one.summary for one in tryout.matches[first:]])
    trial.series += block.series


def _require_opponents(played: PlayedMatch, tryout: Tryout) -> None:
    """To beat a bot that never started would say nothing."""
    for found in played.faults:
        entry = played.summary.match.entries[found.seat]
        if entry != TRIED and found.fault.kind == "start":
            raise CannotContinue(f"{tryout.bots[entry].name} did not start: {found.fault.in_brief}")


def _other_opponent(
    context: Context, league: Settings, private: PrivateFolder, trial: Trial
) -> Bot | None:
    if trial.against == opponents.MINE:
        # From a copy of its own, since the league's goes when a newer version is handed in.
        file = private.uploads.path_of(opponents.playing_upload(private, trial.name))
        mine = admitted(context, league, file, "your playing version")
        return mine if isinstance(mine, Bot) else None
    if trial.against in opponents.python_samples():
        return samples.sample(trial.against.partition(":")[2])
    return None


@contextmanager
def _on_one_core(place: int, wanted: bool) -> Iterator[None]:
    """A turn passes sooner on one core. It claims none, since the league wants them all."""
    every = sorted(os.sched_getaffinity(0), reverse=True)
    with suppress(OSError):
        os.sched_setaffinity(0, [every[place % len(every)]] if wanted else every)
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, every)
