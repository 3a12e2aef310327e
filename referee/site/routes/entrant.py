"""The routes for an entrant: their own page, and handing in a bot."""

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.pages.requests import GetOwnPage, GetOwnStatus, GetReasons, GetUploadVersions
from referee.site.pages.snapshot import Account
from referee.site.pages.upload_errors import GetUploadErrors
from referee.site.state import Site

routes = Endpoints()


@routes.add("GET", "/join/{token}", access.INVITED_BY_LINK)
async def join(site: Site, request: Request, caller: Caller) -> Response:
    """The token leaves the address at once, for a session whose cookie no script can read."""
    page = "../staff" if caller.staff else "../me"
    return RedirectResponse(page, 303, await access.sign_in(site, request, caller))


@routes.add("POST", "/sign-out", access.INVITED_BY_FORM)
async def sign_out(site: Site, request: Request, caller: Caller) -> Response:
    return RedirectResponse("./", 303, await access.sign_out(site, request))


@routes.add("GET", "/me", access.ENTRANT_BY_COOKIE)
async def own_page(site: Site, request: Request, caller: Caller) -> Response:
    page = await site.pages.make(GetOwnPage(await _account(site, caller), ""))
    return HTMLResponse(page.body)


@routes.add("POST", "/me", access.ENTRANT_BY_FORM)
async def upload_by_form(site: Site, request: Request, caller: Caller) -> Response:
    try:
        await site.require_uploads().take(request, caller.name)
    except HTTPException as refusal:
        page = await site.pages.make(GetOwnPage(await _account(site, caller), refusal.detail))
        return HTMLResponse(page.body, refusal.status_code)
    return RedirectResponse("me#hand-in", 303)


@routes.add("GET", "/me/status", access.ENTRANT_BY_COOKIE)
async def own_status(site: Site, request: Request, caller: Caller) -> Response:
    page = await site.pages.make(GetOwnStatus(await _account(site, caller)))
    return HTMLResponse(page.body, headers={"ETag": page.tag})


@routes.add("GET", "/api/me", access.ENTRANT)
async def own_json(site: Site, request: Request, caller: Caller) -> Response:
    own = await trio.to_thread.run_sync(site.inbox.submissions, caller.name)
    both = zip(own, await site.pages.make(GetReasons(own)), strict=True)
    told = [{"id": one.id, "state": one.state, "reason": reason} for one, reason in both]
    errors = await site.pages.make(GetUploadErrors(own))
    told = [one | error for one, error in zip(told, errors, strict=True)]
    versions = await site.pages.make(GetUploadVersions(own))
    told = [one | version for one, version in zip(told, versions, strict=True)]
    return JSONResponse({"name": caller.name, "submissions": told})


@routes.add("POST", "/api/submissions", access.UPLOADER)
async def upload(site: Site, request: Request, caller: Caller) -> Response:
    return JSONResponse({"id": await site.require_uploads().take(request, caller.name)}, 202)


async def _account(site: Site, caller: Caller) -> Account:
    submissions = await trio.to_thread.run_sync(site.inbox.submissions, caller.name)
    terms = site.terms and await trio.to_thread.run_sync(
        site.terms.in_force, site.inbox, caller.name
    )
    delayed = site.health.delayed(submissions)
    queue = site.health.player.queue
    place = queue.index(caller.name) + 1 if caller.name in queue else None
    out = (await trio.to_thread.run_sync(site.inbox.statuses)).get(caller.name)
    return Account(
        caller.name, submissions, terms, caller.form_key, caller.url, delayed, place, out
    )
