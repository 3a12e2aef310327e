"""Puts every audience's routes together, and adds what all responses share."""

from collections.abc import Callable
from functools import partial

import trio
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from referee.errors import BadInput, CannotContinue
from referee.site.access import Endpoint
from referee.site.routes import (
    announcements,
    entrant,
    games,
    public,
    signup,
    staff,
    staff_actions,
    staff_people,
    staff_roster,
    trials,
)
from referee.site.routes.errors import error_response
from referee.site.state import Site

_LINGER_SECONDS = 10
ENDPOINTS = [
    *public.routes,
    *announcements.routes,
    *entrant.routes,
    *signup.routes,
    *staff_people.routes,
    *staff_roster.routes,
    *staff_actions.routes,
    *staff.routes,
    *trials.routes,
    *games.routes,
]


def application(site: Site) -> ASGIApp:
    routes = [
        Route(one.path, partial(_respond, one, site), methods=[one.method]) for one in ENDPOINTS
    ]
    failures = HTTPException, BadInput, CannotContinue, OSError
    handlers = dict.fromkeys(failures, partial(error_response, site))
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False  # behind a proxy, it would name the wrong host
    return with_headers(app, site.pages.front.policy, site.pages.stale_seconds)


async def _respond(endpoint: Endpoint, site: Site, request: Request) -> Response:
    """What the staff change is on the pages before they are told that it is done."""
    response = await endpoint.respond(site, request)
    if endpoint.rule.role == "staff" and endpoint.method != "GET":
        await site.pages.refresh()
    return response


def with_headers(app: ASGIApp, policy: str, stale_seconds: Callable[[], int]) -> ASGIApp:
    """It also lets a refused upload finish arriving."""
    always = {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope["type"] == "http" and _may_have_body(scope)
        discarded = trio.Event()

        async def listen() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def discard() -> None:
            while unread:
                await listen()
            discarded.set()

        async def reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in always.items():
                    headers.setdefault(name, value)
                # Even when it is 0, since a browser keeps any header that a 304 leaves out.
                headers["Referee-Stale-Seconds"] = str(stale_seconds())
                if unread:  # Hypercorn cannot close a connection while its queue is full.
                    tasks.start_soon(discard)
            elif message["type"] == "http.response.body" and unread:
                # A client that is cut off as it sends may never read why it was refused.
                await send({**message, "more_body": True})
                with trio.move_on_after(_LINGER_SECONDS):
                    await discarded.wait()
                message = {"type": "http.response.body"}
            await send(message)

        async with trio.open_nursery() as tasks:
            await app(scope, listen, reply)
            tasks.cancel_scope.cancel()

    return serve


def _may_have_body(scope: Scope) -> bool:
    framed = any(name in (b"content-length", b"transfer-encoding") for name, _ in scope["headers"])
    return framed or scope["method"] not in ("GET", "HEAD")
