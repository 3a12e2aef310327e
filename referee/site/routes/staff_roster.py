"""How the staff fill the roster. The log names entries, and never a person."""

from starlette.requests import Request
from starlette.responses import Response

from referee.errors import BadInput
from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.people.league import spelt, stored_names
from referee.site.people.roster import (
    ChosenColumns,
    forgotten_among,
    import_sheet,
)
from referee.site.people.sheet import MOST_BYTES, Sheet, read_sheet
from referee.site.routes.bodies import body_of, json_of
from referee.site.routes.staff_people import Answer, Done, answer_of, link_for, recorded
from referee.site.state import Site
from referee.store.private.actions import Action

routes = Endpoints()
_PREVIEW_ROWS = 5


@routes.add("POST", "/api/staff/roster/preview", access.STAFF)
async def preview_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)

    def preview() -> Answer:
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

    return await answer_of(site, preview)


@routes.add("POST", "/api/staff/roster", access.STAFF)
async def import_roster(site: Site, request: Request, caller: Caller) -> Response:
    data = await body_of(request, MOST_BYTES)
    chosen = ChosenColumns(*map(request.query_params.get, ChosenColumns._fields))

    def change() -> Answer:
        sheet, league = read_sheet(data, filter(None, chosen)), stored_names(site.path)
        with site.private.transaction():
            links = import_sheet(site.private, sheet, chosen, league)
            new, known = len(links.tokens), len(links.roster.rows) - len(links.tokens)
            site.private.actions.record(caller.name, Action("roster", None, {"links": new}))
        made = "\ufeff" + links.as_csv(caller.url)
        return {"new": new, "known": known, "csv": made, "notices": links.notices}

    return await answer_of(site, change)


@routes.add("POST", "/api/staff/people/add", access.STAFF)
async def add_person(site: Site, request: Request, caller: Caller) -> Response:
    given = await json_of(request, dict[str, str])

    def change() -> Done:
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
        link = link_for(caller, links.tokens[person], id=person, entry=entry)
        return Action("person", entry), link | {"notices": links.notices}

    return await recorded(site, caller, change)
