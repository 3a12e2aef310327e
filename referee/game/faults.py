"""A bot's fault is a value, with the evidence that explains it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from referee.game.rules import Rules

# A failed build comes before play, so no hand is ever charged with one.
FaultKind = Literal["build", "start", "timeout", "crash", "illegal", "protocol", "memory", "out"]
_TIMES = " It used "


@dataclass
class Fault:
    kind: FaultKind
    detail: str  # goes into the export, so it holds nothing that varies from run to run
    asked: str = ""
    legal: list[str] = field(default_factory=list)
    got: str = ""
    used_ms: float | None = None
    exit: str = ""
    stderr: str = ""
    cause: str = ""
    line: int | None = None  # of its script, if the referee found the slip there itself

    def add_times(self, cpu: float, wall: float, allowed: str) -> None:
        """Ends the cause with the seconds used, which vary from run to run."""
        self.cause += f"{_TIMES}{cpu * 1000:,.0f} ms of CPU time and {wall * 1000:,.0f} ms"
        self.cause += f" of wall time, with {allowed}."

    @property
    def advice(self) -> str:
        """The cause, less any times."""
        return self.cause.partition(_TIMES)[0]

    @property
    def in_brief(self) -> str:
        """What happened, with the most telling line of stderr or else the advice."""
        lines = [line.strip() for line in self.stderr.splitlines() if line.strip()]
        if not lines or not (self.exit or self.kind == "build"):
            return f"{self.detail}. {self.advice}" if self.cause else self.detail
        telling = [line for line in lines if "error" in line.lower()] or lines
        return f"{self.detail}: {telling[0 if self.kind == 'build' else -1][:200]}"


class HandFault(NamedTuple):
    series: int
    number: int
    seat: int
    at: int | None  # how many events the hand had when the seat was asked; None if it never was
    fault: Fault


def default_fault_penalty(rules: Rules) -> int:
    """What a fault costs unless the organiser says otherwise, in scale with the scores."""
    return 1 if rules.scoring == "wins" else 10 if rules.countdown else 100


def charged(score: int, faults: int, rules: Rules, fault_penalty: int) -> int:
    """A score as the league counts it. A negative count of faults takes their penalties off."""
    return score - rules.sign * fault_penalty * faults
