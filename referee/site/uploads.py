"""Takes an upload, or refuses it before its body is read."""

import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from math import ceil
from typing import BinaryIO, NamedTuple

import trio
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from referee.display.text import count
from referee.site.languages import SiteLanguages
from referee.site.pages.taking_part import has_passed
from referee.store.moments import Moment
from referee.store.private import PrivateFolder, Upload

DELETED = "That file has been deleted to make room."
_MB = 1024 * 1024
_WRAPPING = 16 * 1024  # a form's own bytes, around its file
_KEPT_UPLOADS = 10  # of the largest size: what one entrant may keep on the disk
_FREE_MB = 256
_AT_ONCE = 3  # from one entrant
_SECONDS = 300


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


class Reception:
    def __init__(
        self,
        private: PrivateFolder,
        limits: UploadLimits,
        present: Callable[[], Moment],
        languages: Callable[[], SiteLanguages],
    ) -> None:
        self._languages = languages
        self._stored, self._limits, self._present = private.uploads, limits, present
        self.megabytes = limits.megabytes
        self._most = limits.megabytes * _MB
        self._turns = defaultdict[str, trio.Semaphore](lambda: trio.Semaphore(_AT_ONCE))
        self.adding = trio.Lock()  # whoever holds it knows that no upload is being added

    def allowance(self, moment: Moment, name: str) -> Allowance:
        until, out = moment.deadline_of(name), moment.out.get(name)
        extended = until != moment.state.deadline
        return Allowance(*self._limits, until, extended, out.status if out else "")

    async def take(self, request: Request, name: str) -> int:
        """Returns its id once it is on the disk."""
        size = int(request.headers.get("content-length", 0))
        await trio.to_thread.run_sync(self._admit, name, max(0, size - _WRAPPING))
        async with self.receiving(request, name) as form:
            file = file_of(form)
            return await self._add(name, label_of(file), file.file, file.size or 0, _after(form))

    async def restore(self, upload: Upload) -> int:
        """Hands the same file in again, and returns the new upload's id."""
        if upload.state != "accepted":
            why = "was rejected" if upload.state == "rejected" else "is still being checked"
            raise HTTPException(400, f"That upload {why}. Only an accepted one can be restored.")
        try:
            # It is opened first, since making room for the copy may delete it.
            file = await trio.Path(self._stored.path_of(upload)).open("rb")
        except FileNotFoundError:
            raise HTTPException(410, DELETED) from None
        async with file:
            return await self._add(upload.name, upload.label, file.wrapped, upload.size, None)

    async def _add(
        self, name: str, label: str, contents: BinaryIO, size: int, after: int | None
    ) -> int:
        def add() -> int:
            if after is not None and any(one.id > after for one in self._stored.of(name)):
                raise HTTPException(409, "A newer upload was handed in for this entry meanwhile.")
            self._admit(name, size)
            self._languages().require(label, contents)
            return self._stored.add(name, label, contents, by_link=True)

        async with self.adding:  # so that uploads sent together are counted one by one
            return await trio.to_thread.run_sync(add)

    @asynccontextmanager
    async def receiving(self, request: Request, name: str) -> AsyncIterator[FormData]:
        """The form, within the limits of size and time that hold for any file that is sent."""
        async with self._turns[name]:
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

    def _admit(self, name: str, size: int) -> None:
        allowed, now = self.allowance(self._present(), name), time.time()
        if allowed.out:
            raise HTTPException(403, f"This entry is {allowed.out}, so you cannot hand in a bot.")
        if allowed.closed:
            raise HTTPException(403, "The deadline has passed, so uploads are closed.")
        if size > self._most:
            raise self._too_large()
        lately = [one.at for one in self._stored.of(name) if one.at > now - 3600]
        if len(lately) >= allowed.an_hour:
            wait = ceil(lately[-allowed.an_hour] + 3600 - now)
            said = f"The limit is {count(allowed.an_hour, 'upload')} an hour."
            again = f"Try again in {count(ceil(wait / 60), 'minute')}."
            raise HTTPException(429, f"{said} {again}", {"Retry-After": str(wait)})
        if not self._stored.make_room(name, _KEPT_UPLOADS * self._most - size):
            raise HTTPException(
                429, "Your uploads have filled your space. Wait until they are checked."
            )
        if not self._stored.free_disk(size + _FREE_MB * _MB):
            raise HTTPException(429, "The league's disk is nearly full. Tell the organiser.")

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
