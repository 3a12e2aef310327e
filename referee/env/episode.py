"""A series, stepped from one learner's decision to the next. Both environments wrap this."""

from collections.abc import Mapping
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from referee.bot.drawing import of_game
from referee.bot.seats import PracticeSeat
from referee.bot.view import Memory, View
from referee.env.actions import action_mask, no_actions, text_of
from referee.env.observation import HIGHEST, encode
from referee.game.faults import Fault, default_fault_penalty
from referee.game.match import Ask, Deals, Finished, Greet, Match
from referee.game.rules import Rules
from referee.game.view import hello

# The time is a tournament's default. No seat ever sits out.
LIMITS = {"move_ms": 100, "bank_ms": 0, "faults_per_match": 100_000}
_REDEALS = 1000
RENDERING = {"render_modes": ["ansi"], "render_fps": 1}


class Episode:
    """Seats in `opponents` are played by bots, and the rest are learners."""

    def __init__(self, rules: Rules, opponents: Mapping[int, PracticeSeat]) -> None:
        self.asked: int | None = None  # the learner to move, or None outside an episode
        self._rules = rules
        self._limits = LIMITS | {"fault_penalty": default_fault_penalty(rules)}
        self._opponents = dict(opponents)
        # A learner has no use for a bot's seed, so one greeting serves for every episode.
        self._hellos = [hello(rules, seat, 0, self._limits) for seat in range(rules.players)]
        self._views: dict[int, View] = {}
        self._rewards = [0.0] * rules.players

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_steps"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.asked is not None:
            self._steps = self.match.resume()

    def begin(self, seed: int) -> int:
        """Deals a new series, and gives the first learner to move."""
        # Neither library lets an episode end before its first step.
        for attempt in range(_REDEALS):
            self._deal(f"{seed}/{attempt}" if attempt else str(seed))
            if self.asked is not None:
                return self.asked
        raise ValueError(
            f"no learner had a choice in {_REDEALS:,} series; use rules that leave more to decide"
        )

    def observation(self, seat: int) -> NDArray[np.float32]:
        """As of the seat's latest decision, since a seat is told nothing in between."""
        view = self._views.get(seat)
        return encode(view) if view else np.zeros_like(HIGHEST)

    def mask(self, seat: int) -> NDArray[np.int8]:
        return action_mask(self._views[seat]) if seat == self.asked else no_actions()

    def act(self, action: SupportsIndex) -> bool:
        """Says whether the action was legal. If not, it is a fault, as in a tournament."""
        if self.asked is None:
            raise RuntimeError("no episode is in play: call reset()")
        move = text_of(action)
        legal = move in self._views[self.asked].legal
        self.match.answer(move if legal else Fault("illegal", f"{move} is not legal"))
        self._advance()
        return legal

    def take_rewards(self) -> list[float]:
        """By seat, for the hands that have ended since the last call. More is better."""
        rewards, self._rewards = self._rewards, [0.0] * len(self._rewards)
        return rewards

    def text(self) -> str:
        """The table as a spectator sees it, with every seat's cards."""
        if not hasattr(self, "match"):
            raise RuntimeError("no cards have been dealt: call reset()")
        return of_game(self.match.hand).text()

    def close(self) -> None:
        """Ends the episode and its opponents' processes. `begin` starts them again."""
        self.asked = None
        for opponent in self._opponents.values():
            opponent.close()

    def _deal(self, seed: str) -> None:
        # The places are those of `play_series`, so one seed deals the same cards in both.
        self.match = Match(self._rules, self._limits, Deals(seed, {0: "practice"}, "bot"))
        self._steps = self.match.steps()
        self._memories: dict[int, Memory] = {}
        self._views.clear()
        self.take_rewards()
        self._advance()

    def _advance(self) -> None:
        try:
            self._play_on()
        except BaseException:
            self.close()
            raise

    def _play_on(self) -> None:
        match = self.match
        self.asked = None
        for step in self._steps:
            if isinstance(step, Ask):
                seat, turn = step.seat, match.turn(0)
                if seat in self._opponents:
                    match.answer(self._opponents[seat].choose(turn))
                    continue
                # Only we hold a learner's view, so we copy just what the engine will change.
                turn["hand"] = turn["hand"].copy()
                if "countdown" in turn:
                    turn["countdown"] = turn["countdown"].copy()
                self.asked, self._views[seat] = seat, View(self._memories[seat], turn)
                return
            if isinstance(step, Finished):
                for seat, score in enumerate(step.scores):
                    self._rewards[seat] += match.rules.sign * score
            elif isinstance(step, Greet):
                for seat in step.seats:
                    if seat in self._opponents:
                        self._opponents[seat].start(match.hello(seat))
                    else:
                        self._memories[seat] = Memory(self._hellos[seat])
        for seat, opponent in self._opponents.items():
            opponent.leave(match.bye(seat))


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "ansi"):
        # Stable-Baselines3 asks for "rgb_array", and does without it only after a TypeError.
        raise TypeError(f'render_mode is "ansi" or None, not {mode!r}')
    return mode


def about(legal: bool) -> dict[str, Any]:
    """The `info` of a step."""
    return {} if legal else {"illegal": True}
