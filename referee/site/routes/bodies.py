"""Reads the body of a request that is not an upload, within limits of size and time."""

from typing import TypeVar

import msgspec
import trio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")
_JSON_BYTES = 64 * 1024
_SECONDS = 60


async def body_of(request: Request, most: int) -> bytes:
    body = bytearray()
    try:
        with trio.fail_after(_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > most:
                    raise HTTPException(400, f"That is past the limit of {most // 1024:,} KB.")
    except (ClientDisconnect, trio.TooSlowError):
        raise HTTPException(400, "The request was cut off.") from None
    return bytes(body)


async def json_of(request: Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await body_of(request, _JSON_BYTES), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(400, f"That is not the JSON that was expected: {error}") from None
