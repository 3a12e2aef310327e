"""The routes for trials. Nobody but its entrant can tell that a trial exists."""

import re
import time
from math import ceil
from typing import BinaryIO, TypeVar

import msgspec
import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.display.pages.hands import Shelf
from referee.display.text import count
from referee.errors import BadInput
from referee.site import access, disk
from referee.site.access import Caller, Endpoints
from referee.site.state import Site
from referee.site.trials import challenges
from referee.site.trials.answer import ANSWER_FILE, HANDS_FILE, OUR_TROUBLE, TrialAnswer, TrialHands
from referee.site.uploads import file_of, label_of
from referee.store.private import PrivateFolder
from referee.store.private.trials import KEPT_HOURS, KEPT_TRIALS, Rival, Trial

T = TypeVar("T")
routes = Endpoints()
_ID = r"\s*[0-9]{1,18}\s*"
_WAITING = 3  # of one entrant's
_AN_HOUR = 120
_REPLACED = "This trial was stopped, because a newer one took its place."
_CLEARED = f"That trial has been cleared away. Your last {KEPT_TRIALS} are kept {KEPT_HOURS} hours."


@routes.add("POST", "/api/trials", access.ENTRANT)
async def start(site: Site, request: Request, caller: Caller) -> Response:
    uploads, private, name = site.require_uploads(), site.private, caller.name
    await trio.to_thread.run_sync(_admit, site, name)

    def add(label: str, contents: BinaryIO, against: str, replaces: int) -> int:
        try:
            opponent = challenges.opponent_or_rival(site.path, name, against)
        except BadInput as error:
            status = 403 if isinstance(error, challenges.Paused) else 400
            raise HTTPException(status, str(error)) from None
        _require_place(private, name, replaces)
        _admit(site, name)
        site.languages().require(label, contents)
        return private.trials.add_trial(name, label, contents, opponent, replaces)

    def add_upload(given: str, against: str, replaces: int) -> int:
        upload = private.uploads.get(_number(given))
        if not upload or upload.name != name:
            raise HTTPException(404, "You have no such upload.")
        if not upload.size:
            raise HTTPException(410, "That upload's file was deleted to make room.")
        with private.uploads.path_of(upload).open("rb") as contents:
            return add(private.uploads.path_of(upload).name, contents, against, replaces)

    async with uploads.receiving(request, name) as form:
        upload, against = form.get("submission"), form.get("against", "")
        if not isinstance(against, str):
            raise HTTPException(400, "Send against as text, and not as a file.")
        given = form.get("replaces", "0")
        if not (isinstance(given, str) and re.fullmatch(_ID, given)):
            raise HTTPException(400, "Send replaces as the id of one of your trials.")
        replaces = int(given)
        async with site.adding_trial:  # so that trials sent together are counted one by one
            if isinstance(upload, str) and "file" not in form:
                number = await trio.to_thread.run_sync(add_upload, upload, against, replaces)
            else:
                file = file_of(form)
                label = label_of(file)
                number = await trio.to_thread.run_sync(add, label, file.file, against, replaces)
    site.wake_runner()
    return JSONResponse({"id": number}, 202)


@routes.add("GET", "/api/trials/{id}", access.ENTRANT)
async def answer(site: Site, request: Request, caller: Caller) -> Response:
    def read() -> dict[str, object]:
        trial, ahead = _own_trial(site.private, request, caller), None
        against = _opponent(site, trial)
        if trial.state == "waiting":
            found = _so_far(site.private, trial, against)
            line = site.private.trials.waiting_trials() if found.advantage is None else []
            ahead = line.index(trial) if trial in line else 0
            if found.hands and ahead < site.health.runner.workers:
                ahead = 0  # it is being played beside them
            said = f"Your trial has {count(ahead, 'other')} before it." if ahead else ""
            found.summary = f"{found.summary} {said}".strip() or "Your trial is running."
        elif trial.state == "broken":
            found = TrialAnswer("failed", OUR_TROUBLE, reason=OUR_TROUBLE)
        elif trial.state == "replaced":
            found = TrialAnswer("failed", _REPLACED, reason=_REPLACED)
        else:
            found = _kept(site.private, trial, against, ANSWER_FILE, TrialAnswer)
        version = trial.against.version if isinstance(trial.against, Rival) else None
        more = {"against": against, "against_version": version, "ahead": ahead}
        return msgspec.structs.asdict(found) | more

    return JSONResponse(await trio.to_thread.run_sync(read))


