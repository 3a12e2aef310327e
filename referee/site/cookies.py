"""The cookie that holds a session's secret, and where a request says the site is."""

import re
from hashlib import sha256
from urllib.parse import quote

from starlette.requests import Request

from referee.store.inbox import Inbox

_MOST = 4  # values of one cookie that are looked at


def session_secrets(inbox: Inbox, request: Request) -> list[str]:
    """A browser holds several if the site's path has changed."""
    sent = "; ".join(request.headers.getlist("cookie"))
    return re.findall(rf"(?:^|;) *{_name(inbox)}=(\w+)", sent)[:_MOST]


def session_cookie(inbox: Inbox, request: Request, urls: list[str], secret: str) -> str:
    """A Set-Cookie header, which lasts until the browser closes. An empty secret deletes it."""
    cookie = f"{_name(inbox)}={secret}; HttpOnly; Path={_path(request, urls)}; SameSite=lax"
    return cookie + "; Secure" * (scheme(request) == "https") + "; Max-Age=0" * (not secret)


def token_cookie_name(inbox: Inbox) -> str:
    """An earlier release kept the token itself in this cookie, for a year."""
    return f"referee-{inbox.league}"


def scheme(request: Request) -> str:
    return "https" if request.headers.get("x-forwarded-proto") == "https" else "http"


def host(request: Request) -> str:
    return request.headers.get("host", "localhost")


def _name(inbox: Inbox) -> str:
    """Ports share their cookies, and two leagues may begin in one second, but not in one folder."""
    return f"referee-{sha256(bytes(inbox.folder.resolve())).hexdigest()[:16]}"


def _path(request: Request, urls: list[str]) -> str:
    """A public address counts only if the request came by it, or the cookie would never return."""
    prefix = request.headers.get("x-forwarded-prefix", "")
    if re.fullmatch(r"/[\w.~%/-]*", prefix, re.ASCII):
        return prefix.rstrip("/") or "/"
    asked = _bare(request.headers.get("x-forwarded-host") or host(request))
    for url in urls:
        name, slash, path = url.partition("//")[2].partition("/")
        if _bare(name) == asked:
            return quote(slash + path, safe="/%") or "/"
    return "/"


def _bare(name: str) -> str:
    return re.sub(":(80|443)$", "", name.lower())
