"""The routes that anyone may use: the results, the manual, the kits, the rules and health."""

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from referee.bots.kits import KITS
from referee.schedule.tournament_file import rules_file
from referee.site import manual
from referee.site.access import ANYONE, ENTRANT, Endpoints, is_staff
from referee.site.pages.snapshot import Page
from referee.site.routes.errors import HeadedError
from referee.site.state import Site

routes = Endpoints()
_SECRET = (
    "Its deal is still in use, so it cannot be shown. In a league, try again when every seating "
    "has played it."
)


@routes.add("GET", "/", ANYONE)
async def standings(site: Site, request: Request, _: None) -> Response:
    return _unless_known(request, site.pages.front.table)


@routes.add("GET", "/api/table", ANYONE)
async def standings_json(site: Site, request: Request, _: None) -> Response:
    """A freeze does not keep the result of a final from the staff."""
    if (held_back := site.pages.final_held_back()) and await is_staff(site, request):
        headers = {"Cache-Control": "no-store"}
        return Response(held_back.body, headers=headers, media_type="application/json")
    return _unless_known(request, site.pages.front.table_json, "application/json")


@routes.add("GET", "/bots/{name:path}", ANYONE)
async def entry(site: Site, request: Request, _: None) -> Response:
    return _unless_known(request, await entry_page(site, request.path_params["name"]))


@routes.add("GET", "/hands/{id}", ANYONE)
async def hand(site: Site, request: Request, _: None) -> Response:
    return _unless_known(request, await hand_page(site, request.path_params["id"]))


@routes.add("GET", "/api/visitor", ANYONE)
async def visitor(site: Site, request: Request, _: None) -> Response:
    """A public page is the same for everybody, so its script asks here who is looking."""
    try:
        name = (await ENTRANT.identify(site, request)).name
    except HTTPException:
        name = None
    return JSONResponse({"entry": name})


@routes.add("GET", "/health", ANYONE)
async def health(site: Site, request: Request, _: None) -> Response:
    """It reads no file and waits for no thread, so it answers however busy or stuck those are."""
    reason = " ".join(site.health.stoppages(needs_runner=site.takes_uploads))
    return JSONResponse({"ok": not reason, "reason": reason or None}, 503 if reason else 200)


@routes.add("GET", "/manual", ANYONE)
async def to_contents(site: Site, request: Request, _: None) -> Response:
    return RedirectResponse("manual/", 303)


@routes.add("GET", "/manual/", ANYONE)
async def contents(site: Site, request: Request, _: None) -> Response:
    return await _manual_page(site, "", None)


@routes.add("GET", "/manual/{page}", ANYONE)
async def manual_page(site: Site, request: Request, _: None) -> Response:
    if (name := request.path_params["page"]) not in manual.PAGES:
        raise HTTPException(404, "The manual on this site has no such page.")
    return await _manual_page(site, name, await trio.to_thread.run_sync(manual.article, name))


@routes.add("GET", "/kits/{language}.zip", ANYONE)
async def kit(site: Site, request: Request, _: None) -> Response:
    languages = await trio.to_thread.run_sync(site.languages)
    names = [one.language.name for one in languages.all if one.taken and one.language.file]
    if (language := request.path_params["language"].lower()) not in names:
        raise HTTPException(404, f"This site has no such kit. It has {', '.join(names)}.")
    packed = await trio.to_thread.run_sync(KITS[language].zipped)
    return _download(packed, f"{language}.zip", "application/zip")


@routes.add("GET", "/api/languages", ANYONE)
async def languages_json(site: Site, request: Request, _: None) -> Response:
    return JSONResponse({"languages": (await trio.to_thread.run_sync(site.languages)).as_json()})


@routes.add("GET", "/rules.toml", ANYONE)
async def rules(site: Site, request: Request, _: None) -> Response:
    """A freeze does not hold it back, since an upload must pass under the present rules."""
    plan = await site.pages.make(lambda shown: shown.live.results.plan, turn="/rules")
    upload_mb = site.reception.megabytes if site.reception else None
    return _download(rules_file(plan.settings, upload_mb), "rules.toml", "application/toml")


async def entry_page(site: Site, name: str, *, live: bool = False) -> Page:
    page = await site.pages.make(
        lambda shown: (shown.live if live else shown).entry(name), turn=name
    )
    if not page:
        raise HTTPException(404, "No entry of that name has played in this league.")
    return page


async def hand_page(site: Site, hand: str, *, live: bool = False) -> Page:
    page = await site.pages.make(
        lambda shown: (shown.live if live else shown).hand(hand), turn="/hands"
    )
    if page == "secret":
        raise HeadedError(403, "This hand is still secret", _SECRET)
    if not page:
        raise HTTPException(404, "No such hand is stored. An id is match.series.number, as 0.0.0.")
    return page


async def _manual_page(site: Site, name: str, article: manual.Article | None) -> Response:
    values = {"pages": manual.PAGES, "current": name, "article": article}
    languages = await trio.to_thread.run_sync(site.languages)
    return HTMLResponse(site.render("site_manual.html", root="../", languages=languages, **values))


def _download(contents: str | bytes, name: str, kind: str) -> Response:
    return Response(contents, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)


def _unless_known(request: Request, page: Page, kind: str = "text/html") -> Response:
    headers = {"ETag": page.tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if page.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if page.gzipped and "gzip" in request.headers.get("accept-encoding", ""):
        return Response(page.gzipped, 200, headers | {"Content-Encoding": "gzip"}, kind)
    return Response(page.body, headers=headers, media_type=kind)
