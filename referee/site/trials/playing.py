"""Plays a trial: a short duel under a league's settings, on deals and processes of its own."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from time import monotonic
from typing import Literal, NamedTuple

import trio
from msgspec.structs import replace

from referee.bots import samples
from referee.bots.manifest import Bot, Version
from referee.errors import CannotContinue
from referee.game.faults import Fault
from referee.game.match import Match
from referee.game.view import Bye, Hello, Turn
from referee.host.log import Log
from referee.host.player import Player
from referee.league.context import Context
from referee.league.duel import COMPANY
from referee.league.match import MatchJob, Seat, Worker
from referee.league.playing import job_for
from referee.results.duel import DuelJudge
from referee.schedule.designs import Duel
from referee.schedule.matches import Block, MatchRecord
from referee.schedule.plan import Plan, first_round
from referee.schedule.settings import Settings
from referee.store import files, writer
from referee.store.records import HandId, PlayedMatch

TRIED, OPPONENT = 0, 1  # their entries
_LEAST_SERIES = 2  # for an interval
_LEAST_FAULTS = 3  # before a bot is said to keep faulting
_GROWTH = 4  # a match is at most this many times the series so far
_SAFE_SHARE = 0.7  # of the time left, that one block is planned to take
_BYTES_A_MOVE = 2000


class Budget(NamedTuple):
    hands: int
    seconds: float


FULL = Budget(2000, 15)
CROWDED = Budget(500, 4)  # while many others wait


@dataclass
class PlayedTrial:
    plan: Plan
    judge: DuelJudge  # of the series that every seating finished
    series: int = 0
    ending: Literal["hands", "time", "faults"] = "hands"
    matches: list[PlayedMatch] = field(default_factory=list)
    # These three are the tried bot's alone, and take in a match that was cut short.
    faults: list[Fault] = field(default_factory=list)
    log: Log = field(default_factory=Log)
    printed: dict[HandId, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def own_hands(self) -> tuple[int, int]:
        """How many the tried bot has played, and in how many it faulted or sat out."""
        hands = faults = 0
        for match, _, series in (one.summary for one in self.matches):
            if TRIED in match.entries:
                hands += sum(one.hands for one in series)
                faults += sum(one.faults[match.entries.index(TRIED)] for one in series)
        return hands, faults


def trial_settings(league: Settings) -> Settings:
    """Only what is named here is taken from the league, and so never its seed."""
    return Settings(
        name="Trial",
        seed=secrets.token_hex(16),
        rules=league.rules,
        limits=league.limits,
        series=FULL.hands,
        series_per_match=min(league.series, league.series_per_match),
        duplicate=league.duplicate,
        pin=False,  # or it would claim a core that the league wants
        reuse=league.reuse,
        sandbox=league.sandbox,
        intake=league.intake,
    )


def play_trial(
    context: Context, settings: Settings, tried: Bot, opponent: Bot, budget: Budget
) -> PlayedTrial:
    """Both bots must be ready to start. The hands are stored in the context's new results file."""
    size, filler = settings.rules.players, samples.sample(COMPANY.partition(":")[2])
    company = [replace(filler, name=f"{filler.name}#{n + 2}") for n in range(size - 1) if size > 2]
    bots = dict(enumerate([tried, opponent, *company]))
    duel = Duel(0, budget.hands)
    plan = first_round(settings, duel, list(bots), [])
    trial = PlayedTrial(plan, DuelJudge(plan, duel))
    _play(context, trial, bots, budget)
    with files.sole_writer(context.path):
        writer.create(context.path, plan, [Version(n, 1, bot, "", "") for n, bot in bots.items()])
        with writer.open_writer(context.path, context.watcher.notice) as output:
            output.store(trial.matches)
            output.complete(plan)
    return trial


