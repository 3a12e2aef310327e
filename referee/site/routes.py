"""The site's addresses. Links are relative, so that a proxy can put it under any path."""

import secrets
import sys
from hashlib import sha256
from http import HTTPStatus

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from referee.display.text import plain
from referee.site.pages.snapshot import Account, Page, Snapshot
from referee.site.press import Press
from referee.site.printer import TROUBLE
from referee.site.uploads import Uploads
from referee.store.inbox import Inbox, Invitation

_YEAR = 365 * 24 * 3600
_NO_LINK = "Open the link that the organiser sent you. If it no longer works, ask for a new one."
_SECRET = (
    "Its deal is still in use, so it cannot be shown. In a league, try again when every seating "
    "has played it."
)


def application(press: Press, inbox: Inbox) -> Starlette:
    site = _Site(press, inbox)
    routes = [
        Route("/", site.table),
        Route("/bots/{name:path}", site.entry),
        Route("/hands/{id}", site.hand),
        Route("/join/{token}", site.join),
        Route("/me", site.own_page),
        Route("/me", site.upload_by_form, methods=["POST"]),
        Route("/me/status", site.status),
        Route("/api/table", site.table_json),
        Route("/api/me", site.me),
        Route("/api/submissions", site.upload, methods=["POST"]),
    ]
    failures = dict.fromkeys((HTTPException, *TROUBLE), site.refuse)
    app = Starlette(routes=routes, exception_handlers=failures)
    app.router.redirect_slashes = False  # behind a proxy, it would name the wrong host
    return app


class _Site:
    def __init__(self, press: Press, inbox: Inbox) -> None:
        self._press, self._inbox = press, inbox
        self._uploads = press.terms and Uploads(self._inbox, press.terms)
        self._cookie = f"referee-{self._inbox.league}"  # since ports share their cookies

    async def table(self, request: Request) -> Response:
        return _unless_known(request, self._press.front.table)

    async def table_json(self, request: Request) -> Response:
        return _unless_known(request, self._press.front.table_json, "application/json")

    async def entry(self, request: Request) -> Response:
        if page := await self._press.make(Snapshot.entry, request.path_params["name"]):
            return _unless_known(request, page)
        raise HTTPException(404, "No entry of that name has played in this league.")

    async def hand(self, request: Request) -> Response:
        page = await self._press.make(Snapshot.hand, request.path_params["id"])
        if page == "secret":
            raise HTTPException(403, _SECRET)
        if page:
            return _unless_known(request, page)
        raise HTTPException(404, "No such hand is stored. An id is match.series.number, as 0.0.0.")

    async def join(self, request: Request) -> Response:
        """The token leaves the address at once, for a cookie that no script can read."""
        await self._holder(token := request.path_params["token"])
        response = RedirectResponse("../me", 303)
        secure = _scheme(request) == "https"
        response.set_cookie(self._cookie, token, _YEAR, httponly=True, secure=secure)
        return response

    async def own_page(self, request: Request, refusal: HTTPException | None = None) -> Response:
        account, problem = await self._account(request), refusal.detail if refusal else ""
        page = await self._press.make(Snapshot.own_page, account, problem)
        return HTMLResponse(page, refusal.status_code if refusal else 200)

    async def status(self, request: Request) -> Response:
        page = await self._press.make(Snapshot.status, await self._account(request))
        return HTMLResponse(page.body, headers={"ETag": page.tag})

    async def upload_by_form(self, request: Request) -> Response:
        account, headers = await self._account(request), request.headers
        key = request.query_params.get("key", "").encode(errors="replace")
        # Under our referrer policy, a browser gives our own form's origin as null.
        origin = headers.get("origin", "null").rpartition("//")[2]
        if not (
            secrets.compare_digest(key, account.form_key.encode())
            and headers.get("sec-fetch-site", "same-origin") == "same-origin"
            and origin in ("null", _host(request))
        ):
            raise HTTPException(403, "That form came from elsewhere. Use the one on your page.")
        try:
            await self._open().take(request, account.name)
        except HTTPException as refusal:
            return await self.own_page(request, refusal)
        return RedirectResponse("me#hand-in", 303)

    async def me(self, request: Request) -> Response:
        name = (await self._holder(_bearer(request))).name
        own = await trio.to_thread.run_sync(self._inbox.submissions, name)
        both = zip(own, await self._press.make(Snapshot.reasons, own), strict=True)
        told = [{"id": one.id, "state": one.state, "reason": reason} for one, reason in both]
        return JSONResponse({"name": name, "submissions": told})

    async def upload(self, request: Request) -> Response:
        uploads, holder = self._open(), await self._holder(_bearer(request))
        return JSONResponse({"id": await uploads.take(request, holder.name)}, 202)

    async def refuse(self, request: Request, error: Exception) -> Response:
        if not isinstance(error, HTTPException):  # its words name our files
            print(f"referee: {plain(error)}", file=sys.stderr)
            error = HTTPException(503, "The league's files cannot be used just now. Try again.")
        status, said, path = error.status_code, error.detail, request.scope["raw_path"]
        if path.startswith(b"/api/"):
            return JSONResponse({"error": said}, status, error.headers)
        heading = "This page is for entrants" if status == 401 else HTTPStatus(status).phrase
        heading = "Not to be seen yet" if said == _SECRET else heading
        root = "../" * (path.count(b"/") - 1) or "./"
        try:
            page = await self._press.make(Snapshot.error, heading, said, root)
        except TROUBLE:
            return PlainTextResponse(said, status, error.headers)
        return HTMLResponse(page, status, error.headers)

    def _open(self) -> Uploads:
        if not self._uploads:
            raise HTTPException(403, "This site takes no uploads.")
        return self._uploads

    async def _holder(self, token: str) -> Invitation:
        if holder := await trio.to_thread.run_sync(self._inbox.holder_of, token):
            return holder
        raise HTTPException(401, _NO_LINK, {"WWW-Authenticate": "Bearer"})

    async def _account(self, request: Request) -> Account:
        name, url = await self._holder(token := request.cookies.get(self._cookie, ""))
        submissions = await trio.to_thread.run_sync(self._inbox.submissions, name)
        key = sha256(f"form {token}".encode()).hexdigest()[:32]
        return Account(
            name, submissions, token, key, url or f"{_scheme(request)}://{_host(request)}"
        )


def _unless_known(request: Request, page: Page, kind: str = "text/html") -> Response:
    headers = {"ETag": page.tag, "Cache-Control": "no-cache"}
    if page.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(page.body, headers=headers, media_type=kind)


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _scheme(request: Request) -> str:
    return "https" if request.headers.get("x-forwarded-proto") == "https" else "http"


def _host(request: Request) -> str:
    return request.headers.get("host", "localhost")
