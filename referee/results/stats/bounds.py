"""How far chance can carry an estimate, given how its data were gathered."""

from math import erfc, exp, hypot, log, sqrt
from statistics import NormalDist

from referee.results.stats.spread import Error
from referee.results.stats.t_distribution import critical, two_tails

DOUBT = 0.05
_RHO_SQUARED = 0.0794  # makes anytime bounds tightest at about 100 series


class Bounds:
    """Student's, for a number of series that was fixed beforehand."""

    def radius(self, error: Error, chance: float = DOUBT) -> float:
        # Three figures of the degrees of freedom are plenty, and let the answers be cached.
        return error.size * critical(chance, float(f"{error.freedom:.3g}"))

    def chance(self, gap: float, error: Error) -> float:
        """Of so large a gap where there is none, or 1 if that is plainly above `DOUBT`."""
        t = abs(gap) / error.size
        if t < 1.9:
            return 1.0
        return 0.0 if t > 12 and error.freedom > 30 else two_tails(t, error.freedom)


class AnytimeBounds(Bounds):
    """For play that went on until it looked decided. They hold however often anyone looks."""

    def __init__(self, guard: float) -> None:
        """`guard` is one imagined outlier among the observations."""
        self._guard = guard

    def radius(self, error: Error, chance: float = DOUBT) -> float:
        deviations = anytime_deviations(float(f"{error.depth:.3g}"), chance)
        return super().radius(self._guarded(error), erfc(deviations / sqrt(2)))

    def chance(self, gap: float, error: Error) -> float:
        fixed = super().chance(gap, self._guarded(error))
        if not fixed:
            return 0.0
        deviations, grown = NormalDist().inv_cdf(fixed / 2), error.depth * _RHO_SQUARED + 1
        return min(1.0, sqrt(grown) * exp(-(deviations**2) * (grown - 1) / (2 * grown)))

    def _guarded(self, error: Error) -> Error:
        return error._replace(size=hypot(error.size, self._guard / error.observations))


def anytime_deviations(series: float, chance: float = DOUBT) -> float:
    """The radius, in standard errors, of the confidence sequence of Waudby-Smith and others."""
    grown = series * _RHO_SQUARED + 1
    return sqrt(2 * grown / (grown - 1) * log(sqrt(grown) / chance))
