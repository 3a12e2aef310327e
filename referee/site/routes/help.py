"""Help for a bot's author, which anyone may have: the manual, the kits and the league's rules."""

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from referee.bots.kits import KITS
from referee.site import manual
from referee.site.access import ANYONE, Endpoints
from referee.site.pages.rules_file import GetRulesFile
from referee.site.state import Site

routes = Endpoints()


@routes.add("GET", "/manual", ANYONE)
async def to_contents(site: Site, request: Request, _: None) -> Response:
    return RedirectResponse("manual/", 303)


@routes.add("GET", "/manual/", ANYONE)
async def contents(site: Site, request: Request, _: None) -> Response:
    return _manual_page(site, "", None)


@routes.add("GET", "/manual/{page}", ANYONE)
async def page(site: Site, request: Request, _: None) -> Response:
    if (name := request.path_params["page"]) not in manual.PAGES:
        raise HTTPException(404, "The manual on this site has no such page.")
    return _manual_page(site, name, await trio.to_thread.run_sync(manual.article, name))


@routes.add("GET", "/kits/{language}.zip", ANYONE)
async def kit(site: Site, request: Request, _: None) -> Response:
    if (language := request.path_params["language"].lower()) not in KITS:
        raise HTTPException(404, f"There is no such kit. The kits are {', '.join(KITS)}.")
    packed = await trio.to_thread.run_sync(KITS[language].zipped)
    return _download(packed, f"{language}.zip", "application/zip")


@routes.add("GET", "/rules.toml", ANYONE)
async def rules(site: Site, request: Request, _: None) -> Response:
    return _download(await site.pages.make(GetRulesFile()), "rules.toml", "application/toml")


def _manual_page(site: Site, name: str, article: manual.Article | None) -> Response:
    values = {"pages": manual.PAGES, "current": name, "article": article}
    return HTMLResponse(site.render("site_manual.html", root="../", **values))


def _download(contents: str | bytes, name: str, kind: str) -> Response:
    return Response(contents, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)
