"""How the staff fill the roster. The log names entries, and never a person."""

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from referee.errors import BadInput
from referee.league.changes import Conflict
from referee.site import access
from referee.site.access import Caller, Endpoints
from referee.site.people.columns import ChosenColumns, given_columns, layout_of
from referee.site.people.league import stored_names
from referee.site.people.roster import (
    RosterLinks,
    find_person,
    foresee_import,
    import_sheet,
    require_people,
    undo_import,
    undoing,
)
from referee.site.people.sheet import MOST_BYTES, Sheet, read_sheet
from referee.site.routes.bodies import body_of, json_of
from referee.site.routes.staff_people import Answer, Done, answer_of, link_for, recorded
from referee.site.state import Site
from referee.store.private.actions import Action

routes = Endpoints()
_PREVIEW_ROWS = 5


class _Move(Struct, forbid_unknown_fields=True):
    id: str
    team: str


@routes.add("POST", "/api/staff/roster/preview", access.STAFF)
async def preview_roster(site: Site, request: Request, caller: Caller) -> Response:
    """A file that would be refused is shown too, since choosing other columns may mend it."""
    data, chosen = await body_of(request, MOST_BYTES), _chosen(request)

    def preview() -> Answer:
        sheet, was = read_sheet(data, filter(None, chosen)), site.private.people.roster()
        answer: Answer = {
            "columns": sheet.columns,
            "rows": [[*cells.values()] for cells in [*sheet.rows.values()][:_PREVIEW_ROWS]],
            "people": len(sheet.rows),
            "left_out": [one._asdict() for one in sheet.left_out],
        }
        answer |= zip(ChosenColumns._fields, given_columns(sheet, chosen, was), strict=True)
        try:
            answer["id"] = layout_of(sheet, chosen, was).id_column
            found = foresee_import(site.private, sheet, chosen, stored_names(site.path))
        except BadInput as error:
            answer |= {"refused": True, "new": 0, "known": 0, "entries": 0, "summary": ""}
            why = f"It cannot be imported: {str(error).rstrip('.')}."
            return answer | {"notices": sheet.notices, "warnings": [why]}
        answer |= {"refused": False, "new": found.new, "known": found.known}
        answer |= {"entries": found.entries, "summary": str(found)}
        return answer | {"notices": found.notices, "warnings": found.warnings}

    return await answer_of(site, preview)


@routes.add("POST", "/api/staff/roster", access.STAFF)
async def import_roster(site: Site, request: Request, caller: Caller) -> Response:
    data, chosen = await body_of(request, MOST_BYTES), _chosen(request)

    def change() -> Answer:
        sheet, league = read_sheet(data, filter(None, chosen)), stored_names(site.path)
        with site.private.transaction():
            links = import_sheet(site.private, sheet, chosen, league)
            new, known = len(links.tokens), len(links.roster.rows) - len(links.tokens)
            site.private.actions.record(caller.name, Action("roster", None, {"links": new}))
        answer: Answer = {"new": new, "known": known, "csv": "\ufeff" + links.as_csv(caller.url)}
        return answer | {"notices": links.notices, "warnings": links.warnings}

    return await answer_of(site, change)


@routes.add("POST", "/api/staff/roster/undo", access.STAFF)
async def undo_roster(site: Site, request: Request, caller: Caller) -> Response:
    def change() -> Answer:
        before = site.private.people.roster()
        try:
            undone = undo_import(site.private, caller.name, request.query_params.get("import"))
        except Conflict as error:
            raise HTTPException(409, str(error)) from None
        said = f"The import is undone. {undoing(undone, before)}"
        return {"people": len(undone.added), "entries": len(undone.entries), "message": said}

    return await answer_of(site, change)


@routes.add("POST", "/api/staff/people/add", access.STAFF)
async def add_person(site: Site, request: Request, caller: Caller) -> Response:
    given = await json_of(request, dict[str, str])

    def change() -> Done:
        was = site.private.people.roster()
        cells = dict.fromkeys(was.columns, "") | {key: one.strip() for key, one in given.items()}
        column = was.id_column or next(iter(cells), "")
        if not (person := cells.get(column)):
            raise BadInput("give their id")
        links = (
            None if find_person(was, person) else _import_one(site, cells, ChosenColumns(column))
        )
        if not (links and links.tokens):  # as when only the zeros before the id differ
            raise BadInput(f"{person} is already on the roster")
        entry = links.roster.rows[0].entry
        link = link_for(caller, links.tokens[person], id=person, entry=entry)
        return Action("person", entry), link | {"notices": [*links.notices, *links.warnings]}

    return await recorded(site, caller, change)


@routes.add("POST", "/api/staff/people/team", access.STAFF)
async def change_team(site: Site, request: Request, caller: Caller) -> Response:
    move = await json_of(request, _Move)

    def change() -> Done:
        was = site.private.people.roster()
        [person] = require_people(was, [move.id])
        column = was.team_column or "team"
        cells = person.cells | {column: move.team.strip()}
        links = _import_one(site, cells, ChosenColumns(team=column))
        [moved] = links.roster.rows
        said = f"{moved.id} now plays as {moved.entry}, with the same link."
        answer = {"entry": moved.entry, "message": " ".join([said, *links.warnings])}
        return Action("team", moved.entry), answer

    return await recorded(site, caller, change)


def _chosen(request: Request) -> ChosenColumns:
    return ChosenColumns(*map(request.query_params.get, ChosenColumns._fields))


def _import_one(site: Site, cells: dict[str, str], chosen: ChosenColumns) -> RosterLinks:
    sheet = Sheet([*cells], {2: cells})
    try:
        return import_sheet(site.private, sheet, chosen, stored_names(site.path))
    except BadInput as error:
        said = str(error).removeprefix("row 2: ").replace("row 2", "this person", 1)
        raise BadInput(said) from None
