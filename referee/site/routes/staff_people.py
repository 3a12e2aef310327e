"""The staff's page of people, and what it does. The log names entries, and never a person."""

from collections.abc import Callable
from typing import Any

import trio
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.errors import BadInput
from referee.site import access, people
from referee.site.access import Caller, Endpoints
from referee.site.people.forgetting import forget
from referee.site.people.league import spelt, stored_names
from referee.site.people.links import open_sign_up
from referee.site.people.roster import (
    ChosenColumns,
    forgotten_among,
    import_sheet,
    require_people,
)
from referee.site.people.sheet import MOST_BYTES, MOST_MB, Sheet, read_sheet
from referee.site.routes.bodies import body_of, json_of
from referee.site.state import Site
from referee.store.private.actions import Action
from referee.store.reader import read_present

routes = Endpoints()
_PREVIEW_ROWS = 5
_Answer = dict[str, Any]
_Done = tuple[Action, _Answer]


class _Whom(Struct, forbid_unknown_fields=True):
    id: str = ""
    entry: str = ""  # for one who is not on the roster
    revoke: bool = False


class _StaffMember(Struct, forbid_unknown_fields=True):
    name: str
    revoke: bool = False


class _Places(Struct, forbid_unknown_fields=True):
    places: int


@routes.add("GET", "/staff/people", access.STAFF)
async def people_page(site: Site, request: Request, caller: Caller) -> Response:
    def page() -> str:
        links, roster = site.private.links, site.private.people.roster()
        others = set(links.names()) - {one.entry for one in roster.rows}
        return site.render(
            "staff_people.html",
            root="../",
            caller=caller,
            roster=roster,
            others=sorted(others, key=str.casefold),
            linked=links.linked_names(),
            out=read_present(site.path).out,
            staff=links.staff_names(),
            sign_up=links.sign_up(),
            most_mb=MOST_MB,
        )

    return HTMLResponse(await trio.to_thread.run_sync(page))


@routes.add("POST", "/api/staff/roster/preview", access.STAFF)
async def preview_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)

    def preview() -> _Answer:
        sheet, was = read_sheet(data), site.private.people.roster()
        rows = [list(cells.values()) for cells in sheet.rows.values()]
        column = sheet.find(was.id_column) or sheet.columns[0]
        new = {cells[column] for cells in sheet.rows.values()} - {one.id for one in was.rows}
        back = [
            f"{who} was forgotten, and importing this would bring them back."
            for who in forgotten_among(site.private, sorted(new))
        ]
        return {
            "columns": sheet.columns,
            "rows": rows[:_PREVIEW_ROWS],
            "people": len(rows),
            "notices": [*sheet.notices, *back],
            "id": column,
            "team": sheet.find(was.team_column) or "",
            "name": sheet.find(was.name_column) or "",
        }

    return await _answer(site, preview)


@routes.add("POST", "/api/staff/roster", access.STAFF)
async def import_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)
    chosen = ChosenColumns(*map(request.query_params.get, ChosenColumns._fields))

    def change() -> _Answer:
        sheet, league = read_sheet(data, filter(None, chosen)), stored_names(site.path)
        with site.private.transaction():
            links = import_sheet(site.private, sheet, chosen, league)
            new, known = len(links.tokens), len(links.roster.rows) - len(links.tokens)
            site.private.actions.record(caller.name, Action("roster", None, {"links": new}))
        made = "\ufeff" + links.as_csv(caller.url)
        return {"new": new, "known": known, "csv": made, "notices": links.notices}

    return await _answer(site, change)


