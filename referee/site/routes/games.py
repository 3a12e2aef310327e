"""The routes for a person's games. Nobody but that person can tell that a game exists."""

from contextlib import suppress
from typing import Any

import trio
from msgspec import Struct
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.display.pages.table import Opponent, table_page, table_policy
from referee.errors import BadInput
from referee.site import access, disk
from referee.site.access import Caller, Endpoints
from referee.site.games.hosting import Opening
from referee.site.routes.bodies import json_of
from referee.site.state import Site
from referee.site.trials import opponents
from referee.site.uploads import file_of, label_of
from referee.store.reader import open_results

routes = Endpoints()
_STRENGTHS = {"random": "Easiest", "dump": "Easy", "keeper": "Medium", "tracker": "Hard"}
_STRENGTHS |= {"search": "Hard, and thinks ahead"}


class _Wanted(Struct):
    against: str = ""


@routes.add("GET", "/play", access.INVITED)
async def page(site: Site, request: Request, caller: Caller) -> Response:
    current = site.games.latest(caller.link)

    def make() -> str:
        _admit(site, caller)
        settings = site.pages.present().settings
        return table_page(
            settings.rules,
            settings.limits,
            event=site.pages.front.title,
            opponents=_each_once(site, _opponents(site, caller)),
            current=current,
            key=caller.form_key,
            home="staff" if caller.staff else "me",
        )

    policy = {"Content-Security-Policy": table_policy()}
    return HTMLResponse(await trio.to_thread.run_sync(make), headers=policy)


@routes.add("POST", "/api/games", access.INVITED)
async def begin(site: Site, request: Request, caller: Caller) -> Response:
    await trio.to_thread.run_sync(_admit, site, caller)
    site.games.require_allowance(caller.link)
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with site.require_uploads().receiving(request, caller.name) as form:
            if "file" in form:
                opening = await trio.to_thread.run_sync(_with_file, site, caller, file_of(form))
            else:
                opening = await trio.to_thread.run_sync(_named, site, caller, form.get("against"))
    else:
        wanted = await json_of(request, _Wanted)
        opening = await trio.to_thread.run_sync(_named, site, caller, wanted.against)
    game = await site.games.begin(caller.link, opening)
    return JSONResponse(game.state.whole(), 201)


@routes.add("GET", "/api/games/{id}", access.INVITED)
async def so_far(site: Site, request: Request, caller: Caller) -> Response:
    return JSONResponse(site.games.find(caller.link, request.path_params["id"]).state.whole())


@routes.add("POST", "/api/games/{id}", access.INVITED)
async def move(site: Site, request: Request, caller: Caller) -> Response:
    game = site.games.find(caller.link, request.path_params["id"])
    try:
        return JSONResponse(await game.answer(await json_of(request, dict[str, Any])))
    except BadInput as error:
        raise HTTPException(400, str(error)) from None


def _admit(site: Site, caller: Caller) -> None:
    if not site.takes_uploads:
        raise HTTPException(403, "This site takes no uploads, and has no games to play.")
    if not caller.staff and (out := site.pages.present().out.get(caller.name)):
        raise HTTPException(403, f"This entry is {out.status}, so you cannot play a game.")


def _opponents(site: Site, caller: Caller) -> list[Opponent]:
    found = []
    with suppress(BadInput):
        if not caller.staff and opponents.playing_upload(site.private, caller.name):
            note = "Your playing version. Tick a box to see what it prints."
            found.append(Opponent(opponents.MINE, "your bot", "Yours", note))
    with open_results(site.path) as results:
        found += [Opponent(name, name, "Baselines") for name in opponents.baselines(results)]
    samples = [name.partition(":")[2] for name in opponents.python_samples()]
    notes = _STRENGTHS | {name: "" for name in samples if name not in _STRENGTHS}
    return found + [Opponent(f"sample:{name}", name, "Samples", notes[name]) for name in notes]


def _each_once(site: Site, found: list[Opponent]) -> list[Opponent]:
    """A baseline that is a plain sample is listed only as the sample, with its difficulty."""
    with open_results(site.path) as results:
        plain = opponents.plain_samples(results)
    twice = plain & {one.label for one in found if one.group == "Samples"}
    return [one for one in found if one.against not in twice]


def _named(site: Site, caller: Caller, given: object) -> Opening:
    """The refusal is the same for a rival as for nobody."""
    wanted = str(given or "").strip() or opponents.DEFAULT
    choices = [one.against for one in _opponents(site, caller)]
    for one in sorted(choices, key=lambda one: one != wanted):
        if one.casefold() == wanted.casefold():
            if one == opponents.MINE:
                _require_disk(site)
            return Opening(caller.name, one)
    said = "A game cannot be against that bot."
    if wanted.casefold() == opponents.MINE:
        said = "You have no playing version."
    raise HTTPException(400, f"{said} Choose one of these: {', '.join(choices)}.")


def _with_file(site: Site, caller: Caller, file: UploadFile) -> Opening:
    if caller.staff:
        raise HTTPException(403, "Only an entrant can play a file, and your link is a staff link.")
    _require_disk(site)
    site.languages().require(label_of(file), file.file)
    file.file.seek(0)
    return Opening(caller.name, opponents.MINE, label_of(file), file.file.read())


def _require_disk(site: Site) -> None:
    if disk.free_bytes(site.private.folder) < disk.TRIALS_NEED:
        said = "You cannot play your own bot just now, since the league's disk is nearly full."
        raise HTTPException(503, said)
