"""The staff's pages. Their forms post to the routes of `staff_actions`."""

import time
from collections import Counter
from functools import lru_cache
from typing import Any

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.site.access import STAFF, Caller, Endpoints
from referee.site.pages.snapshot import Page
from referee.site.pages.staff_requests import GetEntryEvidence, GetStaffEntries
from referee.site.staff_changes import StaffChanges
from referee.site.state import Site

routes = Endpoints()
_FILE_SECONDS = 5  # between looks at the tournament file, since a changed one takes work to weigh
_ROWS_SHOWN = 500  # of the history, and of each list of the audit


@routes.add("GET", "/staff", STAFF)
async def entries_page(site: Site, request: Request, caller: Caller) -> Response:
    entries = await site.pages.make(GetStaffEntries())
    counts = Counter(group for one in entries for group in one.groups)
    values = {"entries": entries, "counts": counts, "now": await _now(site)}
    return await _page(site, request, caller, "staff.html", values)


@routes.add("GET", "/staff/bots/{name:path}", STAFF)
async def entry_page(site: Site, request: Request, caller: Caller) -> Response:
    entries = {one.name: one for one in await site.pages.make(GetStaffEntries())}
    name = request.path_params["name"]
    if not (entry := entries.get(name) or entries.get(name.strip())):
        raise HTTPException(404, "There is no entry of that name.")
    evidence = await site.pages.make(GetEntryEvidence(entry.name))
    values = {
        "entry": entry,
        "evidence": evidence._replace(kinds=Counter(evidence.kinds)),
        "uploads": await trio.to_thread.run_sync(site.inbox.submissions, entry.name),
        "now": await _now(site),
    }
    return await _page(site, request, caller, "staff_entry.html", values)


@routes.add("GET", "/staff/contest", STAFF)
async def contest_page(site: Site, request: Request, caller: Caller) -> Response:
    entries = await site.pages.make(GetStaffEntries())
    unsettled = sum(one.status == "playing" and not one.final for one in entries)
    values = {"entries": entries, "unsettled": unsettled, "now": await _now(site)}
    return await _page(site, request, caller, "staff_contest.html", values)


@routes.add("GET", "/staff/history", STAFF)
async def history_page(site: Site, request: Request, caller: Caller) -> Response:
    values = {"actions": await trio.to_thread.run_sync(site.inbox.actions), "most": _ROWS_SHOWN}
    return await _page(site, request, caller, "staff_history.html", values)


@routes.add("GET", "/staff/audit", STAFF)
async def audit_page(site: Site, request: Request, caller: Caller) -> Response:
    values = {"audit": site.audits.latest, "most": _ROWS_SHOWN}
    return await _page(site, request, caller, "staff_audit.html", values)


@routes.add("POST", "/api/staff/audit", STAFF)
async def start_audit(site: Site, request: Request, caller: Caller) -> Response:
    site.audits.start(site.path)
    return JSONResponse({"message": "The audit has begun."})


async def _now(site: Site) -> dict[str, Any]:
    """The state of the contest as a whole."""

    def stored() -> dict[str, Any]:
        terms = site.terms and site.terms.in_force(site.inbox)
        return {
            "takes_uploads": terms is not None,
            "until": site.inbox.deadline(),
            "closed": terms and terms.closed,
            "final": site.inbox.final(),
            "frozen": site.inbox.frozen(),
            "file": _in_file(site, time.monotonic() // _FILE_SECONDS, len(site.inbox.actions())),
        }

    health = {"troubles": site.health.troubles(), "player": site.health.player}
    return await trio.to_thread.run_sync(stored) | health


@lru_cache(1)
def _in_file(site: Site, *_until_these_change: float) -> dict[str, Any]:
    return StaffChanges(site.inbox, site.path, "", playing=site.terms is not None).in_file()


async def _page(
    site: Site, request: Request, caller: Caller, template: str, values: dict[str, Any]
) -> Response:
    root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    page = await trio.to_thread.run_sync(
        lambda: Page.of(site.render(template, root=root, caller=caller, **values))
    )
    return HTMLResponse(page.body, headers={"ETag": page.tag})
