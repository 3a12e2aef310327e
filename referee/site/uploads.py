"""Takes an upload, or refuses it before its body is read."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from math import ceil
from typing import BinaryIO, NamedTuple

import trio
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from referee.display.text import count
from referee.errors import CannotContinue
from referee.site import disk
from referee.site.connections import connection_of
from referee.site.disk import MB
from referee.site.health import Health, tell_organiser
from referee.site.languages import SiteLanguages
from referee.site.pages.taking_part import has_passed
from referee.site.times import with_zone
from referee.store.moments import Moment
from referee.store.private import PrivateFolder, Upload

DELETED = "That file has been deleted to make room."
_WRAPPING = 16 * 1024  # a form's own bytes, around its file
_KEPT_UPLOADS = 10  # of the largest size: what one entrant may keep on the disk
_AT_ONCE = 3  # from one entrant
_SECONDS = 300
_NOT_KEPT = (
    "The site could not store your upload, because of trouble on the organiser's side. The staff "
    "have been told that you tried, and when. Keep your file, and hand it in again soon."
)


class UploadLimits(NamedTuple):
    megabytes: int
    an_hour: int


class Allowance(NamedTuple):
    """What one entry may hand in, and until when."""

    megabytes: int
    an_hour: int
    until: datetime | None
    extended: bool  # `until` is this entry's own
    out: str  # its status, if it has been taken out

    @property
    def closed(self) -> bool:
        return bool(self.out) or has_passed(self.until)


class _Arrival(NamedTuple):
    name: str
    link: str  # which its sender came by
    label: str
    contents: BinaryIO
    size: int
    at: float  # of its last byte


class Reception:
    def __init__(
        self,
        private: PrivateFolder,
        limits: UploadLimits,
        present: Callable[[], Moment],
        languages: Callable[[], SiteLanguages],
        health: Health,
    ) -> None:
        self._languages, self._health, self._private = languages, health, private
        self._turned_away: dict[str, float] = {}  # when each entry's upload first could not be kept
        self._stored, self._limits, self._present = private.uploads, limits, present
        self.megabytes = limits.megabytes
        self._most = limits.megabytes * MB
        self._turns = defaultdict[str, trio.Semaphore](lambda: trio.Semaphore(_AT_ONCE))
        self.adding = trio.Lock()  # whoever holds it knows that no upload is being added

    def allowance(self, moment: Moment, name: str) -> Allowance:
        until, out = moment.deadline_of(name), moment.out.get(name)
        extended = until != moment.state.deadline
        return Allowance(*self._limits, until, extended, out.status if out else "")

    async def take(self, request: Request, name: str, link: str) -> int:
        """Returns its id once it is on the disk."""
        size = int(request.headers.get("content-length", 0))
        connection = connection_of(request)
        with self._noting_trouble(name, connection.arrived):
            least = max(0, size - _WRAPPING)
            await trio.to_thread.run_sync(self._admit, name, least, connection.arrived)
            async with self.receiving(request, name) as form:
                file, at = file_of(form), connection.arrived
                arrival = _Arrival(name, link, label_of(file), file.file, file.size or 0, at)
                return await self._add(arrival, _after(form))

    async def restore(self, request: Request, upload: Upload, link: str) -> int:
        """Hands the same file in again, and returns the new upload's id."""
        name, at = upload.name, connection_of(request).arrived
        if upload.state != "accepted":
            why = "was rejected" if upload.state == "rejected" else "is still being checked"
            raise HTTPException(400, f"That upload {why}. Only an accepted one can be restored.")
        try:
            # It is opened first, since making room for the copy may delete it.
            file = await trio.Path(self._stored.path_of(upload)).open("rb")
        except FileNotFoundError:
            raise HTTPException(410, DELETED) from None
        async with file:
            arrival = _Arrival(name, link, upload.label, file.wrapped, upload.size, at)
            with self._noting_trouble(name, at):
                return await self._add(arrival, None)

    @contextmanager
    def _noting_trouble(self, name: str, at: float) -> Iterator[None]:
        """The staff see who was turned away and has handed in nothing since, to make it good."""
        try:
            yield
        except (CannotContinue, OSError) as error:
            tell_organiser(f"an upload by {name} could not be stored: {error}")
            self._turned_away.setdefault(name, at)
            self._report_turned_away()
            raise HTTPException(503, _NOT_KEPT, {"Retry-After": "60"}) from None
        if self._turned_away.pop(name, None):
            self._report_turned_away()

    def _report_turned_away(self) -> None:
        tried = ", ".join(
            f"{name} at {with_zone(datetime.fromtimestamp(int(at), UTC))}"
            for name, at in self._turned_away.items()
        )
        said = f"an upload could not be stored, so these may need an extension: {tried}"
        self._health.report("unstored uploads", tried and said)

    async def _add(self, arrival: _Arrival, after: int | None) -> int:
        def add() -> int:
            name, link, label, contents, size, at = arrival
            if holder := self._private.links.holder_of_link(link):
                name = holder.name  # the entry may have been renamed while its file was on the way
            if after is not None and any(one.id > after for one in self._stored.of(name)):
                raise HTTPException(409, "A newer upload was handed in for this entry meanwhile.")
            self._admit(name, size, at)
            self._languages().require(label, contents)
            sender = holder.person if holder else ""
            return self._stored.add(name, label, contents, by_link=True, at=at, sender=sender)

        async with self.adding:  # so that uploads sent together are counted one by one
            return await trio.to_thread.run_sync(add)

    @asynccontextmanager
    async def receiving(self, request: Request, name: str) -> AsyncIterator[FormData]:
        """The form, within the limits of size and time that hold for any file that is sent."""
        async with self._turn(request, name):
            form = await self._form(request)
            try:
                if (
                    isinstance(file := form.get("file"), UploadFile)
                    and (file.size or 0) > self._most
                ):
                    raise self._too_large()
                yield form
            finally:
                with trio.CancelScope(shield=True):
                    await form.close()

    @asynccontextmanager
    async def _turn(self, request: Request, name: str) -> AsyncIterator[None]:
        """Only a connection whose turn it is keeps its place, so no entrant can fill the site."""
        connection, turns = connection_of(request), self._turns[name]
        try:
            turns.acquire_nowait()
        except trio.WouldBlock:
            with connection.waiting():
                await turns.acquire()
        try:
            with connection.needed():
                yield
        finally:
            turns.release()

    def _admit(self, name: str, size: int, at: float) -> None:
        """It goes by `at`, when the last byte so far arrived, since it may have waited long."""
        allowed = self.allowance(self._present(), name)
        if allowed.out:
            raise HTTPException(403, f"This entry is {allowed.out}, so you cannot hand in a bot.")
        if allowed.until and at > allowed.until.timestamp():
            raise HTTPException(403, "The deadline has passed, so uploads are closed.")
        if size > self._most:
            raise self._too_large()
        lately = sorted(one.at for one in self._stored.of(name) if one.at > at - 3600)
        if len(lately) >= allowed.an_hour:
            wait = ceil(lately[-allowed.an_hour] + 3600 - at)
            said = f"The limit is {count(allowed.an_hour, 'upload')} an hour."
            again = f"Try again in {count(ceil(wait / 60), 'minute')}."
            raise HTTPException(429, f"{said} {again}", {"Retry-After": str(wait)})
        if not self._stored.make_room(name, _KEPT_UPLOADS * self._most - size):
            raise HTTPException(
                429, "Your uploads have filled your space. Wait until they are checked."
            )
        self._stored.free_disk(size + disk.KEPT_FREE)
        if disk.free_bytes(self._private.folder) < size + disk.UPLOADS_LEAVE:
            raise CannotContinue("the disk is too full")

    async def _form(self, request: Request) -> FormData:
        forms = []

        async def parse(scope: Scope, receive: Receive, _: Send) -> None:
            try:
                forms.append(await Request(scope, receive).form(max_files=1, max_fields=10))
            except HTTPException as error:  # or the limit would answer for itself, not in JSON
                raise self._too_large() if error.status_code == 413 else error from None
            except (ValueError, LookupError, ClientDisconnect):
                raise HTTPException(400, "The upload was cut off or garbled.") from None

        async def no_reply(_: Message) -> None:
            pass

        limited = RequestBodyLimitMiddleware(parse, self._most + _WRAPPING)
        with trio.move_on_after(_SECONDS):
            await limited(request.scope, request.receive, no_reply)
        if not forms:
            raise HTTPException(408, f"An upload may take {_SECONDS} seconds.")
        return forms[0]

    def _too_large(self) -> HTTPException:
        advice = "Leave out what a build makes, such as target/, and .git/."
        return HTTPException(413, f"The limit for an upload is {self.megabytes:,} MB. {advice}")


def file_of(form: FormData) -> UploadFile:
    if not isinstance(file := form.get("file"), UploadFile):
        raise HTTPException(400, "Send the bot as a multipart field named file.")
    return file


def label_of(file: UploadFile) -> str:
    label = re.split(r"[/\\]", file.filename or "")[-1].strip()[-100:]
    return label.encode(errors="replace").decode()


def _after(form: FormData) -> int | None:
    """The id of the newest upload that the sender knows of, if they say."""
    if not (after := form.get("after")):
        return None
    if not (isinstance(after, str) and re.fullmatch("[0-9]{1,18}", after)):
        raise HTTPException(400, "The field named after must be an upload's id, or 0 for none.")
    return int(after)
