"""The staff's page of people, and what it does. The log names entries, and never a person."""

from collections import Counter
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
from referee.site.people.league import spelt, tidied
from referee.site.people.links import open_sign_up
from referee.site.people.listed import described
from referee.site.people.roster import obstacle_to_undoing, require_people, undoing
from referee.site.people.sheet import MOST_MB
from referee.site.routes.bodies import json_of
from referee.site.state import Site
from referee.store.private.actions import Action
from referee.store.reader import read_present

routes = Endpoints()
Answer = dict[str, Any]
Done = tuple[Action, Answer]


class _Whom(Struct, forbid_unknown_fields=True):
    id: str = ""
    entry: str = ""  # for one who is not on the roster
    revoke: bool = False


class _StaffMember(Struct, forbid_unknown_fields=True):
    name: str
    revoke: bool = False
    replace: bool = False  # the link of somebody who has one


class _Places(Struct, forbid_unknown_fields=True):
    places: int


@routes.add("GET", "/staff/people", access.STAFF)
async def people_page(site: Site, request: Request, caller: Caller) -> Response:
    def page() -> str:
        links, roster = site.private.links, site.private.people.roster()
        others = set(links.names()) - {one.entry for one in roster.rows}
        latest = site.private.people.latest_import()
        return site.render(
            "staff_people.html",
            root="../",
            caller=caller,
            roster=roster,
            described=described,
            members=Counter(one.entry for one in roster.rows),
            tallies=site.private.uploads.upload_tallies(),
            others=sorted(others, key=str.casefold),
            linked=links.linked_names(),
            out=read_present(site.path).out,
            staff=links.staff_names(),
            sign_up=links.sign_up(),
            most_mb=MOST_MB,
            latest_import=latest,
            undoing=latest and undoing(latest, roster),
            obstacle=latest and obstacle_to_undoing(site.private, latest, roster),
        )

    return HTMLResponse(await trio.to_thread.run_sync(page))


@routes.add("POST", "/api/staff/people/link", access.STAFF)
async def replace_link(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> Done:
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
        return action, link_for(caller, token, id=whom.id, entry=entry)

    return await recorded(site, caller, change)


@routes.add("POST", "/api/staff/people/forget", access.STAFF)
async def forget_person(site: Site, request: Request, caller: Caller) -> Response:
    whom = await json_of(request, _Whom)

    def change() -> Answer:
        forgotten = forget(site.private, whom.id or whom.entry, by_name=not whom.id, by=caller.name)
        return {
            "entry": forgotten.entry,
            "withdrawn": not forgotten.shared,
            "finished": not forgotten.obstacle,
            "said": str(forgotten),
            "message": str(forgotten),
        }

    return await answer_of(site, change)


@routes.add("POST", "/api/staff/staff", access.STAFF)
async def invite_staff(site: Site, request: Request, caller: Caller) -> Response:
    member = await json_of(request, _StaffMember)

    def change() -> Done:
        path, token = site.path, ""
        if not member.revoke:
            holder = spelt(tidied(member.name), site.private.links.staff_names())
            if holder and not member.replace:
                how = (
                    "press New link beside the name" if caller.form_key else "send replace as true"
                )
                raise HTTPException(
                    409,
                    f"{holder} has a staff link already, which a new one would cancel. For "
                    f"somebody else, choose another name. To replace it, {how}.",
                )
            [(name, token)] = people.invite_staff(path, [member.name], None).tokens.items()
        elif spelt(member.name.strip(), [caller.name]):
            raise BadInput("you cannot take back your own link, so that somebody always has one")
        else:
            [name] = people.revoke(path, [member.name], staff=True)
        action = Action("staff", None, {"name": name, "revoked": member.revoke})
        return action, link_for(caller, token, name=name)

    return await recorded(site, caller, change)


@routes.add("POST", "/api/staff/signup", access.STAFF)
async def set_sign_up(site: Site, request: Request, caller: Caller) -> Response:
    places = (await json_of(request, _Places)).places

    def change() -> Done:
        code = open_sign_up(site.private, places)
        answer = {"code": code, "link": code and f"{caller.url}/signup/{code}"}
        return Action("sign-up", None, {"places": places}), answer

    return await recorded(site, caller, change)


def link_for(caller: Caller, token: str, **whose: str) -> Answer:
    return whose | {"token": token, "link": token and f"{caller.url}/join/{token}"}


async def recorded(site: Site, caller: Caller, change: Callable[[], Done]) -> Response:
    """The change and its record are one transaction."""

    def work() -> Answer:
        with site.private.transaction():
            action, answer = change()
            site.private.actions.record(caller.name, action)
        return answer

    return await answer_of(site, work)


async def answer_of(site: Site, work: Callable[[], Answer]) -> Response:
    if not site.takes_uploads:
        raise HTTPException(
            403, "This site is read-only, since it was started without --submissions."
        )
    try:
        return JSONResponse(await trio.to_thread.run_sync(work))
    except BadInput as error:
        said = str(error)
        raise HTTPException(400, f"Nothing was changed: {said.rstrip('.')}.") from None
