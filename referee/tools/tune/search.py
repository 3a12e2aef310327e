"""CMA-ES over a bot's parameters, each of whose ranges is scaled to run from 0 to 1."""

from collections.abc import Sequence
from hashlib import sha256
from math import floor, log, log10
from typing import NamedTuple

from referee.bots.manifest import Bot
from referee.errors import BadInput
from referee.extras import from_extra

with from_extra("lab", "tune needs cmaes and numpy"):
    import numpy as np
    from cmaes import CMA

_FIRST_STEP = 0.25
_FEWEST_CANDIDATES = 10  # more than is usual, since their scores are noisy
_DIGITS = 3  # of a range


class _Axis(NamedTuple):
    name: str
    default: float
    least: float
    most: float

    @property
    def start(self) -> float:
        if isinstance(self.default, int):
            return (self.default - self.least + 0.5) / (self.most - self.least + 1)
        return (self.default - self.least) / (self.most - self.least)

    def value(self, share: float) -> float:
        width = self.most - self.least
        if isinstance(self.default, int):  # each whole number has an equal stretch
            return int(min(self.most, self.least + floor(share * (width + 1))))
        value = round(self.least + share * width, _DIGITS - floor(log10(width)))
        return float(min(self.most, max(self.least, value))) + 0.0  # adding turns -0.0 into 0.0


class ParamSearch:
    def __init__(self, bot: Bot, seed: str) -> None:
        values = dict(bot.params)
        self._axes = [
            _Axis(name, value, least, most)
            for name, least, most in bot.ranges
            if least < most and isinstance(value := values[name], int | float)
        ]
        if not self._axes:
            raise BadInput(
                f"{bot.name} has no parameter to tune. Give one a range in its bot.toml:\n"
                "  [params]\n  weight = {default = 1.0, min = 0, max = 10}"
            )
        start = [axis.start for axis in self._axes]
        start += [0.5] * (len(start) == 1)  # CMA-ES needs two axes, so one stands idle
        self.size = max(_FEWEST_CANDIDATES, 4 + int(3 * log(len(start))))
        self._strategy = CMA(
            np.array(start),
            _FIRST_STEP,
            bounds=np.array([[0.0, 1.0]] * len(start)),
            seed=int.from_bytes(sha256(seed.encode()).digest()[:4]),
            population_size=self.size,
        )
        self._centres: list[list[float]] = []  # after each generation
        self._asked: list[list[float]] = []

    def ask(self) -> list[dict[str, float]]:
        self._asked = [self._strategy.ask().tolist() for _ in range(self.size)]
        return [self._values(point) for point in self._asked]

    def tell(self, merits: Sequence[float]) -> None:
        """Of the candidates last asked for. More is better."""
        scored = zip(self._asked, merits, strict=True)
        self._strategy.tell([(np.array(point), -merit) for point, merit in scored])
        self._centres.append(self._strategy.mean.tolist())

    @property
    def best(self) -> dict[str, float]:
        """Where the search has centred of late. Its top scorer is mostly the luckiest."""
        if not self._centres:
            return {axis.name: axis.default for axis in self._axes}
        latest = self._centres[-max(1, len(self._centres) // 4) :]
        return self._values(np.mean(latest, axis=0).tolist())

    def _values(self, point: list[float]) -> dict[str, float]:
        return {axis.name: axis.value(x) for axis, x in zip(self._axes, point, strict=False)}
