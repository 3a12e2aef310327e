"""The routes for announcements, which the staff post and anyone may read."""

from datetime import UTC, datetime

import trio
from msgspec import UNSET, Struct, UnsetType
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.routes.bodies import json_of
from referee.site.state import Site
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action

routes = Endpoints()
LONGEST, MOST_SHOWN = 2000, 20


class _Change(Struct, forbid_unknown_fields=True):
    text: str | UnsetType = UNSET
    remove: int | UnsetType = UNSET


@routes.add("GET", "/api/announcements", access.ANYONE)
async def announcements(site: Site, request: Request, _: None) -> Response:
    return JSONResponse(await _as_json(site.private))


@routes.add("POST", "/api/staff/announcements", access.STAFF)
async def change(site: Site, request: Request, caller: Caller) -> Response:
    asked, private = await json_of(request, _Change), site.private

    def make() -> str:
        with private.transaction():
            if asked.text is not UNSET and asked.remove is UNSET:
                return _post(private, caller.name, asked.text)
            if asked.remove is not UNSET and asked.text is UNSET:
                return _remove(private, caller.name, asked.remove)
        raise HTTPException(400, "Send either text or remove.")

    said = await trio.to_thread.run_sync(make)
    return JSONResponse(await _as_json(private) | {"message": said})


def _post(private: PrivateFolder, by: str, given: str) -> str:
    if not (text := given.replace("\r\n", "\n").strip()):
        raise HTTPException(400, "Write something to announce.")
    if len(text) > LONGEST:
        said = f"An announcement may have {LONGEST:,} characters, and that one has {len(text):,}."
        raise HTTPException(400, said)
    if "\0" in text:  # at which SQLite's functions would cut it short
        raise HTTPException(400, "An announcement must be plain text, with no NUL character.")
    if len(private.announcements.shown()) >= MOST_SHOWN:
        raise HTTPException(409, f"The limit is {MOST_SHOWN} announcements. Take one down first.")
    private.announcements.post(text)
    private.actions.record(by, Action("announcement", None, {"text": text, "removed": False}))
    return "It is on the front page, and on every entrant's page."


def _remove(private: PrivateFolder, by: str, number: int) -> str:
    texts = {one.id: one.text for one in private.announcements.shown()}
    if number not in texts:
        raise HTTPException(404, "There is no such announcement. It may be down already.")
    private.announcements.remove(number)
    values = {"text": texts[number], "removed": True}
    private.actions.record(by, Action("announcement", None, values))
    return "The announcement is taken down."


async def _as_json(private: PrivateFolder) -> dict[str, object]:
    told = [
        one._asdict() | {"at": datetime.fromtimestamp(one.at, UTC).isoformat(timespec="seconds")}
        for one in await trio.to_thread.run_sync(private.announcements.shown)
    ]
    return {"announcements": told}
