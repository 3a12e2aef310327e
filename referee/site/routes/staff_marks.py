"""The gradebook, for the staff."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from referee.display.terminal.marks import as_spreadsheet
from referee.site.access import STAFF, Caller, Endpoints
from referee.site.pages.requests import GetMarks
from referee.site.state import Site

routes = Endpoints()


@routes.add("GET", "/api/staff/marks", STAFF)
async def marks_json(site: Site, request: Request, _: Caller) -> Response:
    return JSONResponse({"marks": (await site.pages.make(GetMarks())).rows})


@routes.add("GET", "/staff/marks.csv", STAFF)
async def marks_csv(site: Site, request: Request, _: Caller) -> Response:
    body = as_spreadsheet(await site.pages.make(GetMarks())).encode("utf-8-sig")
    headers = {"Content-Disposition": 'attachment; filename="marks.csv"'}
    return Response(body, headers=headers, media_type="text/csv")
