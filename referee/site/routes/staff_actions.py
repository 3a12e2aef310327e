"""The routes by which the staff change the league and get its marks. A refusal changes nothing.

Each change holds the uploads' lock, so that no upload or other change comes between its checks
and its effect.
"""

from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from referee.display.terminal.marks import as_spreadsheet
from referee.league.changes import Conflict
from referee.results.final import FinalProgress, final_progress
from referee.results.marks import Marks, read_marks
from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.routes.bodies import json_of
from referee.site.routes.entrant import upload_named
from referee.site.staff_changes import (
    Agreement,
    EntryChange,
    LeagueChange,
    Rejection,
    StaffChanges,
    history,
    in_file,
)
from referee.site.state import Site
from referee.store.reader import open_results

routes = Endpoints()


@routes.add("POST", "/api/staff/entries/{name:path}", access.STAFF)
async def change_entry(site: Site, request: Request, caller: Caller) -> Response:
    change, name = await json_of(request, EntryChange), request.path_params["name"]
    return await _make(site, lambda: _changes(site, caller).to_entry(name, change))


@routes.add("POST", "/api/staff/uploads/{id}", access.STAFF)
async def reject_upload(site: Site, request: Request, caller: Caller) -> Response:
    rejection, upload = await json_of(request, Rejection), await upload_named(site, request, caller)
    return await _make(site, lambda: _changes(site, caller).to_upload(upload, rejection))


@routes.add("POST", "/api/staff/league", access.STAFF)
async def change_league(site: Site, request: Request, caller: Caller) -> Response:
    change = await json_of(request, LeagueChange)
    return await _make(site, lambda: _changes(site, caller).to_league(change))


@routes.add("GET", "/api/staff/final", access.STAFF)
async def final(site: Site, request: Request, caller: Caller) -> Response:
    def read() -> FinalProgress:
        with open_results(site.path) as results:
            return final_progress(results)

    return JSONResponse((await trio.to_thread.run_sync(read))._asdict())


@routes.add("GET", "/api/staff/settings", access.STAFF)
async def changed_settings(site: Site, request: Request, caller: Caller) -> Response:
    return JSONResponse(await trio.to_thread.run_sync(in_file, site.path))


@routes.add("POST", "/api/staff/settings", access.STAFF)
async def apply_settings(site: Site, request: Request, caller: Caller) -> Response:
    agreement = await json_of(request, Agreement)
    return await _make(site, lambda: _changes(site, caller).to_settings(agreement))


@routes.add("GET", "/api/staff/actions", access.STAFF)
async def actions(site: Site, request: Request, caller: Caller) -> Response:
    told = [
        one._asdict() | {"at": datetime.fromtimestamp(one.at, UTC).isoformat(timespec="seconds")}
        for one in await trio.to_thread.run_sync(history, site.private)
    ]
    return JSONResponse({"actions": told})


def _changes(site: Site, caller: Caller) -> StaffChanges:
    return StaffChanges(site.private, caller.name, playing=site.takes_uploads)


async def _make(site: Site, change: Callable[[], str]) -> Response:
    async with site.require_uploads().adding if site.takes_uploads else nullcontext():
        try:
            said = await trio.to_thread.run_sync(change)
        except Conflict as error:
            raise HTTPException(409, str(error)) from None
    return JSONResponse({"message": said})


@routes.add("GET", "/api/staff/marks", access.STAFF)
async def marks_json(site: Site, request: Request, _: Caller) -> Response:
    return JSONResponse({"marks": (await _marks(site, request)).rows})


@routes.add("GET", "/staff/marks.csv", access.STAFF)
async def marks_csv(site: Site, request: Request, _: Caller) -> Response:
    body = as_spreadsheet(await _marks(site, request)).encode("utf-8-sig")
    headers = {"Content-Disposition": 'attachment; filename="marks.csv"'}
    return Response(body, headers=headers, media_type="text/csv")


async def _marks(site: Site, request: Request) -> Marks:
    """They are read anew, since the pages may be a little behind the results."""
    if (live := request.query_params.get("live", "0")) not in ("0", "1"):
        raise HTTPException(400, "Send live=1, or leave it out.")

    def read(_: object) -> Marks:
        with open_results(site.path) as results:
            return read_marks(results, live=live == "1")

    return await site.pages.make(read, turn="/marks")
