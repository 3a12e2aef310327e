"""Who may use a route. Each is declared with one of these rules, which runs before it does."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from referee.site.state import Site

Who = TypeVar("Who")
Handler = Callable[[Site, Request, Who], Awaitable[Response]]
_YEAR = 365 * 24 * 3600
_NO_LINK = "Open the link that the organiser sent you. If it no longer works, ask for a new one."


@dataclass(frozen=True)
class AccessRule(Generic[Who]):
    role: Literal["anyone", "entrant"]
    proof: Literal["none", "link", "bearer", "cookie", "form"]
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
    """An entrant who has shown a token that works."""

    name: str
    token: str
    url: str  # the site's public address

    @property
    def form_key(self) -> str:
        """Our own forms carry it, and another site cannot know it."""
        return sha256(f"form {self.token}".encode()).hexdigest()[:32]


def sign_in(site: Site, request: Request, caller: Caller, response: Response) -> None:
    secure = _scheme(request) == "https"
    response.set_cookie(_cookie_name(site), caller.token, _YEAR, httponly=True, secure=secure)


async def _anyone(site: Site, request: Request) -> None:
    return None


async def _by_link(site: Site, request: Request) -> Caller:
    return await _holder(site, request, request.path_params["token"])


async def _by_bearer(site: Site, request: Request) -> Caller:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return await _holder(site, request, token.strip() if scheme.lower() == "bearer" else "")


async def _uploader_by_bearer(site: Site, request: Request) -> Caller:
    site.require_uploads()  # a site that takes none says so, whatever the token
    return await _by_bearer(site, request)


async def _by_cookie(site: Site, request: Request) -> Caller:
    return await _holder(site, request, request.cookies.get(_cookie_name(site), ""))


async def _by_form(site: Site, request: Request) -> Caller:
    caller, headers = await _by_cookie(site, request), request.headers
    key = request.query_params.get("key", "").encode(errors="replace")
    # Under our referrer policy, a browser gives our own form's origin as null.
    origin = headers.get("origin", "null").rpartition("//")[2]
    if not (
        secrets.compare_digest(key, caller.form_key.encode())
        and headers.get("sec-fetch-site", "same-origin") == "same-origin"
        and origin in ("null", _host(request))
    ):
        raise HTTPException(403, "That form came from elsewhere. Use the one on your page.")
    return caller


ANYONE = AccessRule("anyone", "none", _anyone)
ENTRANT_BY_LINK = AccessRule("entrant", "link", _by_link)
ENTRANT_BY_BEARER = AccessRule("entrant", "bearer", _by_bearer)
UPLOADER_BY_BEARER = AccessRule("entrant", "bearer", _uploader_by_bearer)
ENTRANT_BY_COOKIE = AccessRule("entrant", "cookie", _by_cookie)
ENTRANT_BY_FORM = AccessRule("entrant", "form", _by_form)


async def _holder(site: Site, request: Request, token: str) -> Caller:
    if found := await trio.to_thread.run_sync(site.inbox.holder_of, token):
        return Caller(found.name, token, found.url or f"{_scheme(request)}://{_host(request)}")
    raise HTTPException(401, _NO_LINK, {"WWW-Authenticate": "Bearer"})


def _cookie_name(site: Site) -> str:
    return f"referee-{site.inbox.league}"  # since ports share their cookies


def _scheme(request: Request) -> str:
    return "https" if request.headers.get("x-forwarded-proto") == "https" else "http"


def _host(request: Request) -> str:
    return request.headers.get("host", "localhost")
