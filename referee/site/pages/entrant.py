"""An entrant's own page, the parts of it that change, and the same as JSON."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from referee.bots.manifest import Excluded
from referee.display.narration import plain_exit
from referee.league.probing import Probe
from referee.site.languages import SiteLanguages
from referee.site.pages.snapshot import Page, Snapshot
from referee.site.pages.versions import ListedUpload
from referee.site.uploads import Allowance
from referee.store.private import Upload

_UPLOADS_SHOWN = 10
_CHANGING = "site_frozen_notice.html", "site_status.html", "site_languages.html"


class Account(NamedTuple):
    """What an entrant's page says of handing in. It is read at each request."""

    name: str
    uploads: list[Upload]
    allowance: Allowance | None = None  # None on a site that takes no uploads
    form_key: str = ""
    url: str = ""
    delayed: frozenset[int] = frozenset()  # the uploads that the organiser's trouble holds up
    in_queue: int | None = None  # its place among the entries that wait for a rank, from 1
    out: tuple[str, str] | None = None  # its status and the reason, if the staff took it out
    probes: Sequence[Probe] = ()  # of the languages that the site has tested


def own_page(snapshot: Snapshot, account: Account, problem: str = "") -> Page:
    """`problem` is with the upload that was just sent."""
    feedback = snapshot.feedback(account.name)
    if feedback and snapshot.freeze:
        feedback = replace(feedback, **_refusals(snapshot, account.name))
    page = snapshot.templates.get_template("site_frozen.html").render(
        snapshot.visitors.rules | (asdict(feedback) if feedback else {}) | _now(snapshot, account),
        page="site_own.html",
        has_feedback=feedback is not None,
        problem=problem,
    )
    return Page.of(page)


def own_status(snapshot: Snapshot, account: Account) -> Page:
    visitors = snapshot.visitors
    values = visitors.rules | _now(snapshot, account)
    values["opponents"] = values["standing"] and visitors.opponents_of(values["standing"])
    parts = (snapshot.templates.get_template(one).render(values) for one in _CHANGING)
    return Page.of("".join(parts))


def uploads_as_json(snapshot: Snapshot, uploads: list[Upload]) -> list[dict[str, Any]]:
    hide = snapshot.hide_paths

    def told(words: str | None) -> str | None:
        return words and plain_exit(hide(words))

    return [
        {
            "id": upload.id,
            "state": upload.state,
            "reason": told(upload.reason) if upload.state == "rejected" else None,
            "warning": told(one.warning),
            "line": upload.line,
            "output": hide(upload.output) or None,
            "version": one.version,
            "mean": one.found and one.found.mean,
            "low": one.found and one.found.low,
            "high": one.found and one.found.high,
            "file": upload.label,
            "at": datetime.fromtimestamp(upload.at, UTC).isoformat(timespec="seconds"),
            "editable": one.editable,
            "playing": one.playing,
        }
        for upload, one in zip(uploads, _listed(snapshot, uploads), strict=True)
    ]


def _now(snapshot: Snapshot, account: Account) -> dict[str, Any]:
    results, visitors, name = snapshot.results, snapshot.visitors, account.name
    standing, refusals = visitors.standing_of(name), _refusals(snapshot, name)
    accepted = [one for one in account.uploads if one.state == "accepted"]
    listed = _listed(snapshot, account.uploads)
    last_of_version = {one.version: one.upload.id for one in listed if one.version}
    newest_first = listed[::-1]
    older = newest_first[_UPLOADS_SHOWN:]
    played = standing and (standing.version, standing.hands, standing.mean, standing.faults)
    told = name, played, played and results.complete, refusals
    settings = snapshot.live.results.plan.settings
    return {
        "root": "./",
        "account": account._replace(in_queue=None) if snapshot.freeze else account,
        "name": name,
        "allowance": account.allowance,
        "languages": SiteLanguages(settings, account.probes, account.allowance is not None),
        "plan": results.plan,
        "plain_samples": snapshot.plain_samples(),
        "standing": standing,
        "placing": standing and visitors.placing_of(standing),
        "challenges": snapshot.choices.challenges,
        "rivals": visitors.rivals_near(name) if snapshot.choices.challenges else [],
        "late_news": snapshot.late_news(name),
        "unfinished": not results.complete,
        "in_play": visitors.in_play,
        # This changes when the feedback does, and costs far less to work out.
        "feedback_summary": sha256(ascii(told).encode()).hexdigest()[:16],
        "held_up": any(refusals.values()),
        "uploads": newest_first[:_UPLOADS_SHOWN],
        "older": [one for one in older if one.upload.id in last_of_version.values()],
        "last_of_version": last_of_version,
        "counting": accepted[-1] if accepted else None,
        "seated": next((one for one in listed if one.playing), None),
    }


def _listed(snapshot: Snapshot, uploads: list[Upload]) -> list[ListedUpload]:
    """A freeze holds back the results of an entrant's uploads, and not their states."""
    return snapshot.live.versions.listed(uploads, snapshot.versions)


def _refusals(snapshot: Snapshot, name: str) -> dict[str, list[Excluded]]:
    """They tell of an entrant's own uploads, so a freeze does not hold them back."""
    plan = snapshot.live.results.plan
    return {
        "excluded": [one for one in plan.excluded if one.bot == name],
        "turned_away": [one for one in plan.turned_away if one.bot == name],
    }