@routes.add("GET", "/trials/{id}/hands/{hand}", access.ENTRANT)
async def hand(site: Site, request: Request, caller: Caller) -> Response:
    def read() -> TrialHands | None:
        trial = _own_trial(site.private, request, caller)
        if trial.state == "replaced":
            raise HTTPException(410, _REPLACED)
        if trial.state == "cleared" or (site.private.folder / trial.folder / HANDS_FILE).exists():
            return _kept(site.private, trial, _opponent(site, trial), HANDS_FILE, TrialHands)
        return None

    hands, wanted = await trio.to_thread.run_sync(read), request.path_params["hand"]
    if not hands or wanted not in hands.replays:
        raise HTTPException(404, "That trial kept no such hand.")
    picks = sorted(hands.picks, key=lambda pick: str(pick.hand) != wanted)
    shelves = [Shelf("From this trial", "", picks, 0)]
    return HTMLResponse(
        site.render("site_trial.html", root="../../../", hands=hands, shelves=shelves)
    )


def _require_place(private: PrivateFolder, name: str, replaces: int) -> None:
    own = private.trials.trials_of(name)
    if sum(one.state == "waiting" and one.id != replaces for one in own) >= _WAITING:
        said = f"You have {_WAITING} trials waiting. Try again when one of them has ended."
        raise HTTPException(429, said, {"Retry-After": "5"})


def _admit(site: Site, name: str) -> None:
    if out := site.pages.present().out.get(name):
        raise HTTPException(403, f"This entry is {out.status}, so you cannot run a trial.")
    own, now = site.private.trials.trials_of(name), time.time()
    lately = [one.at for one in own if one.at > now - 3600 and one.state != "broken"]
    if len(lately) >= _AN_HOUR:
        wait = ceil(lately[-_AN_HOUR] + 3600 - now)
        again = f"Try again in {count(ceil(wait / 60), 'minute')}."
        said = f"The limit is {_AN_HOUR} trials an hour. {again}"
        raise HTTPException(429, said, {"Retry-After": str(wait)})
    if disk.free_bytes(site.private.folder) < disk.TRIALS_NEED:
        raise HTTPException(503, "Trials are paused, since the league's disk is nearly full.")


def _own_trial(private: PrivateFolder, request: Request, caller: Caller) -> Trial:
    trial = private.trials.trial(_number(request.path_params["id"]))
    if not trial or trial.name != caller.name:
        raise HTTPException(404, f"You have no such trial. One is kept for {KEPT_HOURS} hours.")
    return trial


def _opponent(site: Site, trial: Trial) -> str:
    """A rival has the name that it has now."""
    if isinstance(trial.against, Rival):
        return challenges.name_of(site.pages.present(), trial.against)
    return trial.against


def _so_far(private: PrivateFolder, trial: Trial, against: str) -> TrialAnswer:
    """The last answer is written a moment before the trial ends, and until then is not final."""
    try:
        found = _kept(private, trial, against, ANSWER_FILE, TrialAnswer)
    except HTTPException:
        return TrialAnswer("waiting", "")
    return msgspec.structs.replace(found, state="waiting", verdict=None)


def _kept(private: PrivateFolder, trial: Trial, against: str, file: str, kind: type[T]) -> T:
    try:
        stored = (private.folder / trial.folder / file).read_bytes()
        return msgspec.json.decode(challenges.with_name(stored, against), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        raise HTTPException(410, _CLEARED) from None


def _number(given: str) -> int:
    """0, which nothing has for its id, unless it is a number."""
    return int(given) if re.fullmatch(_ID, given) else 0
