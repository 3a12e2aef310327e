"""Many series at once, each played on from one choice of seat 0 to its next.

It follows `referee.env.episode`, which does the same for one series on the judging engine.
"""

from typing import Any

import numpy as np

from referee.arrays.chance import below
from referee.arrays.compiling import compiled, inlined
from referee.arrays.engine import deal, score, step
from referee.arrays.legal import list_moves
from referee.arrays.observations import (
    HISTORY,
    MASK,
    OBSERVATION,
    SIGHT,
    Record,
    blank_observations,
    look,
    note_deal,
    note_move,
    write_mask,
    write_observation,
)
from referee.arrays.opponents import CALLER, sample_move
from referee.arrays.state import (
    GAME,
    MOVE_COUNT,
    NO_MOVE,
    OPTIONS,
    Array,
    Game,
    Options,
    new_records,
    options_of,
    wide,
)
from referee.game.faults import default_fault_penalty
from referee.game.rules import Rules

_REDEALS = 1000
_STUCK = -1

EPISODE = np.dtype(
    [
        ("reward", "f8"),  # this and the next two are of the latest step
        ("ended", "?"),
        ("illegal", "?"),
        ("dealt", "?"),  # whether a hand is in play
        ("begun", "?"),  # whether seat 0 has had a choice in this series
        ("faulted", "?"),  # whether the referee is playing the rest of this hand for seat 0
        ("dealer", "i8"),
        ("earned", "i8"),  # and not yet given as a reward
        ("redeals", "i8"),  # series in a row in which seat 0 had no choice
        ("count", "i8"),  # of legal moves
        ("legal", "i2", MOVE_COUNT),
    ],
    align=True,
)


class Batch:
    """`observations` and `masks` are seat 0's, with a row for each game."""

    def __init__(self, rules: Rules, size: int, opponent: int, reuse: bool) -> None:
        """With `reuse`, each step writes over the last one's observations and masks."""
        self._rules = new_records(1, OPTIONS)
        self._rules[0] = options_of(rules)
        self._opponent, self._fault_penalty = opponent, default_fault_penalty(rules)
        self._blanks = blank_observations(self._rules[0])
        self._state = [new_records(size, kind) for kind in (GAME, EPISODE, HISTORY)]
        self._state.append(new_records(size + 1, SIGHT))  # the opponents share the last
        self._size, self._reuse, self._waiting = size, reuse, np.arange(0)
        self.observations, self.masks = _empty(size)
        self._final = _empty(size)[0]
        self._rivals = _empty(size if opponent == CALLER else 0)

    def results(self) -> list[Array]:
        """New arrays of the step's rewards, which episodes ended and which actions were illegal."""
        episodes = self._state[1]
        return [episodes[name].copy() for name in ("reward", "ended", "illegal")]

    def final(self, ended: Array) -> Array:
        """What seat 0 observed at its last choice in the episodes that have just ended."""
        return self._final[ended]

    def begin(self, states: Array) -> None:
        """Starts each game's generator from its own random number, and deals."""
        for records in self._state:
            records.view(np.uint8).fill(0)
        self._state[0]["random"] = states
        self.act(np.full(self._size, NO_MOVE, np.int64))

    def act(self, actions: Array) -> None:
        if not self._reuse:
            self.observations, self.masks = _empty(self._size)
        self._waiting = np.arange(self._size)
        self.answer(actions)

    def asked(self) -> list[Array]:
        """The observations and masks of the opponents who wait for an `answer`, if any do."""
        return [rows[: len(self._waiting)] for rows in self._rivals if len(self._waiting)]

    def answer(self, actions: Array) -> None:
        """An opponent's action must be legal."""
        terms = self._rules, self._opponent, self._fault_penalty, self._blanks
        out = (
            *_as_records(self.observations, self.masks),
            *_as_records(*self._rivals),
            self._final.view(OBSERVATION).ravel(),
        )
        given: list[Any] = [*terms, *self._state, *out, self._waiting, actions]
        left = _advance(*given)
        if left == _STUCK:
            raise ValueError(
                f"no learner had a choice in {_REDEALS:,} series; "
                "use rules that leave more to decide"
            )
        self._waiting = self._waiting[:left]


