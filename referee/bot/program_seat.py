"""Any bot as a process, for a caller that is not async. Import this only on demand.

The host runs in a thread of its own, since a notebook's thread already has an event loop, and the
bot's output must be read while the caller is busy with other things.
"""

import os
import sys
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from referee.bots.build import prepared
from referee.bots.manifest import Bot
from referee.bots.references import find_bot, find_bots
from referee.bots.samples import program_of
from referee.bots.trust import is_own, trusted_list
from referee.bots.trust import trust as add_to_trusted
from referee.errors import BadInput, CannotContinue
from referee.game.faults import Fault
from referee.game.view import Bye, Hello, Turn
from referee.host.event_loop import run_async
from referee.host.idle import most_kept
from referee.host.limits import DAY_MS, Limits
from referee.host.player import Player, hosting
from referee.host.sandbox import Sandbox
from referee.host.slips import is_compilers_error

_PATIENCE_MS = 60_000  # beyond its time for a move. It only keeps a stuck bot from hanging us
_Request = Callable[[Player], Awaitable[Any]]


class ProgramSeat:
    """It holds no process until `start`, and none after `close`, a fault or an interruption."""

    def __init__(self, reference: str, trust: bool) -> None:
        self.reference = reference
        try:
            self._bot = find_bot(reference)
            self._matched = bool(find_bots([reference], Path()).matched)
            if trust and not self._matched and add_to_trusted([self._bot]):
                print(f"Added {self._bot.path} to {trusted_list()}.", file=sys.stderr)
            self._sandbox = None if is_own(self._bot, self._matched) else self._working_sandbox()
        except BadInput as error:
            raise ValueError(str(error)) from None
        self._host: _Host | None = None
        self._playing = False

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a process of its own, which would know nothing of a series in play."""
        if self._playing:
            raise TypeError(
                f"{self.reference} is a running program, so it cannot be copied or pickled in the "
                "middle of an episode; do that before reset(), after the episode or after close()"
            )
        return {name: value for name, value in vars(self).items() if name != "_stop"} | {
            "_host": None
        }

    def start(self, hello: Hello) -> None:
        async def greet(player: Player) -> Fault | None:
            if player.running:  # its last series was abandoned
                await player.aclose()
            return await player.start(hello)

        if self._host is None or self._host.owner != os.getpid():
            move_ms = int(min(DAY_MS, hello["limits"]["move_ms"] + _PATIENCE_MS))
            self._host = _Host(self._bot, Limits(move_ms=move_ms, bank_ms=0), self._sandbox)
            self._stop = weakref.finalize(self, self._host.stop)  # which also runs at exit
        self._ask(greet)
        self._playing = True

    def choose(self, turn: Turn) -> str:
        move: str = self._ask(lambda player: player.choose(turn))
        return move

    def leave(self, bye: Bye) -> None:
        self._ask(lambda player: player.leave(bye))
        self._playing = False

    def close(self) -> None:
        self._playing = False
        if self._host:
            self._host = None
            self._stop()

    def _working_sandbox(self) -> Sandbox:
        try:
            (sandbox := Sandbox()).require()
        except BadInput as error:
            raise BadInput(
                f"{self.reference} is not on your trusted list, so it must be sandboxed, but "
                f"{error}\n{self._how_to_trust()}"
            ) from None
        return sandbox

    def _how_to_trust(self) -> str:
        how = "name it by its path and pass" if self._matched else "pass"
        return (
            f"If it is your own, {how} trust=True. It then runs outside the sandbox, "
            "where it can read and change your files."
        )

    def _with_advice(self, *lines: str) -> str:
        may_help = self._sandbox and not is_compilers_error("\n".join(lines))
        advice = f"It was sandboxed. {self._how_to_trust()}" if may_help else ""
        return "\n".join(filter(None, [*lines, advice]))

    def _ask(self, request: _Request) -> Any:
        if self._host is None or self._host.owner != os.getpid():
            raise RuntimeError(f"{self.reference} is not running here: call reset()")
        try:
            answer = self._host.run(request)
        except BaseException as error:
            self.close()
            if isinstance(error, BadInput):
                raise ValueError(self._with_advice(str(error))) from None
            if isinstance(error, CannotContinue):
                raise RuntimeError(str(error)) from None
            raise
        if not isinstance(answer, Fault):
            return answer
        self.close()
        said = f"{self.reference} had a fault ({answer.kind}): {answer.detail}"
        lines = said, answer.cause, answer.stderr.rstrip()
        if answer.kind == "illegal":
            raise ValueError("\n".join(filter(None, lines)))
        raise RuntimeError(self._with_advice(*lines))


class _Host:
    """The thread that builds and hosts one bot."""

    def __init__(self, bot: Bot, limits: Limits, sandbox: Sandbox | None) -> None:
        self.owner = os.getpid()  # a fork has no such thread
        self._ready: Future[tuple[Player, trio.lowlevel.TrioToken, trio.Nursery]] = Future()
        self._sandbox, self._stopping = sandbox, False
        self._thread = threading.Thread(target=self._serve, args=(bot, limits), daemon=True)
        self._thread.start()

    def run(self, request: _Request) -> Any:
        player, token, nursery = self._ready.result()
        answer: Future[Any] = Future()

        async def carry_out() -> None:
            try:
                answer.set_result(await request(player))
            except Exception as error:
                answer.set_exception(error)

        token.run_sync_soon(nursery.start_soon, carry_out)
        return answer.result()

    def stop(self) -> None:
        self._stopping = True
        # A build cannot be cancelled. The thread ends by itself when the build does.
        if self.owner != os.getpid() or not self._ready.done():
            return
        if not self._ready.exception():
            _, token, nursery = self._ready.result()
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(nursery.cancel_scope.cancel)
        if threading.current_thread() is not self._thread:  # garbage is collected in any thread
            self._thread.join()

    def _serve(self, bot: Bot, limits: Limits) -> None:
        try:
            with prepared(bot, limits, self._sandbox) as ready:
                run_async(self._host, ready, limits)
        except Exception as error:
            if self._ready.done():
                raise
            self._ready.set_exception(error)
        finally:
            if sys.platform != "win32":
                from referee.host import watchdog

                watchdog.end_if_idle()

    async def _host(self, bot: Bot, limits: Limits) -> None:
        async with hosting(limits, self._sandbox) as sit, trio.open_nursery() as nursery:
            player = sit(program_of(bot), bot.wire)
            player.may_be_kept = most_kept() > 0
            self._ready.set_result((player, trio.lowlevel.current_trio_token(), nursery))
            if not self._stopping:
                await trio.sleep_forever()
