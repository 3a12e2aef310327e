"""Puts every audience's routes together."""

from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from referee.errors import BadInput, CannotContinue
from referee.site.access import Endpoint
from referee.site.cookies import token_cookie_name
from referee.site.middleware import with_headers
from referee.site.routes import (
    entrant,
    help,
    public,
    signup,
    staff,
    staff_actions,
    staff_live,
    staff_marks,
    staff_people,
    trials,
    upload_files,
)
from referee.site.routes.errors import error_response
from referee.site.state import Site

ENDPOINTS = [
    *public.routes,
    *help.routes,
    *entrant.routes,
    *signup.routes,
    *staff_people.routes,
    *staff_actions.routes,
    *staff.routes,
    *staff_live.routes,
    *staff_marks.routes,
    *trials.routes,
    *upload_files.routes,
]


def application(site: Site) -> ASGIApp:
    routes = [
        Route(one.path, partial(_respond, one, site), methods=[one.method]) for one in ENDPOINTS
    ]
    failures = HTTPException, BadInput, CannotContinue, OSError
    handlers = dict.fromkeys(failures, partial(error_response, site))
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False  # behind a proxy, it would name the wrong host
    return with_headers(
        app, site.pages.front.policy, token_cookie_name(site.inbox), site.pages.stale_seconds
    )


async def _respond(endpoint: Endpoint, site: Site, request: Request) -> Response:
    """What the staff change is on the pages before they are told that it is done."""
    response = await endpoint.respond(site, request)
    if endpoint.rule.role == "staff" and endpoint.method != "GET":
        await site.pages.refresh()
    return response
