"""The staff's pages. Their forms post to the routes of `staff_actions`."""

import time
from collections import Counter
from functools import lru_cache
from typing import Any

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.display.verdicts.run import prize_title
from referee.site import upload_text
from referee.site.access import STAFF, Caller, Endpoints
from referee.site.pages.final import StaffFinal
from referee.site.pages.snapshot import Page
from referee.site.pages.staff import StaffEntry
from referee.site.pages.taking_part import has_passed
from referee.site.routes import announcements, entrant, public
from referee.site.staff_changes import history, in_file
from referee.site.state import Site

routes = Endpoints()
_FILE_SECONDS = 5  # between looks at the tournament file, since a changed one takes work to weigh
_ROWS_SHOWN = 500  # of the history, and of each list of the audit


@routes.add("GET", "/staff", STAFF)
async def entries_page(site: Site, request: Request, caller: Caller) -> Response:
    entries = await _entries(site)
    counts = Counter(group for one in entries for group in one.groups)
    values = {"entries": entries, "counts": counts, "now": await _now(site)}
    return await _page(site, request, caller, "staff.html", values)


@routes.add("GET", "/staff/bots/{name:path}", STAFF)
async def entry_page(site: Site, request: Request, caller: Caller) -> Response:
    entries = {one.name: one for one in await _entries(site)}
    name = request.path_params["name"]
    if not (entry := entries.get(name) or entries.get(name.strip())):
        raise HTTPException(404, "There is no entry of that name.")
    evidence = await site.pages.make(
        lambda shown: shown.live.staff_evidence(entry.name), turn=entry.name
    )
    values = {
        "entry": entry,
        "evidence": evidence,
        "uploads": await trio.to_thread.run_sync(site.private.uploads.of, entry.name),
        "now": await _now(site),
    }
    return await _page(site, request, caller, "staff_entry.html", values)


@routes.add("GET", "/staff/contest", STAFF)
async def contest_page(site: Site, request: Request, caller: Caller) -> Response:
    values: dict[str, Any] = {"entries": await _entries(site), "final": await _final(site)}
    marks = await site.pages.make(lambda shown: shown.live.marks(), turn="/staff")
    values |= {"marks": marks, "now": await _now(site), "people": await _people(site)}
    shown = await trio.to_thread.run_sync(site.private.announcements.shown)
    values |= {"announcements": shown, "limits": announcements}
    return await _page(site, request, caller, "staff_contest.html", values)


@routes.add("GET", "/staff/reveal", STAFF)
async def reveal_page(site: Site, request: Request, caller: Caller) -> Response:
    values = {"final": await _final(site), "prize_title": prize_title}
    return await _page(site, request, caller, "staff_reveal.html", values)


@routes.add("GET", "/staff/history", STAFF)
async def history_page(site: Site, request: Request, caller: Caller) -> Response:
    values = {"actions": await trio.to_thread.run_sync(history, site.private), "most": _ROWS_SHOWN}
    return await _page(site, request, caller, "staff_history.html", values)


@routes.add("GET", "/staff/audit", STAFF)
async def audit_page(site: Site, request: Request, caller: Caller) -> Response:
    values = {"audit": site.audits.latest, "most": _ROWS_SHOWN, "people": await _people(site)}
    return await _page(site, request, caller, "staff_audit.html", values)


@routes.add("POST", "/api/staff/audit", STAFF)
async def start_audit(site: Site, request: Request, caller: Caller) -> Response:
    site.audits.start()
    return JSONResponse({"message": "The audit has begun."})


@routes.add("GET", "/staff/uploads/{id}", STAFF)
async def read_upload(site: Site, request: Request, caller: Caller) -> Response:
    upload = await entrant.upload_named(site, request, caller)

    def page() -> str:
        path = site.private.uploads.path_of(upload)
        text = upload_text.text_of_upload(path, upload.label) if path.exists() else None
        values = {"caller": caller, "upload": upload, "text": text, "limits": upload_text}
        return site.render("staff_upload.html", root="../../", **values)

    return HTMLResponse(await trio.to_thread.run_sync(page))


@routes.add("GET", "/staff/live/", STAFF)
async def live_standings(site: Site, request: Request, _: Caller) -> Response:
    """The staff see the public pages live, even while the standings are frozen."""
    page = await site.pages.make(lambda shown: shown.live.staff_table(), turn="/staff/live")
    return HTMLResponse(page.body)


@routes.add("GET", "/staff/live/bots/{name:path}", STAFF)
async def live_entry(site: Site, request: Request, _: Caller) -> Response:
    page = await public.entry_page(site, request.path_params["name"], live=True)
    return HTMLResponse(page.body)


@routes.add("GET", "/staff/live/hands/{id}", STAFF)
async def live_hand(site: Site, request: Request, _: Caller) -> Response:
    return HTMLResponse((await public.hand_page(site, request.path_params["id"], live=True)).body)


async def _entries(site: Site) -> list[StaffEntry]:
    return await site.pages.make(lambda shown: shown.live.staff_entries(), turn="/staff")


async def _people(site: Site) -> dict[str, str]:
    """Who is behind each entry, as far as the roster says."""
    return {one.name: one.who for one in await _entries(site)}


async def _final(site: Site) -> StaffFinal:
    return await site.pages.make(lambda shown: shown.live.staff_final(), turn="/staff/final")


async def _now(site: Site) -> dict[str, Any]:
    """The state of the contest as a whole."""

    def stored() -> dict[str, Any]:
        moment = site.pages.present()
        return {
            "takes_uploads": site.takes_uploads,
            "languages": site.languages(),
            "until": moment.state.deadline,
            "closed": has_passed(moment.state.deadline),
            "final": moment.state.final,
            "frozen": moment.state.freeze is not None,
            "unchecked": moment.state.unchecked,
            "file": _in_file(site, time.monotonic() // _FILE_SECONDS, moment.event),
        }

    health = {"troubles": site.health.troubles(), "runner": site.health.runner}
    return await trio.to_thread.run_sync(stored) | health | {"audit": site.audits.latest}


@lru_cache(1)
def _in_file(site: Site, *_until_these_change: float) -> dict[str, Any]:
    return in_file(site.path)


async def _page(
    site: Site, request: Request, caller: Caller, template: str, values: dict[str, Any]
) -> Response:
    root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    page = await trio.to_thread.run_sync(
        lambda: Page.of(site.render(template, root=root, caller=caller, **values))
    )
    return HTMLResponse(page.body, headers={"ETag": page.tag})
