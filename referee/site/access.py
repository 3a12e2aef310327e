"""Who may use a route. Each is declared with one of these rules, which runs before it does.

A program shows its token. A browser trades its link for a session, whose secret is in a cookie.
"""

import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar
from urllib.parse import quote

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from referee.site.state import Site
from referee.store.private import Invitation

Who = TypeVar("Who")
Handler = Callable[[Site, Request, Who], Awaitable[Response]]
_MOST_COOKIES = 4  # of this site's that are looked at
_NO_LINK = "Open the link that the organiser sent you. If it no longer works, ask for a new one."
_NO_STAFF_LINK = (
    "This is for the staff, so open your staff link. If it no longer works, another of the staff "
    "or whoever runs the server can make a new one."
)
_ELSEWHERE = "That form came from elsewhere. Use the one on your page."
_DEAD_LINK = (
    "This link does not work, and nobody is signed in here now. Check that you copied all of it, "
    "or ask the organiser for a new one."
)


@dataclass(frozen=True)
class AccessRule(Generic[Who]):
    role: Literal["anyone", "entrant", "staff", "invited"]  # the last is either of those two
    proof: Literal["none", "link", "bearer", "cookie", "form", "any"]
    identify: Callable[[Site, Request], Awaitable[Who]]  # or it raises an `HTTPException`


class Endpoint(NamedTuple):
    method: str
    path: str
    rule: AccessRule[Any]
    handler: Handler[Any]

    async def respond(self, site: Site, request: Request) -> Response:
        return await self.handler(site, request, await self.rule.identify(site, request))


class Endpoints(list[Endpoint]):
    """One module's routes. A handler is given the site, the request and whom its rule found."""

    def add(
        self, method: Literal["GET", "POST"], path: str, rule: AccessRule[Who]
    ) -> Callable[[Handler[Who]], Handler[Who]]:
        if method != "GET" and rule.proof == "cookie":
            raise ValueError(
                f"{path}: another site could send this with the cookie; ask for a form"
            )

        def declare(handler: Handler[Who]) -> Handler[Who]:
            self.append(Endpoint(method, path, rule, handler))
            return handler

        return declare


class Caller(NamedTuple):
    """An entrant or one of the staff, who has shown a token or a session that works."""

    name: str  # the entry's, or the staff member's
    link: str  # which link they came by
    url: str  # the site's public address
    form_key: str = ""  # the site's own forms carry it, and another site cannot know it
    person: str = ""  # their id, if they are on the roster
    staff: bool = False


_Identify = Callable[[Site, Request], Awaitable[Caller]]


async def sign_in(site: Site, request: Request, caller: Caller) -> dict[str, str]:
    """In place of whoever was signed in. Returns the headers for the response."""

    def start() -> str:
        _end_sessions(site, request)
        return _cookie(site, request, site.sessions.start_session(caller.link))

    return {"Set-Cookie": await trio.to_thread.run_sync(start)}


async def sign_out(site: Site, request: Request) -> dict[str, str]:
    """Returns the headers for the response."""

    def end() -> str:
        _end_sessions(site, request)
        return _cookie(site, request, "")

    return {"Set-Cookie": await trio.to_thread.run_sync(end)}


def browser_secret(site: Site, request: Request) -> str:
    """It tells a browser from others, until that signs in, signs out or is closed."""
    return next(iter(_session_secrets(site.path, request)), "")


async def mark_browser(site: Site, request: Request) -> dict[str, str]:
    """Returns the headers that give a browser with no secret one, which signs nobody in."""
    if browser_secret(site, request):
        return {}
    secret = secrets.token_hex(24)
    return {"Set-Cookie": await trio.to_thread.run_sync(_cookie, site, request, secret)}


async def is_staff(site: Site, request: Request) -> bool:
    """For a route that anyone may use, and that tells the staff more."""
    try:
        return (await _by_any(site, request)).staff
    except HTTPException:
        return False


def public_url(site: Site, request: Request) -> str:
    """The organiser's, or else where the request says the site is. Call it in a thread."""
    return site.private.public_url() or f"{_scheme(request)}://{_host(request)}"


async def _anyone(site: Site, request: Request) -> None:
    return None


async def _by_link(site: Site, request: Request) -> Caller:
    if caller := await _holder(site, request, request.path_params["token"]):
        return caller
    # Or whoever opened it might take the last user's page for their own.
    raise _unauthorised(_DEAD_LINK, await sign_out(site, request))


async def _by_bearer(site: Site, request: Request) -> Caller:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (caller := await _holder(site, request, token.strip())):
        return caller
    raise _unauthorised(_NO_LINK, {})


async def _uploader(site: Site, request: Request) -> Caller:
    site.require_uploads()  # a site that takes none says so, whatever the token
    return await _by_any(site, request)


async def _by_session(site: Site, request: Request) -> Caller:
    def find() -> Caller:
        for secret in _session_secrets(site.path, request):
            link = site.sessions.link_of_session(secret)
            if link and (found := site.private.links.holder_of_link(link)):
                # It is the link's, so that a page still works after the link is opened again.
                form_key = sha256(f"form {link}".encode()).hexdigest()[:32]
                return _caller(site, request, found)._replace(form_key=form_key)
        raise _unauthorised(_NO_LINK, {})

    return await trio.to_thread.run_sync(find)