def _empty(size: int) -> tuple[Array, Array]:
    seen = np.empty((size, OBSERVATION.itemsize // 4), np.float32)
    return seen, np.empty((size, MOVE_COUNT), np.int8)


def _as_records(seen: Array, masks: Array) -> tuple[Array, Array]:
    return seen.view(OBSERVATION).ravel(), masks.view(MASK).ravel()


@compiled
def _advance(
    options: Array,
    opponent: int,
    fault_penalty: int,
    blanks: Array,
    games: Array,
    episodes: Array,
    histories: Array,
    sights: Array,
    seen: Array,
    masks: Array,
    rivals_seen: Array,
    rivals_masks: Array,
    final: Array,
    waiting: Array,
    actions: Array,
) -> int:
    """Plays on the `waiting` games. Those that stop at an opponent's choice go to the front of
    `waiting`, and it returns how many they are.
    """
    rules, rivals_sight, left = options[0], sights[len(games)], 0
    for place in range(len(waiting)):
        row, move = waiting[place], actions[place]
        game, episode, history = games[row], episodes[row], histories[row]
        if move != NO_MOVE and game.seat == 0:
            move = _learners_move(episode, move)
        if not _play_on(game, rules, episode, history, move, opponent, fault_penalty):
            return _STUCK
        if game.seat:
            look(game, rules, history, rivals_sight)
            write_observation(rivals_sight, rules, blanks, rivals_seen, left)
            write_mask(episode.legal, episode.count, rivals_masks[left])
            waiting[left] = row
            left += 1
            continue
        if episode.ended:
            write_observation(sights[row], rules, blanks, final, row)
        if episode.begun:
            episode.reward, episode.earned = episode.earned, 0
        episode.begun, episode.redeals = True, 0
        look(game, rules, history, sights[row])
        write_observation(sights[row], rules, blanks, seen, row)
        write_mask(episode.legal, episode.count, masks[row])
    return left


@inlined
def _learners_move(episode: Record, action: int) -> int:
    legal = False
    for place in range(episode.count):
        legal |= episode.legal[place] == action
    episode.reward, episode.ended = 0.0, False
    episode.illegal = episode.faulted = not legal
    return action if legal else wide(episode.legal[0])


@inlined
def _play_on(
    game: Game,
    rules: Options,
    episode: Record,
    history: Record,
    move: int,
    opponent: int,
    fault_penalty: int,
) -> bool:
    """Makes the move and goes on to the caller's next choice. Says whether there was one."""
    while episode.redeals < _REDEALS:
        if move != NO_MOVE:
            seat, owed = game.seat, game.owed
            step(game, rules, move)
            note_move(history, game, seat, move, owed)
            if game.ending:
                _finish_hand(game, rules, episode, history, fault_penalty)
        if not episode.dealt:
            after = episode.dealer + 1 if history.number else below(game, rules.players)
            episode.dealer, episode.dealt = after % rules.players, True
            deal(game, rules, episode.dealer)
            note_deal(history, game, rules)
        episode.count = list_moves(game, rules, episode.legal)
        if episode.count == 1 or (game.seat == 0 and episode.faulted):
            move = wide(episode.legal[0])
        elif game.seat == 0 or opponent == CALLER:
            return True
        else:
            move = sample_move(opponent, game, rules, episode.legal, episode.count)
    return False


@inlined
def _finish_hand(
    game: Game, rules: Options, episode: Record, history: Record, fault_penalty: int
) -> None:
    most = 0
    for seat in range(rules.players):
        points = score(game, rules, seat)
        history.totals[seat] += points
        most = max(most, history.totals[seat])
        if seat == 0:
            episode.earned += rules.sign * points - fault_penalty * episode.faulted
    episode.dealt = episode.faulted = False
    history.number += 1
    if history.number == rules.hands or 0 < rules.target <= most:
        if episode.begun:
            episode.reward, episode.ended = episode.earned, True
        else:  # no episode may end before its first step
            episode.redeals += 1
        episode.begun, episode.earned, history.number = False, 0, 0
        for seat in range(rules.players):
            history.totals[seat] = 0
