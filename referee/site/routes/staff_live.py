"""The public pages for the staff, who see them live even while the standings are frozen."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from referee.site.access import STAFF, Caller, Endpoints
from referee.site.pages.requests import GetEntryPage, GetHandPage, GetLiveTable
from referee.site.state import Site

routes = Endpoints()


@routes.add("GET", "/staff/live/", STAFF)
async def standings(site: Site, request: Request, _: Caller) -> Response:
    return HTMLResponse((await site.pages.make(GetLiveTable())).body)


@routes.add("GET", "/staff/live/bots/{name:path}", STAFF)
async def entry(site: Site, request: Request, _: Caller) -> Response:
    if page := await site.pages.make(GetEntryPage(request.path_params["name"], live=True)):
        return HTMLResponse(page.body)
    raise HTTPException(404, "No entry of that name has played in this league.")


@routes.add("GET", "/staff/live/hands/{id}", STAFF)
async def hand(site: Site, request: Request, _: Caller) -> Response:
    page = await site.pages.make(GetHandPage(request.path_params["id"], live=True))
    if page == "secret":
        raise HTTPException(403, "Its deal is still in use, so it cannot be shown yet.")
    if page:
        return HTMLResponse(page.body)
    raise HTTPException(404, "No such hand is stored. An id is match.series.number, as 0.0.0.")
