"""The cookie that holds a session's secret, and where a request says the site is."""

import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request

_MOST = 4  # of this site's cookies that are looked at


def session_secrets(results: Path, request: Request) -> list[str]:
    """A browser holds several if the site's path has changed."""
    own = _name(results)
    return [secret for name, secret in request.cookies.items() if name.startswith(own)][:_MOST]


def session_cookie(results: Path, request: Request, url: str, secret: str) -> str:
    """A Set-Cookie header, which lasts until the browser closes. An empty secret deletes it."""
    path = _path(request, url)
    # Each path has a name of its own, or the cookie of an earlier path could hide this one.
    name = f"{_name(results)}-{sha256(path.encode()).hexdigest()[:6]}"
    cookie = f"{name}={secret}; HttpOnly; Path={path}; SameSite=lax"
    return cookie + "; Secure" * (scheme(request) == "https") + "; Max-Age=0" * (not secret)


def scheme(request: Request) -> str:
    return "https" if request.headers.get("x-forwarded-proto") == "https" else "http"


def host(request: Request) -> str:
    return request.headers.get("host", "localhost")


def _name(results: Path) -> str:
    """Ports share their cookies, so two leagues on one host need different names."""
    return f"referee-{sha256(bytes(results.resolve())).hexdigest()[:16]}"


def _path(request: Request, url: str) -> str:
    """A public address counts only if the request came by it, or the cookie would never return."""
    prefix = request.headers.get("x-forwarded-prefix", "")
    if re.fullmatch(r"/[\w.~%/-]*", prefix, re.ASCII):
        return prefix.rstrip("/") or "/"
    asked = _bare(request.headers.get("x-forwarded-host") or host(request))
    name, slash, path = url.partition("//")[2].partition("/")
    return quote(slash + path, safe="/%") if path and _bare(name) == asked else "/"


def _bare(name: str) -> str:
    return re.sub(":(80|443)$", "", name.lower())
