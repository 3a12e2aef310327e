"""What is being played, and what is wrong on the organiser's side, at this moment."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import Struct

from referee.display.text import plain
from referee.league.probing import Probe
from referee.store.private import Upload

PLAY, PROCESS = "play", "runner"  # the subjects of the troubles that hold up every match
PAGES, PRIVATE_FOLDER = "pages", "private folder"
LATEST_TRIAL, READ_ONLY, SANDBOX = "latest trial", "read-only", "sandbox"
SILENT_SECONDS = 30  # a runner speaks every few seconds, even with nothing to do
# What anybody may be told of the troubles that stop the site. The others are left out, since one
# entrant's upload, trial or game can bring them about.
_STOPPAGES = {
    PROCESS: "The runner has stopped.",
    PAGES: "The results cannot be read.",
    PRIVATE_FOLDER: "The entrants' records cannot be read.",
    READ_ONLY: "Uploads cannot be stored.",
    SANDBOX: "The sandbox does not work.",
    PLAY: "Matches cannot be played.",
}


class RunnerStatus(Struct, frozen=True, tag=True):
    """A line of the runner's stdout."""

    state: Literal["idle", "opening", "playing"] = "idle"
    under_way: list[list[str]] = []  # the entries of each match
    left: dict[str, int] = {}  # matches by entry, counting those under way
    queue: list[str] = []  # the entries that wait for a rank, next first
    troubles: dict[str, str] = {}  # by subject
    plays: bool = True  # it is false once a site that takes no uploads has played its round
    workers: int = 1  # how many matches it plays at once
    languages: list[Probe] = []  # those that have been tested


class Trouble(NamedTuple):
    what: str  # it may name files and entrants, so it is for the staff alone
    since: float


def upload_subject(number: int) -> str:
    return f"upload {number}"


def tell_organiser(what: object) -> None:
    with suppress(OSError):  # stderr may be a file on the very disk that is full
        print(f"referee: {plain(what)}", file=sys.stderr)


class Health:
    def __init__(self) -> None:
        self.runner = RunnerStatus()
        self.disk_is_full = False  # so that an upload within the limit may be refused
        self._troubles: dict[str, Trouble] = {}  # by subject
        self._heard_at = time.monotonic()

    def troubles(self) -> list[Trouble]:
        """Oldest first."""
        return list(self._troubles.values())

    def report(self, subject: str, what: str) -> None:
        """A subject has one trouble at a time, and "" ends it. Only its beginning is printed."""
        if not what:
            self._troubles.pop(subject, None)
        elif known := self._troubles.get(subject):
            self._troubles[subject] = known._replace(what=plain(what))
        else:
            self._troubles[subject] = Trouble(plain(what), time.time())
            tell_organiser(what)

    def report_runner(self, status: RunnerStatus) -> None:
        for subject, what in (dict.fromkeys(self.runner.troubles, "") | status.troubles).items():
            self.report(subject, what)
        self.runner, self._heard_at = status, time.monotonic()

    def stoppages(self, *, needs_runner: bool) -> list[str]:
        """Why the site is stuck, in sentences that name no file and nobody."""
        said = ["The disk is full."] * self.disk_is_full
        if needs_runner and time.monotonic() - self._heard_at > SILENT_SECONDS:
            said.append("The runner does not answer.")
        return said + [why for subject, why in _STOPPAGES.items() if subject in self._troubles]

    def doubts_sandbox(self) -> bool:
        """Whether any trouble stands that a broken sandbox would explain."""
        signs = "upload ", LATEST_TRIAL, SANDBOX
        return any(subject.startswith(signs) for subject in self._troubles)

    def delayed(self, uploads: Iterable[Upload]) -> list[int]:
        """The ids of those whose next step is held up by a trouble."""
        subjects = self._troubles.keys()
        return [
            one.id
            for one in uploads
            if upload_subject(one.id) in subjects
            or (PLAY in subjects and one.state == "accepted")
            or (PROCESS in subjects and one.state != "rejected")
        ]
