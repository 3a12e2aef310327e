"""`referee play --browser`: the site's page and routes for games, for one person at this machine.

The bots are played on the main thread, so that Ctrl-C stops a build or a game as it stops any
other command. The server has a thread of its own.
"""

import queue
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

import trio

from referee.display.pages.game import play_game
from referee.display.pages.table import Opponent, table_page, table_policy
from referee.display.text import listed, plain, plain_lines
from referee.errors import BadInput, CannotContinue
from referee.extras import from_extra
from referee.game.match import Finished
from referee.host.event_loop import run_async
from referee.league.context import Context
from referee.schedule.tournament_file import Draft
from referee.site.games.live import LiveGame, NotBegun, SocketLine
from referee.tools.play import adviser, built, decided

with from_extra("serve", "play --browser needs Starlette and Hypercorn"):
    from starlette.applications import Starlette
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
    from starlette.routing import Route

    from referee.site.connections import Connections
    from referee.site.routes.application import with_headers
    from referee.site.routes.bodies import json_of

_HOST = "127.0.0.1"
_MOST_CONNECTIONS = 64
_WAKE_SECONDS = 0.5  # since on Windows a wait with no end is deaf to Ctrl-C


def serve_games(context: Context, first: Draft, gather: Callable[[], Draft], logs: bool) -> None:
    """Until Ctrl-C. Each game has the bots that `gather` then finds.

    The page is sent what they print, but a sample's only with `logs`, which also shows it at once.
    """
    decided(context, first)  # what it refuses is better said before a page has opened
    listener = socket.create_server((_HOST, 0))
    server = _Server(first, listener.getsockname()[1], logs)
    threading.Thread(target=run_async, args=(server.run, listener), daemon=True).start()
    print(f"Play at {server.address}\nCtrl-C stops.", flush=True)
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        while True:
            with suppress(queue.Empty), server.wanted.get(timeout=_WAKE_SECONDS) as end:
                line = SocketLine(end)
                try:
                    _play(context, first, gather(), logs, line)
                except (BadInput, CannotContinue, OSError) as error:
                    said = plain_lines("\n".join([str(error), *getattr(error, "__notes__", [])]))
                    print(said, file=sys.stderr)
                    line.tell(NotBegun(said))


def _play(context: Context, first: Draft, draft: Draft, logs: bool, line: SocketLine) -> None:
    if draft.settings.rules != first.settings.rules:
        raise BadInput("The rules or the number of bots have changed. Run the command again.")
    context, draft = decided(context, draft)
    seated = enumerate(draft.entries.bots, 1)
    own = frozenset(seat for seat, bot in seated if logs or bot.kind != "sample")
    with built(context, draft, own) as job:
        advise = adviser(context, job)

        def finished(hand: Finished) -> None:
            for found in hand.faults:
                if found.fault.kind != "out":
                    name = job.bots[found.seat - 1].name
                    context.watcher.notice(f"{name} had a fault: {found.fault.in_brief}")
            advise(hand)

        play_game(job, line, finished=finished)


class _Server:
    """It has one game at a time."""

    _tasks: trio.Nursery

    def __init__(self, draft: Draft, port: int, logs: bool) -> None:
        self.wanted = queue.SimpleQueue[socket.socket]()  # the far end of each new game
        self._draft, self._token = draft, secrets.token_urlsafe(24)
        self._logs = logs
        self._hosts = {f"{_HOST}:{port}", f"localhost:{port}"}
        self._game: LiveGame | None = None
        self.address = f"http://{_HOST}:{port}/play?key={self._token}"

    async def run(self, listener: socket.socket) -> None:
        routes = [
            Route("/play", self._page),
            Route("/api/games", self._begin, methods=["POST"]),
            Route("/api/games/{id}", self._so_far),
            Route("/api/games/{id}", self._move, methods=["POST"]),
        ]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _refusal})
        served = with_headers(app, table_policy(), stale_seconds=lambda: 0)
        async with trio.open_nursery() as self._tasks:
            await Connections(served, _MOST_CONNECTIONS).serve(listener)

    async def _page(self, request: Request) -> Response:
        self._admit(request)
        settings, game = self._draft.settings, self._game
        names = listed(plain(bot.name) for bot in self._draft.entries.bots)
        page = table_page(
            settings.rules,
            settings.limits,
            event=f"You against {names}",
            opponents=[Opponent("", names)],
            current=game.state.whole()["id"] if game and not game.refusal else None,
            key=self._token,
            local=True,
            logs=self._logs,
        )
        return HTMLResponse(page)

    async def _begin(self, request: Request) -> Response:
        """The body chooses nothing, since only the command line may say what is run."""
        self._admit(request)
        if self._game:
            self._game.end("left")
        self._game = game = LiveGame(secrets.token_hex(8), idle_minutes=inf)
        ours, theirs = socket.socketpair()
        self._tasks.start_soon(game.follow, trio.SocketStream(trio.socket.from_stdlib_socket(ours)))
        self.wanted.put(theirs)
        await game.settled()
        if game.refusal:
            raise HTTPException(400, game.refusal)
        return JSONResponse(game.state.whole(), 201)

    async def _so_far(self, request: Request) -> Response:
        game = self._find(request)
        await game.settled()
        return JSONResponse(game.state.whole())

    async def _move(self, request: Request) -> Response:
        game = self._find(request)
        try:
            step = await game.answer(await json_of(request, dict[str, Any]))
        except BadInput as error:
            raise HTTPException(400, str(error)) from None
        return JSONResponse(step)

    def _find(self, request: Request) -> LiveGame:
        self._admit(request)
        if not self._game or self._game.state.whole()["id"] != request.path_params["id"]:
            raise HTTPException(404, "That game is gone, since another has been started.")
        return self._game

    def _admit(self, request: Request) -> None:
        """Any page that the browser has open can send to this port, and so can any user here."""
        host, key = request.headers.get("host"), request.query_params.get("key", "")
        ours = f"http://{host}"
        if host not in self._hosts or request.headers.get("origin", ours) != ours:
            raise HTTPException(403, "This game answers only its own page.")
        if not secrets.compare_digest(key.encode(), self._token.encode()):
            raise HTTPException(403, "Open the whole address that `referee play` printed.")


async def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": error.detail}, error.status_code)
    return PlainTextResponse(error.detail, error.status_code)
