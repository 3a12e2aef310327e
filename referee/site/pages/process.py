"""The process that makes the site's pages, from a new snapshot whenever the results change.

In the server itself this work would hold Python's lock, and every reader would wait for it.
"""

import gc
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import reduce
from importlib import import_module
from operator import or_
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, BinaryIO

from msgspec import Raw, msgpack

from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.results.past_play import PastPlay
from referee.site.pages.messages import (
    HEADER_BYTES,
    PageFailure,
    PageReply,
    PageRequest,
    PageStatus,
    Refresh,
    framed,
)
from referee.site.pages.snapshot import Front, Snapshot
from referee.site.pages.taking_part import taking_part
from referee.site.terms import Terms
from referee.store.connection import side_files
from referee.store.files import has_writer
from referee.store.inbox import Inbox

_LOOK_SECONDS = 0.1
_RETRY_SECONDS = 1
_STATUS_SECONDS = 2
_REST = 4  # times as long as a snapshot took, which leaves most of a core to the bots
_LONG_REST_SECONDS = 4  # past which it rests only as long as it worked, so that ranks come soon


def make_pages(path: Path, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answers requests until there are no more."""
    with suppress(EOFError, BrokenPipeError):
        kinds = _request_types()
        pages = _Pages(path, _receive(requests, Terms | None), replies)
        threading.Thread(target=pages.follow_results, daemon=True).start()
        while True:
            pages.answer(_receive(requests, kinds))


class _Pages:
    def __init__(self, path: Path, terms: Terms | None, replies: BinaryIO) -> None:
        self._path, self._terms, self._replies = path, terms, replies
        self._sending = threading.Lock()
        self._snapshot: Snapshot | None = None  # while a new one is being made, this is the last
        self._problem = ""
        self._renewing = threading.Lock()  # held until the front is sent, so none overtakes
        self._inbox: Inbox | None = None
        self._past = PastPlay()

    def answer(self, request: PageRequest[Any]) -> None:
        if isinstance(request, Refresh):
            self._follow_staff()
        reply: PageReply | PageFailure = PageFailure(self._problem)
        if snapshot := self._snapshot:
            try:
                reply = PageReply(Raw(msgpack.encode(request.answer(snapshot))))
            except Exception as error:
                reply = PageFailure(_describe(error))
        self._send(reply)

    def follow_results(self) -> None:
        """The site's only poll, since a command that writes the results tells nobody."""
        seen, next_try, next_status = None, 0.0, 0.0
        inbox_seen = None
        with suppress(BrokenPipeError):
            while True:
                if (
                    self._inbox
                    and (changed := _stamp(self._inbox.folder / "inbox.db")) != inbox_seen
                ):
                    inbox_seen = changed
                    self._follow_staff()
                if (shown := self._snapshot) and shown.taking_part and shown.taking_part.overdue:
                    self._follow_staff()
                began = time.monotonic()
                writing = has_writer(self._path)
                stamp = writing, _stamp(self._path)
                if began >= next_try and (stamp != seen or self._problem):
                    with self._renewing:
                        seen, front = stamp, self._renew(writing)
                        self._send(PageStatus(front, self._problem))
                    next_status = began + _STATUS_SECONDS
                    now = time.monotonic()
                    rest = max(now - began, min(_REST * (now - began), _LONG_REST_SECONDS))
                    next_try = now + max(rest, 0 if front else _RETRY_SECONDS)
                if began >= next_status:
                    self._send(PageStatus(None, self._problem))
                    next_status = began + _STATUS_SECONDS
                time.sleep(_LOOK_SECONDS)

    def _follow_staff(self) -> None:
        """A freeze, or an entry taken out, does not wait for the rest between snapshots."""
        if self._obeys_staff():
            return
        with self._renewing:
            if not self._obeys_staff():
                if not (front := self._renew(has_writer(self._path))):
                    self._snapshot = None  # it could show hands that are now to be hidden
                self._send(PageStatus(front, self._problem))

    def _obeys_staff(self) -> bool:
        if not (snapshot := self._snapshot):
            return True
        try:
            inbox = snapshot.inbox
            choices = {*inbox.statuses()}, taking_part(inbox, self._terms)
            return (inbox.frozen(), choices) == (snapshot.freeze, snapshot.staff_choices)
        except CannotContinue:  # then nobody can change them either
            return True

    def _renew(self, in_play: bool) -> Front | None:
        try:
            shown = live = Snapshot(self._path, self._terms, in_play, past=self._past)
            if freeze := live.inbox.frozen():
                last = self._snapshot
                if last and (last.freeze, last.staff_choices) == (freeze, live.staff_choices):
                    shown = last
                else:
                    shown = Snapshot(self._path, self._terms, True, freeze, self._past)
                shown.live = live
            self._snapshot, self._inbox, self._problem = shown, live.inbox, ""
        except Exception as error:  # even after a bug of ours, the next try may work
            self._problem = _describe(error, self._problem)
            return None
        gc.collect()  # the last snapshot, which its own caches refer to
        return self._snapshot.front

    def _send(self, message: PageReply | PageFailure | PageStatus) -> None:
        with self._sending:
            self._replies.write(framed(message))
            self._replies.flush()


def _describe(error: Exception, known: str = "") -> str:
    """Also prints the traceback of a bug, unless it is the one already known."""
    if isinstance(error, BadInput | CannotContinue | OSError):
        return plain(error)
    if (reason := plain(f"a bug in referee: {error!r}")) != known:
        traceback.print_exception(error, file=sys.stderr)
    return reason


def _request_types() -> Any:
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return reduce(or_, PageRequest.__subclasses__())


def _receive(stream: BinaryIO, kind: Any) -> Any:
    size = int.from_bytes(stream.read(HEADER_BYTES))
    if not size or len(body := stream.read(size)) < size:
        raise EOFError
    return msgpack.decode(body, type=kind)


def _stamp(path: Path) -> list[tuple[int, int, int]]:
    stamp = []
    for file in (path, side_files(path)[0]):
        with suppress(OSError):
            if (status := file.stat()).st_size:  # any reader makes an empty log
                stamp.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamp
