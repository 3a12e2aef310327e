"""The gradebook, for the staff."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from referee.display.terminal.marks import as_spreadsheet
from referee.results.marks import Marks, read_marks
from referee.site.access import STAFF, Caller, Endpoints
from referee.site.state import Site
from referee.store.reader import open_results

routes = Endpoints()


@routes.add("GET", "/api/staff/marks", STAFF)
async def marks_json(site: Site, request: Request, _: Caller) -> Response:
    return JSONResponse({"marks": (await _marks(site)).rows})


@routes.add("GET", "/staff/marks.csv", STAFF)
async def marks_csv(site: Site, request: Request, _: Caller) -> Response:
    body = as_spreadsheet(await _marks(site)).encode("utf-8-sig")
    headers = {"Content-Disposition": 'attachment; filename="marks.csv"'}
    return Response(body, headers=headers, media_type="text/csv")


async def _marks(site: Site) -> Marks:
    """They are read anew, since the pages may be a little behind the results."""

    def read(_: object) -> Marks:
        with open_results(site.path) as results:
            return read_marks(results)

    return await site.pages.make(read, turn="marks")
