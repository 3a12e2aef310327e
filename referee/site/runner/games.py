"""Gives each game that comes through the door a worker, and clears up after it.

The web process decides how many games there may be. A worker is forked for one game and ends with
it, so it never plays for the league or for another person.
"""

import os
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

from referee.errors import CannotContinue
from referee.league.pool import Pool, WorkerDied
from referee.site.games.hosting import host_game
from referee.site.runner.chores import Chore, Chores
from referee.store.private import PrivateFolder

_CLEARING = "old games"
_NAME_BYTES = 255


class GameWorkers:
    def __init__(self, path: Path, door: int, pool: Pool, chores: Chores) -> None:
        """The pool must be for games alone."""
        self.trouble = ""  # of the latest that ended
        self._private, self._pool, self._chores = PrivateFolder(path), pool, chores
        self._door = socket.socket(fileno=door)
        self._door.setblocking(False)
        self._door.set_inheritable(False)
        self._folders: dict[int, str] = {}  # by ticket
        self._to_clear = True  # since the last runner may have been killed

    def step(self) -> None:
        for done in self._pool.finished(0):
            del self._folders[done.ticket]
            self._to_clear = True
            # A worker kills itself when its person leaves.
            failed = done.error and not isinstance(done.error, WorkerDied)
            self.trouble = f"a game could not be played: {done.error}" if failed else ""
        self._pool.retire_idle(bool)
        self._begin_one()
        if self._to_clear and self._chores.is_due(_CLEARING):
            with suppress(CannotContinue, OSError):  # a missing folder is reported elsewhere
                self._clear()

    def _begin_one(self) -> None:
        """No more than that, so that a crowd does not keep the loop from the league."""
        try:
            name, ends, _, _ = socket.recv_fds(self._door, _NAME_BYTES, 1)
        except BlockingIOError:
            return
        for end in ends:
            work = partial(host_game, self._private, name.decode())
            try:
                # No worker is idle, so this forks one, which inherits the socket.
                self._folders[self._pool.start(work, end, tries=1)] = name.decode()
            except CannotContinue as error:
                self.trouble = f"a game could not be played: {error}"
            finally:
                os.close(end)

    def _clear(self) -> None:
        games = self._private.games
        if spent := games.names() - {*self._folders.values()}:
            self._chores.start(Chore(_CLEARING, partial(games.remove, spent), None))
        self._to_clear = False
