"""What the server and the page process say to each other: msgpack, with its length in front.

The server sends its `Terms` and then one `PageRequest` at a time, each of which gets a `PageReply`
or a `PageFailure`. The process also sends a `PageStatus` of its own accord.
"""

from functools import cache
from typing import Any, Generic, TypeVar, get_type_hints

from msgspec import Raw, Struct, msgpack

from referee.site.pages.snapshot import Front, Snapshot

R = TypeVar("R")
HEADER_BYTES = 4


class PageRequest(Struct, Generic[R], tag=True):
    """To add a kind of page, subclass this in any module of this package, and give an instance to
    `site.pages.make`. Its fields and its answer may be of any type that msgspec can decode."""

    def answer(self, snapshot: Snapshot) -> R:
        """Runs in the page process. The reply is decoded by this method's return annotation.

        The snapshot may be frozen, so a page for the staff uses `snapshot.live`.
        """
        raise NotImplementedError


class Refresh(PageRequest[None]):
    """Is answered once the pages show the freeze and the statuses that are stored now."""

    def answer(self, snapshot: Snapshot) -> None:
        return None


class PageReply(Struct, tag=True):
    value: Raw


class PageFailure(Struct, tag=True):
    reason: str  # for the organiser, since it may name files


class PageStatus(Struct, tag=True):
    """Sent after each try at a snapshot, and every few seconds to show that tries go on."""

    front: Front | None  # if there is a new one
    problem: str  # why the latest snapshot is out of date, if it is


def framed(message: object) -> bytes:
    body = msgpack.encode(message)
    return len(body).to_bytes(HEADER_BYTES) + body


@cache
def reply_type(kind: type[PageRequest[Any]]) -> Any:
    return get_type_hints(kind.answer)["return"]
