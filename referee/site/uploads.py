"""Takes an upload, or refuses it before its body is read."""

import re
import time
from collections import defaultdict
from math import ceil

import trio
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from referee.display.text import count
from referee.site.terms import Terms
from referee.store.inbox import Inbox

_MB = 1024 * 1024
_WRAPPING = 16 * 1024  # a form's own bytes, around its file
_KEPT_UPLOADS = 10  # of the largest size: what one entrant may keep on the disk
_FREE_MB = 256
_AT_ONCE = 3  # from one entrant
_SECONDS = 300


class Uploads:
    def __init__(self, inbox: Inbox, terms: Terms) -> None:
        self._inbox, self._terms, self._most = inbox, terms, terms.megabytes * _MB
        self._turns = defaultdict[str, trio.Semaphore](lambda: trio.Semaphore(_AT_ONCE))
        self.adding = trio.Lock()  # whoever holds it knows that no upload is being added

    async def take(self, request: Request, name: str) -> int:
        """Returns its id once it is on the disk."""
        size = int(request.headers.get("content-length", 0))
        await trio.to_thread.run_sync(self._admit, name, max(0, size - _WRAPPING))
        async with self._turns[name]:
            form = await self._form(request)
            try:
                if not isinstance(file := form.get("file"), UploadFile):
                    raise HTTPException(400, "Send the bot as a multipart field named file.")
                label = re.split(r"[/\\]", file.filename or "")[-1].strip()[-100:]
                async with self.adding:  # so that uploads sent together are counted one by one
                    await trio.to_thread.run_sync(self._admit, name, file.size or 0)
                    label = label.encode(errors="replace").decode()
                    return await trio.to_thread.run_sync(self._inbox.add, name, label, file.file)
            finally:
                with trio.CancelScope(shield=True):
                    await form.close()

    def _admit(self, name: str, size: int) -> None:
        terms, now = self._terms.in_force(self._inbox, name), time.time()
        if terms.out:
            raise HTTPException(403, f"This entry is {terms.out[0]}, so it can hand in nothing.")
        if terms.closed:
            raise HTTPException(403, "The deadline has passed, so uploads are closed.")
        if size > self._most:
            raise self._too_large()
        lately = [one.at for one in self._inbox.submissions(name) if one.at > now - 3600]
        if len(lately) >= terms.an_hour:
            wait = ceil(lately[-terms.an_hour] + 3600 - now)
            said = f"The limit is {count(terms.an_hour, 'upload')} an hour."
            again = f"Try again in {count(ceil(wait / 60), 'minute')}."
            raise HTTPException(429, f"{said} {again}", {"Retry-After": str(wait)})
        if not self._inbox.make_room(name, _KEPT_UPLOADS * self._most - size):
            raise HTTPException(429, "Your uploads fill your room. Wait until they are checked.")
        if not self._inbox.free_disk(size + _FREE_MB * _MB):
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
        return HTTPException(413, f"The limit for an upload is {self._terms.megabytes:,} MB.")
