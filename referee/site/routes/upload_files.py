"""The routes that give an upload back: as a file, as a new upload, or as a page for the staff."""

import re
from urllib.parse import quote

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.display.text import plain
from referee.site import upload_text
from referee.site.access import INVITED, STAFF, UPLOADER, Caller, Endpoints
from referee.site.state import Site
from referee.site.uploads import DELETED
from referee.store.inbox import Submission

routes = Endpoints()


@routes.add("GET", "/api/submissions/{id}", INVITED)
async def download(site: Site, request: Request, caller: Caller) -> Response:
    """Always as a download, so that no browser takes it for one of this site's pages."""
    upload = await _upload(site, request, caller)
    try:
        contents = await trio.Path(site.inbox.path_of(upload)).read_bytes()
    except FileNotFoundError:
        raise HTTPException(410, DELETED) from None
    name = quote(plain(upload.label) or "bot", "")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(contents, headers=headers, media_type="application/octet-stream")


@routes.add("POST", "/api/submissions/{id}/restore", UPLOADER)
async def restore(site: Site, request: Request, caller: Caller) -> Response:
    upload = await _upload(site, request, caller)
    return JSONResponse({"id": await site.require_uploads().restore(upload)}, 202)


@routes.add("GET", "/staff/uploads/{id}", STAFF)
async def read_upload(site: Site, request: Request, caller: Caller) -> Response:
    upload = await _upload(site, request, caller)

    def page() -> str:
        path = site.inbox.path_of(upload)
        text = upload_text.text_of_upload(path, upload.label) if path.exists() else None
        values = {"caller": caller, "upload": upload, "text": text, "limits": upload_text}
        return site.render("staff_upload.html", root="../../", **values)

    return HTMLResponse(await trio.to_thread.run_sync(page))


async def _upload(site: Site, request: Request, caller: Caller) -> Submission:
    if re.fullmatch("[0-9]{1,18}", number := request.path_params["id"]):
        upload = await trio.to_thread.run_sync(site.inbox.submission, int(number))
        if upload and (caller.staff or upload.name == caller.name):
            return upload
    raise HTTPException(404, "There is no such upload.")