def _play(context: Context, trial: PlayedTrial, bots: dict[int, Bot], budget: Budget) -> None:
    plan, began = trial.plan, monotonic()
    with Worker() as worker:
        for block in _blocks(trial, budget, began):
            enough, first = trial.series >= _LEAST_SERIES, len(trial.matches)
            deadline = began + (budget if enough else FULL).seconds
            bank = plan.limits.bank_ms * block.series // plan.series_per_match
            for table in plan.tables:
                for record in plan.seatings(table, block, len(trial.matches)):
                    context.watcher.tick()
                    job = job_for(plan, record, bots)
                    job = job._replace(limits=replace(job.limits, bank_ms=bank))
                    _play_match(trial, worker, job, deadline)
                    if trial.ending != "hands":
                        return
            trial.judge.add([one.summary for one in trial.matches[first:]])
            trial.series += block.series


def _blocks(trial: PlayedTrial, budget: Budget, began: float) -> Iterator[Block]:
    """Matches start at one series, so that a slow bot finishes some. They grow towards the
    league's length as time allows, since most bots are started afresh for each.
    """
    series = 1
    for number in count():
        yield Block(number, trial.series, series)
        spent, done, hands = monotonic() - began, trial.series, trial.judge.hands
        if (by_hands := (budget.hands - hands) * done // hands) < 1:
            return
        by_time = int((budget.seconds - spent) * done / spent * _SAFE_SHARE)
        series = max(1, min(trial.plan.series_per_match, _GROWTH * done, by_hands, by_time))


def _play_match(trial: PlayedTrial, worker: Worker, job: MatchJob, deadline: float) -> None:
    watch = _Watch(trial, job.record, deadline)
    try:
        played = worker.play(job, watch.seats)
    except trio.TooSlowError:
        trial.ending = "time"
        return
    finally:
        trial.log.add(watch.log())
    _require_opponents(played, job)
    trial.matches.append(played)
    if len(trial.faults) >= min(_LEAST_FAULTS, job.limits.faults_per_match):
        hands, faults = trial.own_hands()
        if 2 * faults >= hands:
            trial.ending = "faults"


def _require_opponents(played: PlayedMatch, job: MatchJob) -> None:
    """To beat a bot that never started would say nothing."""
    for found in played.faults:
        if job.record.entries[found.seat] != TRIED and found.fault.kind == "start":
            raise CannotContinue(
                f"{job.bots[found.seat].name} did not start: {found.fault.in_brief}"
            )


class _Watch:
    """Over one match: it ends the match in time, and notes what the tried bot does."""

    def __init__(self, trial: PlayedTrial, record: MatchRecord, deadline: float) -> None:
        self.trial, self.record, self.deadline = trial, record, deadline
        self.tried: Player | None = None

    def seats(self, match: Match, players: Sequence[Player]) -> list[Seat]:
        if TRIED in self.record.entries:
            self.tried = players[self.record.entries.index(TRIED)]
        return [_WatchedSeat(self, match, player) for player in players]

    def log(self) -> bytes:
        return self.tried.log.contents() if self.tried else b""

    def left(self) -> float:
        if (left := self.deadline - monotonic()) <= 0:
            raise trio.TooSlowError
        return left


class _WatchedSeat:
    def __init__(self, watch: _Watch, match: Match, player: Player) -> None:
        self._watch, self._match, self._player = watch, match, player
        self.bank_left_ms = player.bank_left_ms

    async def start(self, hello: Hello) -> Fault | None:
        with trio.fail_after(self._watch.left()):
            fault = await self._player.start(hello)
        if self._player is self._watch.tried:
            self._player.catch_up()
            self._watch.trial.faults += [fault] if fault else []
        return fault

    async def choose(self, turn: Turn) -> str | Fault:
        watch, match, player = self._watch, self._match, self._player
        before = player.log.size
        with trio.fail_after(watch.left()):
            answer = await player.choose(turn)
        self.bank_left_ms = player.bank_left_ms
        if player is watch.tried:
            player.catch_up()
            if size := min(player.log.size - before, _BYTES_A_MOVE):
                hand = HandId(watch.record.id, match.series_number, match.series.number)
                watch.trial.printed[hand][len(match.hand.log)] = player.log.tail(size)
            if isinstance(answer, Fault):
                watch.trial.faults.append(answer)
        return answer

    async def leave(self, bye: Bye) -> object:
        return await self._player.leave(bye)
