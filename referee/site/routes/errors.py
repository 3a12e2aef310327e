"""Answers a request that failed: in JSON under /api/, and otherwise with a page."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.site.health import tell_organiser
from referee.site.state import Site


class HeadedError(HTTPException):
    """Its page has a heading of its own, in place of the name of the status."""

    def __init__(self, status: int, heading: str, said: str) -> None:
        super().__init__(status, said)
        self.heading = heading


async def error_response(site: Site, request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):  # its words name our files
        tell_organiser(error)
        error = HTTPException(503, "The league's files cannot be used just now. Try again.")
    status, path = error.status_code, request.scope["raw_path"]
    if path.startswith(b"/api/"):
        return JSONResponse({"error": error.detail}, status, error.headers)
    heading = "You are not signed in" if status == 401 else HTTPStatus(status).phrase
    page = site.render(
        "site_error.html",
        root="../" * (path.count(b"/") - 1) or "./",
        heading=error.heading if isinstance(error, HeadedError) else heading,
        said=error.detail,
    )
    return HTMLResponse(page, status, error.headers)
