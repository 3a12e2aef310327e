"""Sign-up through the open link: a page with a form, and the same as JSON."""

from datetime import UTC, datetime
from urllib.parse import parse_qs

import msgspec
import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.site import access
from referee.site.access import Endpoints
from referee.site.people.links import LONGEST_CHOSEN_NAME, SignUpRefused, places_left, sign_up
from referee.site.people.recent_links import RecentLink
from referee.site.routes.bodies import body_of, json_of
from referee.site.routes.errors import HeadedError
from referee.site.state import Site
from referee.store.reader import read_present

routes = Endpoints()
_MOST_BYTES = 4096


class _Applicant(msgspec.Struct):
    code: str
    name: str


@routes.add("POST", "/api/signup", access.ANYONE)
async def sign_up_by_json(site: Site, request: Request, _: None) -> Response:
    asked = await json_of(request, _Applicant)
    name, token = await _sign_up(site, asked.code, asked.name)
    return JSONResponse({"name": name, "token": token}, 201)


@routes.add("GET", "/signup/{code}", access.ANYONE)
async def sign_up_page(site: Site, request: Request, _: None) -> Response:
    return await _form(site, request, "", None)


@routes.add("POST", "/signup/{code}", access.ANYONE)
async def sign_up_by_form(site: Site, request: Request, _: None) -> Response:
    """Another site could send this only if it knew the code, and it signs nobody in."""
    fields = parse_qs((await body_of(request, _MOST_BYTES)).decode(errors="replace"))
    code, given = request.path_params["code"], fields.get("name", [""])[0]
    try:
        name, token = await _sign_up_once(site, code, given, access.browser_secret(site, request))
    except HTTPException as refusal:
        return await _form(site, request, given, refusal)
    url = await trio.to_thread.run_sync(access.public_url, site, request)
    link = f"{url}/join/{token}"
    return HTMLResponse(site.render("site_signup.html", name=name, link=link, token=token), 201)


async def _form(site: Site, request: Request, name: str, refusal: HTTPException | None) -> Response:
    recent = [one.name for one in site.recent_links.of(access.browser_secret(site, request))]
    try:
        left = await trio.to_thread.run_sync(_places, site, request.path_params["code"])
    except SignUpRefused as error:
        if not recent:  # or this browser may have taken the last place, and not seen its link
            raise _refused(error) from None
        left, refusal = 0, _refused(error)
    values = {"left": left, "longest": LONGEST_CHOSEN_NAME, "problem": refusal and refusal.detail}
    page = site.render("site_signup.html", name=name, link="", recent=recent, **values)
    status = refusal.status_code if refusal else 200
    return HTMLResponse(page, status, await access.mark_browser(site, request))


async def _sign_up_once(site: Site, code: str, given: str, browser: str) -> RecentLink:
    """A double click or a reload sends the form again, and gets the same link."""
    async with site.recent_links.signing_up:
        if known := site.recent_links.named(browser, given):
            holder = await trio.to_thread.run_sync(site.private.links.holder_of, known.token)
            if holder:  # or the staff have taken the link back
                return known
        # A second click drops the first one's connection, which must not lose what it was given.
        with trio.CancelScope(shield=True):
            link = RecentLink(*await _sign_up(site, code, given))
        site.recent_links.add(browser, link)
        return link


async def _sign_up(site: Site, code: str, name: str) -> tuple[str, str]:
    def enter() -> tuple[str, str]:
        _places(site, code)
        return sign_up(site.private, code, name)

    try:
        return await trio.to_thread.run_sync(enter)
    except SignUpRefused as error:
        raise _refused(error) from None


def _places(site: Site, code: str) -> int:
    if not site.takes_uploads:
        raise SignUpRefused(403, "This site takes no entries.")
    deadline = read_present(site.path).state.deadline
    if deadline and deadline < datetime.now(UTC):
        raise SignUpRefused(403, "The deadline has passed, so sign-up is closed.")
    return places_left(site.private, code)


def _refused(error: SignUpRefused) -> HTTPException:
    return HeadedError(error.status, "You cannot sign up", error.said)
