"""The routes that anyone may use."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from referee.site.access import ANYONE, Endpoints
from referee.site.pages.requests import GetEntryPage, GetHandPage
from referee.site.pages.snapshot import Page
from referee.site.routes.errors import HeadedError
from referee.site.state import Site

routes = Endpoints()
_SECRET = (
    "Its deal is still in use, so it cannot be shown. In a league, try again when every seating "
    "has played it."
)


@routes.add("GET", "/", ANYONE)
async def standings(site: Site, request: Request, _: None) -> Response:
    return _unless_known(request, site.pages.front.table)


@routes.add("GET", "/api/table", ANYONE)
async def standings_json(site: Site, request: Request, _: None) -> Response:
    return _unless_known(request, site.pages.front.table_json, "application/json")


@routes.add("GET", "/bots/{name:path}", ANYONE)
async def entry(site: Site, request: Request, _: None) -> Response:
    if page := await site.pages.make(GetEntryPage(request.path_params["name"])):
        return _unless_known(request, page)
    raise HTTPException(404, "No entry of that name has played in this league.")


@routes.add("GET", "/hands/{id}", ANYONE)
async def hand(site: Site, request: Request, _: None) -> Response:
    page = await site.pages.make(GetHandPage(request.path_params["id"]))
    if page == "secret":
        raise HeadedError(403, "This hand is still secret", _SECRET)
    if page:
        return _unless_known(request, page)
    raise HTTPException(404, "No such hand is stored. An id is match.series.number, as 0.0.0.")


def _unless_known(request: Request, page: Page, kind: str = "text/html") -> Response:
    headers = {"ETag": page.tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if page.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if page.gzipped and "gzip" in request.headers.get("accept-encoding", ""):
        return Response(page.gzipped, 200, headers | {"Content-Encoding": "gzip"}, kind)
    return Response(page.body, headers=headers, media_type=kind)
