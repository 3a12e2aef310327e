"""Orders the server's pages from the printer, and keeps the table at hand for its readers."""

import pickle
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import trio

from referee.errors import CannotContinue
from referee.site.crew import backstage
from referee.site.pages.snapshot import Front, Snapshot, Terms
from referee.site.printer import TROUBLE

T = TypeVar("T")
Args = TypeVarTuple("Args")
_LOOK_SECONDS = 0.1


class Press(AbstractContextManager["Press"]):
    def __init__(self, path: Path, terms: Terms | None) -> None:
        self._path, self.terms = path, terms
        self._printer: subprocess.Popen[bytes] | None = None
        self._one_at_a_time = trio.CapacityLimiter(1)
        self.front: Front = self._order(Snapshot.front, (None,))

    def __exit__(self, *_: object) -> None:
        self._dismiss()

    async def make(self, method: Callable[[Snapshot, *Args], T], *args: *Args) -> T:
        made: T = await trio.to_thread.run_sync(
            self._order, method, args, limiter=self._one_at_a_time
        )
        return made

    async def follow(self) -> None:
        while True:
            await trio.sleep(_LOOK_SECONDS)
            try:
                newer = await self.make(Snapshot.front, self.front.tags)
                self.front = newer or self.front
            except TROUBLE:
                await trio.sleep(1)

    def _order(self, method: object, args: tuple[object, ...]) -> Any:
        fresh = self._printer is None
        printer = self._printer = self._printer or subprocess.Popen(
            backstage(self._path, "--pages"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert printer.stdin
        assert printer.stdout
        try:
            for message in [self.terms] * fresh + [(method, args)]:
                pickle.dump(message, printer.stdin)
            printer.stdin.flush()
            made = pickle.load(printer.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._dismiss()
            raise CannotContinue("the process that makes pages ended") from None
        if isinstance(made, Exception):
            raise made
        return made

    def _dismiss(self) -> None:
        if printer := self._printer:
            self._printer = None
            with suppress(OSError), printer:
                printer.kill()
