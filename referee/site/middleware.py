"""Adds the site's headers to every response, and lets a refused upload finish arriving."""

from collections.abc import Callable

import trio
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LINGER_SECONDS = 10


def with_headers(
    app: ASGIApp, policy: str, unwanted_cookie: str, stale_seconds: Callable[[], int]
) -> ASGIApp:
    """A browser that sends `unwanted_cookie` is told to delete it."""
    always = {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope.get("method") not in (None, "GET", "HEAD")

        async def listen() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in always.items():
                    headers.setdefault(name, value)
                if unwanted_cookie in HTTPConnection(scope).cookies:
                    headers.append("Set-Cookie", f"{unwanted_cookie}=; Max-Age=0; Path=/")
                # Even when it is 0, since a browser keeps any header that a 304 leaves out.
                headers["Referee-Stale-Seconds"] = str(stale_seconds())
            elif message["type"] == "http.response.body" and unread:
                # A client that is cut off as it sends may never read why it was refused.
                await send({**message, "more_body": True})
                with trio.move_on_after(_LINGER_SECONDS):
                    while unread:
                        await listen()
                message = {"type": "http.response.body"}
            await send(message)

        await app(scope, listen, reply)

    return serve