async def _by_cookie(site: Site, request: Request) -> Caller:
    """An open page sends its key, so that it is never given what belongs to the next user."""
    caller = await _by_session(site, request)
    if "key" in request.query_params and not _has_key(request, caller):
        raise _unauthorised(_NO_LINK, {})
    return caller


async def _by_form(site: Site, request: Request) -> Caller:
    caller = await _by_session(site, request)
    await _from_our_page(site, request)
    if not _has_key(request, caller):
        raise HTTPException(403, _ELSEWHERE)
    return caller


async def _from_our_page(site: Site, request: Request) -> None:
    # Under our referrer policy, a browser gives our own form's origin as null.
    origin = request.headers.get("origin", "null").rpartition("//")[2]
    sender = request.headers.get("sec-fetch-site", "same-origin")
    if sender != "same-origin" or origin not in ("null", _host(request)):
        raise HTTPException(403, _ELSEWHERE)


def _has_key(request: Request, caller: Caller) -> bool:
    key = request.query_params.get("key", "").encode(errors="replace")
    return secrets.compare_digest(key, caller.form_key.encode())


async def _by_any(site: Site, request: Request) -> Caller:
    # A proxy that asks for a password sends an Authorization header of another kind.
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        return await _by_bearer(site, request)
    return await (_by_cookie if request.method in ("GET", "HEAD") else _by_form)(site, request)


def _only(role: Literal["entrant", "staff"], identify: _Identify) -> _Identify:
    async def check(site: Site, request: Request) -> Caller:
        try:
            caller = await identify(site, request)
        except HTTPException as error:
            if role == "staff" and error.detail == _NO_LINK:
                error.detail = _NO_STAFF_LINK
            raise
        if caller.staff and role == "entrant":
            raise HTTPException(403, "This is for entrants, and your link is a staff link.")
        if role == "staff" and not caller.staff:
            raise HTTPException(403, "This is for the staff, and your link is an entrant's.")
        return caller

    return check


ANYONE = AccessRule("anyone", "none", _anyone)
ANYONE_ON_OUR_PAGE = AccessRule("anyone", "none", _from_our_page)
STAFF = AccessRule("staff", "any", _only("staff", _by_any))
ENTRANT = AccessRule("entrant", "any", _only("entrant", _by_any))
INVITED = AccessRule("invited", "any", _by_any)
INVITED_BY_LINK = AccessRule("invited", "link", _by_link)
UPLOADER = AccessRule("entrant", "any", _only("entrant", _uploader))
ENTRANT_BY_COOKIE = AccessRule("entrant", "cookie", _only("entrant", _by_cookie))
ENTRANT_BY_FORM = AccessRule("entrant", "form", _only("entrant", _by_form))


async def _holder(site: Site, request: Request, token: str) -> Caller | None:
    def find() -> Caller | None:
        found = site.private.links.holder_of(token)
        return _caller(site, request, found) if found else None

    return await trio.to_thread.run_sync(find)


def _caller(site: Site, request: Request, found: Invitation) -> Caller:
    url = public_url(site, request)
    return Caller(found.name, found.link, url, "", found.person, found.staff)


def _end_sessions(site: Site, request: Request) -> None:
    for secret in _session_secrets(site.path, request):
        site.sessions.end_session(secret)


def _cookie(site: Site, request: Request, secret: str) -> str:
    return _session_cookie(site.path, request, site.private.public_url(), secret)


def _unauthorised(said: str, headers: dict[str, str]) -> HTTPException:
    return HTTPException(401, said, {"WWW-Authenticate": "Bearer", **headers})


def _session_secrets(results: Path, request: Request) -> list[str]:
    """A browser holds several if the site's path has changed."""
    own = _cookie_name(results)
    return [secret for name, secret in request.cookies.items() if name.startswith(own)][
        :_MOST_COOKIES
    ]


def _session_cookie(results: Path, request: Request, url: str, secret: str) -> str:
    """A Set-Cookie header, which lasts until the browser closes. An empty secret deletes it."""
    path = _cookie_path(request, url)
    # Each path has a name of its own, or the cookie of an earlier path could hide this one.
    name = f"{_cookie_name(results)}-{sha256(path.encode()).hexdigest()[:6]}"
    cookie = f"{name}={secret}; HttpOnly; Path={path}; SameSite=lax"
    return cookie + "; Secure" * (_scheme(request) == "https") + "; Max-Age=0" * (not secret)


def _scheme(request: Request) -> str:
    return "https" if request.headers.get("x-forwarded-proto") == "https" else "http"


def _host(request: Request) -> str:
    return request.headers.get("host", "localhost")


def _cookie_name(results: Path) -> str:
    """Ports share their cookies, so two leagues on one host need different names."""
    return f"referee-{sha256(bytes(results.resolve())).hexdigest()[:16]}"


def _cookie_path(request: Request, url: str) -> str:
    """A public address counts only if the request came by it, or the cookie would never return."""
    prefix = request.headers.get("x-forwarded-prefix", "")
    if re.fullmatch(r"/[\w.~%/-]*", prefix, re.ASCII):
        return prefix.rstrip("/") or "/"
    asked = _bare(request.headers.get("x-forwarded-host") or _host(request))
    name, slash, path = url.partition("//")[2].partition("/")
    return quote(slash + path, safe="/%") if path and _bare(name) == asked else "/"


def _bare(name: str) -> str:
    return re.sub(":(80|443)$", "", name.lower())
