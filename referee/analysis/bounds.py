"""How far chance can carry an estimate, given how its data were gathered."""

from referee.analysis.spread import Error
from referee.analysis.t_distribution import critical, two_tails

DOUBT = 0.05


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
