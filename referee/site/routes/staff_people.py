"""The staff's page of people, and what it does. The log names entries, and never a person."""

from collections.abc import Callable
from typing import Any

import trio
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.display.text import count
from referee.errors import BadInput
from referee.site import access, people
from referee.site.access import Caller, Endpoints
from referee.site.people.forgetting import forget
from referee.site.people.league import stored_names
from referee.site.people.names import spelt
from referee.site.people.roster import ChosenColumns, import_sheet, relink, require_people
from referee.site.people.sheet import MOST_BYTES, MOST_MB, Sheet, read_sheet
from referee.site.people.signup import open_sign_up
from referee.site.routes.bodies import body_of, json_of
from referee.site.state import Site

routes = Endpoints()
_PREVIEW_ROWS = 5
_Answer = dict[str, Any]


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
        inbox, roster = site.inbox, site.inbox.roster()
        others = set(inbox.names()) - {one.entry for one in roster.rows}
        return site.render(
            "staff_people.html",
            root="../",
            caller=caller,
            roster=roster,
            others=sorted(others, key=str.casefold),
            linked=inbox.linked_names(),
            statuses=inbox.statuses(),
            staff=inbox.staff_names(),
            sign_up=inbox.sign_up(),
            most_mb=MOST_MB,
        )

    return HTMLResponse(await trio.to_thread.run_sync(page))


@routes.add("POST", "/api/staff/roster/preview", access.STAFF)
async def preview_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)

    def preview() -> _Answer:
        sheet, was = read_sheet(data), site.inbox.roster()
        rows = [list(cells.values()) for cells in sheet.rows.values()]
        return {
            "columns": sheet.columns,
            "rows": rows[:_PREVIEW_ROWS],
            "people": len(rows),
            "notices": sheet.notices,
            "id": sheet.find(was.id_column) or sheet.columns[0],
            "team": sheet.find(was.team_column) or "",
            "name": sheet.find(was.name_column) or "",
        }

    return await _answer(site, preview)


@routes.add("POST", "/api/staff/roster", access.STAFF)
async def import_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)
    chosen = ChosenColumns(*map(request.query_params.get, ChosenColumns._fields))

    def change() -> _Answer:
        sheet, path = read_sheet(data, filter(None, chosen)), site.inbox.results
        links = import_sheet(path, sheet, chosen, stored_names(path))
        new, known = len(links.tokens), len(links.roster.rows) - len(links.tokens)
        site.inbox.record_action(caller.name, f"Imported a roster, with {count(new, 'new link')}")
        return {"new": new, "known": known, "csv": "\ufeff" + links.as_csv(caller.url)}

    return await _answer(site, change)


@routes.add("POST", "/api/staff/people/add", access.STAFF)
async def add_person(site: Site, request: Request, caller: Caller) -> Response:
    given = await json_of(request, dict[str, str])

    def change() -> _Answer:
        was, path = site.inbox.roster(), site.inbox.results
        cells = dict.fromkeys(was.columns, "") | {key: one.strip() for key, one in given.items()}
        person = cells.get(was.id_column) or (not was.columns and next(iter(cells.values()), ""))
        if not person:
            raise BadInput("give their id")
        if spelt(person, (one.id for one in was.rows)):
            raise BadInput(f"{person} is already on the roster")
        try:
            sheet = Sheet(list(cells), {2: cells})
            links = import_sheet(path, sheet, ChosenColumns(), stored_names(path))
        except BadInput as error:
            raise BadInput(str(error).replace("row 2", "this person", 1)) from None
        entry = links.roster.rows[0].entry
        site.inbox.record_action(caller.name, f"Added a person to {entry}")
        return _link(caller, links.tokens[person], id=person, entry=entry)

    return await _answer(site, change)


@routes.add("POST", "/api/staff/people/link", access.STAFF)
async def replace_link(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> _Answer:
        inbox, token = site.inbox, ""
        if whom.entry:
            if not (entry := spelt(whom.entry, inbox.names())):
                raise BadInput(f"no entry called {whom.entry!r} was invited")
            if whom.revoke:
                inbox.revoke([entry])
            else:
                token = inbox.invite([entry], inbox.public_url())[entry]
        else:
            [person] = require_people(inbox.roster(), [whom.id])
            entry = person.entry
            if whom.revoke:
                inbox.revoke_people([person.id])
            else:
                token = relink(inbox.results, [person.id]).tokens[person.id]
        inbox.record_action(caller.name, f"{'Replaced' if token else 'Revoked'} a link to {entry}")
        return _link(caller, token, id=whom.id, entry=entry)

    return await _answer(site, change)


@routes.add("POST", "/api/staff/people/forget", access.STAFF)
async def forget_person(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> _Answer:
        forgotten = forget(site.inbox, whom.id or whom.entry, by_name=not whom.id)
        site.inbox.record_action(caller.name, f"Forgot a person in {forgotten.entry}")
        return {"entry": forgotten.entry, "withdrawn": not forgotten.shared, "said": str(forgotten)}

    return await _answer(site, change)


@routes.add("POST", "/api/staff/staff", access.STAFF)
async def invite_staff(site: Site, request: Request, caller: Caller) -> Response:
    member = await json_of(request, _StaffMember)

    def change() -> _Answer:
        path, token = site.inbox.results, ""
        if not member.revoke:
            [(name, token)] = people.invite_staff(path, [member.name], None).tokens.items()
        elif spelt(member.name.strip(), [caller.name]):
            raise BadInput("you cannot take back your own link, so that somebody always has one")
        else:
            [name] = people.revoke(path, [member.name], staff=True)
        did = "Made a staff link for" if token else "Revoked the staff link of"
        site.inbox.record_action(caller.name, f"{did} {name}")
        return _link(caller, token, name=name)

    return await _answer(site, change)


@routes.add("POST", "/api/staff/signup", access.STAFF)
async def set_sign_up(site: Site, request: Request, caller: Caller) -> Response:
    places = (await json_of(request, _Places)).places

    def change() -> _Answer:
        code = open_sign_up(site.inbox, places)
        did = f"Opened sign-up with {count(places, 'place')}" if code else "Closed sign-up"
        site.inbox.record_action(caller.name, did)
        return {"code": code, "link": code and f"{caller.url}/signup/{code}"}

    return await _answer(site, change)


def _link(caller: Caller, token: str, **whose: str) -> _Answer:
    return whose | {"token": token, "link": token and f"{caller.url}/join/{token}"}


async def _answer(site: Site, work: Callable[[], _Answer]) -> Response:
    if not site.terms:
        raise HTTPException(
            403, "This site is read-only, since it was started without --submissions."
        )
    try:
        return JSONResponse(await trio.to_thread.run_sync(work))
    except BadInput as error:
        said = str(error)
        raise HTTPException(400, f"Nothing was changed: {said.rstrip('.')}.") from None
