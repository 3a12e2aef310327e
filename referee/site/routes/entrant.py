"""The routes for an entrant: their own page, handing in a bot, and getting one back."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from referee.display.text import plain
from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.pages import entrant
from referee.site.pages.entrant import Account
from referee.site.pages.snapshot import Page, Snapshot
from referee.site.state import Site
from referee.site.uploads import DELETED
from referee.store.private import Upload

routes = Endpoints()


@routes.add("GET", "/join/{token}", access.INVITED_BY_LINK)
async def join(site: Site, request: Request, caller: Caller) -> Response:
    """The token leaves the address at once, for a session whose cookie no script can read."""
    page = "../staff" if caller.staff else "../me"
    return RedirectResponse(page, 303, await access.sign_in(site, request, caller))


@routes.add("POST", "/sign-out", access.ANYONE_ON_OUR_PAGE)
async def sign_out(site: Site, request: Request, _: None) -> Response:
    """It needs no key, so that it works from any tab, however old and whoever is signed in."""
    return RedirectResponse("./", 303, await access.sign_out(site, request))


@routes.add("GET", "/me", access.ENTRANT_BY_COOKIE)
async def own_page(site: Site, request: Request, caller: Caller) -> Response:
    page = await _page(site, caller, entrant.own_page)
    return HTMLResponse(page.body)


@routes.add("POST", "/me", access.ENTRANT_BY_FORM)
async def upload_by_form(site: Site, request: Request, caller: Caller) -> Response:
    try:
        await site.require_uploads().take(request, caller.name, caller.link)
    except HTTPException as refusal:
        page = await _page(site, caller, partial(entrant.own_page, problem=refusal.detail))
        return HTMLResponse(page.body, refusal.status_code)
    return RedirectResponse("me#versions", 303)


@routes.add("GET", "/me/status", access.ENTRANT_BY_COOKIE)
async def own_status(site: Site, request: Request, caller: Caller) -> Response:
    page = await _page(site, caller, entrant.own_status)
    return HTMLResponse(page.body, headers={"ETag": page.tag})


@routes.add("GET", "/api/me", access.ENTRANT)
async def own_json(site: Site, request: Request, caller: Caller) -> Response:
    own = await trio.to_thread.run_sync(site.private.uploads.of, caller.name)
    told = await site.pages.make(partial(entrant.uploads_as_json, uploads=own), turn=caller.name)
    return JSONResponse({"name": caller.name, "submissions": told})


@routes.add("POST", "/api/submissions", access.UPLOADER)
async def upload(site: Site, request: Request, caller: Caller) -> Response:
    return JSONResponse(
        {"id": await site.require_uploads().take(request, caller.name, caller.link)}, 202
    )


@routes.add("GET", "/api/submissions/{id}", access.INVITED)
async def download(site: Site, request: Request, caller: Caller) -> Response:
    """Always as a download, so that no browser takes it for one of this site's pages."""
    upload = await upload_named(site, request, caller)
    try:
        contents = await trio.Path(site.private.uploads.path_of(upload)).read_bytes()
    except FileNotFoundError:
        raise HTTPException(410, DELETED) from None
    name = quote(plain(upload.label) or "bot", "")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(contents, headers=headers, media_type="application/octet-stream")


@routes.add("POST", "/api/submissions/{id}/restore", access.UPLOADER)
async def restore(site: Site, request: Request, caller: Caller) -> Response:
    upload = await upload_named(site, request, caller)
    return JSONResponse(
        {"id": await site.require_uploads().restore(request, upload, caller.link)}, 202
    )


async def upload_named(site: Site, request: Request, caller: Caller) -> Upload:
    if re.fullmatch("[0-9]{1,18}", number := request.path_params["id"]):
        upload = await trio.to_thread.run_sync(site.private.uploads.get, int(number))
        if upload and (caller.staff or upload.name == caller.name):
            return upload
    raise HTTPException(404, "There is no such upload.")


async def _page(site: Site, caller: Caller, page: Callable[[Snapshot, Account], Page]) -> Page:
    name, queue = caller.name, site.health.runner.queue
    uploads = await trio.to_thread.run_sync(site.private.uploads.of, name)
    delayed = frozenset(site.health.delayed(uploads))
    place = queue.index(name) + 1 if name in queue else None

    def make(snapshot: Snapshot) -> Page:
        moment = snapshot.live.results.moment
        allowance = site.reception.allowance(moment, name) if site.reception else None
        out = None
        if entry := moment.out.get(name):
            out = entry.status, site.private.actions.reasons().get((name, entry.status), "")
        shown = Account(name, uploads, allowance, caller.form_key, caller.url, delayed, place, out)
        return page(snapshot, shown._replace(probes=site.health.runner.languages))

    return await site.pages.make(make, turn=name)