@routes.add("POST", "/api/staff/people/add", access.STAFF)
async def add_person(site: Site, request: Request, caller: Caller) -> Response:
    given = await json_of(request, dict[str, str])

    def change() -> _Done:
        was = site.private.people.roster()
        cells = dict.fromkeys(was.columns, "") | {key: one.strip() for key, one in given.items()}
        person = cells.get(was.id_column) or (not was.columns and next(iter(cells.values()), ""))
        if not person:
            raise BadInput("give their id")
        if spelt(person, (one.id for one in was.rows)):
            raise BadInput(f"{person} is already on the roster")
        try:
            sheet = Sheet(list(cells), {2: cells})
            links = import_sheet(site.private, sheet, ChosenColumns(), stored_names(site.path))
        except BadInput as error:
            raise BadInput(str(error).replace("row 2", "this person", 1)) from None
        entry = links.roster.rows[0].entry
        link = _link(caller, links.tokens[person], id=person, entry=entry)
        return Action("person", entry), link | {"notices": links.notices}

    return await _recorded(site, caller, change)


@routes.add("POST", "/api/staff/people/link", access.STAFF)
async def replace_link(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> _Done:
        private, token = site.private, ""
        if whom.entry:
            if not (entry := spelt(whom.entry, private.links.names())):
                raise BadInput(f"no entry called {whom.entry!r} was invited")
            if whom.revoke:
                private.links.revoke([entry])
            else:
                token = private.links.invite([entry])[entry]
        else:
            [person] = require_people(private.people.roster(), [whom.id])
            entry = person.entry
            if whom.revoke:
                private.links.revoke_people([person.id])
            else:
                token = private.links.invite_people([person.id])[person.id]
        action = Action("link", entry, {"revoked": whom.revoke})
        return action, _link(caller, token, id=whom.id, entry=entry)

    return await _recorded(site, caller, change)


@routes.add("POST", "/api/staff/people/forget", access.STAFF)
async def forget_person(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> _Answer:
        forgotten = forget(site.private, whom.id or whom.entry, by_name=not whom.id, by=caller.name)
        return {
            "entry": forgotten.entry,
            "withdrawn": not forgotten.shared,
            "finished": not forgotten.obstacle,
            "said": str(forgotten),
            "message": str(forgotten),
        }

    return await _answer(site, change)


@routes.add("POST", "/api/staff/staff", access.STAFF)
async def invite_staff(site: Site, request: Request, caller: Caller) -> Response:
    member = await json_of(request, _StaffMember)

    def change() -> _Done:
        path, token = site.path, ""
        if not member.revoke:
            [(name, token)] = people.invite_staff(path, [member.name], None).tokens.items()
        elif spelt(member.name.strip(), [caller.name]):
            raise BadInput("you cannot take back your own link, so that somebody always has one")
        else:
            [name] = people.revoke(path, [member.name], staff=True)
        action = Action("staff", None, {"name": name, "revoked": member.revoke})
        return action, _link(caller, token, name=name)

    return await _recorded(site, caller, change)


@routes.add("POST", "/api/staff/signup", access.STAFF)
async def set_sign_up(site: Site, request: Request, caller: Caller) -> Response:
    places = (await json_of(request, _Places)).places

    def change() -> _Done:
        code = open_sign_up(site.private, places)
        answer = {"code": code, "link": code and f"{caller.url}/signup/{code}"}
        return Action("sign-up", None, {"places": places}), answer

    return await _recorded(site, caller, change)


def _link(caller: Caller, token: str, **whose: str) -> _Answer:
    return whose | {"token": token, "link": token and f"{caller.url}/join/{token}"}


async def _recorded(site: Site, caller: Caller, change: Callable[[], _Done]) -> Response:
    """The change and its record are one transaction."""

    def work() -> _Answer:
        with site.private.transaction():
            action, answer = change()
            site.private.actions.record(caller.name, action)
        return answer

    return await _answer(site, work)


async def _answer(site: Site, work: Callable[[], _Answer]) -> Response:
    if not site.takes_uploads:
        raise HTTPException(
            403, "This site is read-only, since it was started without --submissions."
        )
    try:
        return JSONResponse(await trio.to_thread.run_sync(work))
    except BadInput as error:
        said = str(error)
        raise HTTPException(400, f"Nothing was changed: {said.rstrip('.')}.") from None
