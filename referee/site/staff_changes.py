"""What the staff can do, and the line that each action leaves in History.

A new kind of staff action is written in three places:

1. If it changes the league, a `Change` in `league/changes.py` says how.
2. A method of `StaffChanges` checks the request, and gives `_act` that change with an `Action`,
   which is its record. `routes/staff_actions.py` calls the method.
3. `sentence` says how the record reads.

An action that changes only the private folder needs no `Change`. It is recorded within the same
`private.transaction()`, as those of `routes/staff_people.py` are.
"""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from starlette.exceptions import HTTPException

from referee.bots.names import MINE_IS_TAKEN, folded, is_mine
from referee.bots.references import MAX_BOTS
from referee.display.text import count
from referee.errors import BadInput, unknown
from referee.league import changes
from referee.league.apply import apply
from referee.league.changes import Change, Conflict
from referee.league.forecast import ENDS_FINAL
from referee.league.update import Proposal, proposal
from referee.schedule.plan import Entry, Status
from referee.site.pages.taking_part import has_passed
from referee.site.people.columns import EMAIL
from referee.site.people.forgetting import await_erasing, forgotten_entries, organisers_file
from referee.site.people.league import LONGEST_NAME, tidied
from referee.site.people.renaming import begin_renaming
from referee.site.times import read_deadline, with_zone
from referee.store.moments import Moment, read_moment
from referee.store.private import PrivateFolder, Upload
from referee.store.private.actions import Action
from referee.store.private.database import PATIENCE_SECONDS
from referee.store.reader import read_present
from referee.store.writer import open_writer

_LATE = "To let an entrant hand in late, give an extension once it has been played."
_RANKED_AGAIN = "The final is ranked again, and plays on if that leaves a prize in doubt."
_VERBS = {"withdrawn": "Withdrew", "disqualified": "Disqualified", "playing": "Reinstated"}
_Reason = Annotated[str, Meta(max_length=2000)]
_NO_REASON = "Give a reason. The entrant will see it."


class EntryChange(Struct, forbid_unknown_fields=True):
    until: str | UnsetType | None = UNSET
    status: Status | UnsetType = UNSET
    reason: _Reason | None = None
    name: str | UnsetType = UNSET


class Rejection(Struct, forbid_unknown_fields=True):
    reason: _Reason = ""


class LeagueChange(Struct, forbid_unknown_fields=True):
    until: str | UnsetType | None = UNSET
    frozen: bool | UnsetType = UNSET
    final: Annotated[int, Meta(ge=0, le=MAX_BOTS)] | UnsetType | None = UNSET


class Agreement(Struct, forbid_unknown_fields=True):
    digest: str = ""


class HistoryLine(NamedTuple):
    at: float
    by: str
    what: str


class StaffChanges:
    """Each method returns what to tell whoever asked, or raises `Conflict` or `HTTPException`."""

    def __init__(self, private: PrivateFolder, by: str, *, playing: bool) -> None:
        """Unless `playing`, the site has no runner that would play what is asked for."""
        self._private, self._path, self._by, self._playing = private, private.results, by, playing

    def to_entry(self, name: str, asked: EntryChange) -> str:
        league = read_present(self._path)
        names = dict.fromkeys([*self._private.links.names(), *league.entries])
        if name not in names:
            raise HTTPException(404, unknown("entry", name, names))
        reason, status = (asked.reason or "").strip(), asked.status
        if sum(one is not UNSET for one in (asked.until, asked.name, status)) != 1:
            raise HTTPException(400, "Send either until, or name, or status and reason.")
        if reason and status is UNSET:
            raise HTTPException(400, "A reason goes with a status. Send until or name alone.")
        if name in forgotten_entries(self._private, league):
            raise Conflict(
                f"{name} was forgotten, and its bot and links are erased, so it cannot be "
                "changed or brought back. Invite the person again, as a new entry."
            )
        if name in self._private.renamings().values() or name in self._private.renamings():
            raise Conflict(f"{name} is being renamed. Try again when that is done.")
        if asked.until is not UNSET:
            return self._extend(name, _time(asked.until), league)
        if asked.name is not UNSET:
            return self._rename(name, _new_name(asked.name))
        assert status is not UNSET
        if status != "playing" and not reason:
            raise HTTPException(400, _NO_REASON)
        action = Action("status", name, {"status": status}, reason)
        self._act([changes.SetStatus(name, status)], [action])
        again = f" {_RANKED_AGAIN}" if league.state.final else ""
        if status == "playing" and not league.entries.get(name, Entry()).latest:
            return f"{name} is reinstated, but it has no bot that can play yet."
        if status == "playing":
            return f"{name} is back in the league, with the hands that it had played.{again}"
        return f"{name} is {status}. Its hands are kept, in case it is reinstated.{again}"

    def to_upload(self, upload: Upload, asked: Rejection) -> str:
        if not (reason := asked.reason.strip()):
            raise HTTPException(400, _NO_REASON)
        private = self._private
        # A check enters its bot in a transaction on the results, and only if the upload still
        # waits. So the results are held until the rejection is stored. They are taken second,
        # since others read them while they hold the private folder.
        with ExitStack() as held, private.transaction():
            output = held.enter_context(open_writer(self._path, patience=PATIENCE_SECONDS))
            league = read_moment(held.enter_context(output.transaction()))
            entered = {one.upload for one in league.entries.values()}
            if upload.id in entered or upload not in private.uploads.waiting():
                raise Conflict("That upload is no longer waiting, so it cannot be rejected.")
            private.uploads.reject(upload, f"The staff rejected it: {reason}")
            action = Action("rejection", upload.name, {"upload": upload.id}, reason)
            private.actions.record(self._by, action)
        return f"The upload is rejected, and {upload.name} can see why."

    def to_league(self, asked: LeagueChange) -> str:
        if asked == LeagueChange():
            raise HTTPException(400, "Send until, frozen or final.")
        league, wanted, actions, said = read_present(self._path), list[Change](), [], []
        until = league.state.deadline if asked.until is UNSET else _time(asked.until)
        if asked.final is None:  # first, so that a deadline which comes with it holds
            wanted.append(changes.StopFinal())
            actions.append(Action("final", None, {"places": None}))
            what = "standings and the deadline are" if asked.until is UNSET else "standings are"
            said.append(f"The final is stopped. The {what} back as they were before it.")
        if asked.frozen is not UNSET:
            wanted.append(changes.SetFrozen(asked.frozen))
            actions.append(Action("freeze", None, {"frozen": asked.frozen}))
            said.append("The standings are frozen." if asked.frozen else "The freeze is lifted.")
        if asked.until is not UNSET:
            wanted.append(changes.SetDeadline(until))
            actions.append(Action("deadline", None, {"until": _as_text(until)}))
            said.append(
                f"The deadline is {with_zone(until)}." if until else "There is no deadline."
            )
            if has_passed(until):
                said.append("That has passed, so uploads are closed.")
        if asked.final is not UNSET and asked.final is not None:
            self._require_runner()
            wanted.append(changes.StartFinal(asked.final))
            if not _in_final(league):  # or it was sent twice
                self._require_ready_for_final(league, until)
                actions.append(Action("final", None, {"places": asked.final}))
            said.append(f"The final is under way, and uploads are closed. {_LATE}")
        self._act(wanted, actions)
        if league.state.final and asked.final is UNSET and not read_present(self._path).state.final:
            said.append(ENDS_FINAL)
        return " ".join(said)

    def to_settings(self, agreement: Agreement) -> str:
        self._require_runner()
        if not agreement.digest:
            raise HTTPException(400, "Send the digest that GET /api/staff/settings gave.")
        if _in_final(read_present(self._path)):
            raise Conflict("The final is under way. Wait until it has been played.")
        try:
            found = proposal(self._path)
        except BadInput as error:
            raise Conflict(f"The tournament file cannot be applied: {error}") from None
        if not found:
            raise Conflict("Nothing differs from the settings in force.")
        if found.digest != agreement.digest:
            raise Conflict(
                "The changes are no longer those that you were shown. Look at them again."
            )
        keys = [one.key for one in found.changes]
        action = Action("settings", None, {"keys": keys, "replays": found.replays})
        self._act(found.to_apply, [action])
        return f"{sentence(action)}."

    def _extend(self, name: str, until: datetime | None, league: Moment) -> str:
        state = league.state
        if until and has_passed(until):
            raise HTTPException(400, f"{with_zone(until)} has passed. Choose a later time.")
        if until and state.deadline and until <= state.deadline:
            deadline = with_zone(state.deadline.astimezone(until.tzinfo))
            raise HTTPException(
                400, f"An extension must end after everybody's deadline, which is {deadline}."
            )
        action = Action("extension", name, {"until": _as_text(until)})
        self._act([changes.Extend(name, until)], [action])
        if not until:
            return f"{name} has the same deadline as the others."
        if name in league.out:
            return f"{sentence(action)}. It has no effect unless the entry is reinstated."
        if not state.deadline:
            return f"{sentence(action)}. It has no effect until the league has an earlier deadline."
        late = " A version that it hands in will then play the final's field, for no prize."
        return f"The deadline for {name} is {with_zone(until)}.{late if state.final else ''}"

    def _rename(self, old: str, new: str) -> str:
        if new == old:
            return f"It is called {new} already."
        if organisers_file(self._path, old):  # which would come back as an entry of the old name
            raise Conflict(f"{old} has its name from the organiser's files. Change it there.")
        with self._private.transaction():
            # The old name is not recorded, since it may be what had to go.
            self._private.actions.record(self._by, Action("rename", old))
            begin_renaming(self._private, old, new)
        if (obstacle := await_erasing(self._private)) and self._private.renamings():
            return (
                f"{old} will be called {new}, but the standings do not show it yet: "
                f"{obstacle.rstrip('.')}. A site that takes uploads keeps trying."
            )
        return f"{old} is now called {new}, in its past hands too. Its links still work."

    def _act(self, wanted: Sequence[Change], actions: Sequence[Action]) -> None:
        """History shows a record only once the results have its mark, so a kill parts neither."""
        mark = secrets.token_hex(8) if actions else None
        self._private.actions.record(self._by, *actions, mark=mark)
        with open_writer(self._path, patience=PATIENCE_SECONDS) as output:
            apply(output, *wanted, mark=mark)

    def _require_runner(self) -> None:
        if not self._playing:
            raise Conflict("This site plays nothing. Start it with --submissions.")

    def _require_ready_for_final(self, league: Moment, until: datetime | None) -> None:
        """`StartFinal` would refuse the first two too, but it cannot write a local time."""
        now = datetime.now(UTC)
        if until and until > now:
            raise Conflict(f"The final must wait for the deadline, {with_zone(until)}.")
        for name, entry in league.entries.items():
            if entry.status == "playing" and entry.extension and entry.extension > now:
                raise Conflict(f"{name} has an extension until {with_zone(entry.extension)}.")
        out = league.out
        if waiting := [one for one in self._private.uploads.waiting() if one.name not in out]:
            raise Conflict(
                f"An upload by {waiting[0].name} is still to be checked. Wait for that, or reject "
                "it on the entry's page."
            )


def history(private: PrivateFolder) -> list[HistoryLine]:
    """Oldest first."""
    return [HistoryLine(at, by, sentence(action)) for at, by, action in private.actions.taken()]


def sentence(action: Action) -> str:
    entry = action.entry
    match action.kind, action.values:
        case "status", {"status": status}:
            return f"{_VERBS[status]} {entry}" + (action.reason and f": {action.reason}")
        case "extension", {"until": ""}:
            return f"Lifted the extension of {entry}"
        case "extension", {"until": until}:
            return f"Gave {entry} an extension until {with_zone(datetime.fromisoformat(until))}"
        case "rename", _:
            return f"Renamed the entry that is now {entry}"
        case "rejection", {"upload": upload}:
            why = action.reason and f": {action.reason}"
            return f"Rejected upload {upload}, by {entry}{why}"
        case "deadline", {"until": ""}:
            return "Lifted the deadline"
        case "deadline", {"until": until}:
            return f"Set the deadline to {with_zone(datetime.fromisoformat(until))}"
        case "freeze", {"frozen": frozen}:
            return "Froze the standings" if frozen else "Lifted the freeze"
        case "final", {"places": None}:
            return "Stopped the final"
        case "final", {"places": 0}:
            return "Started the final, for marks alone"
        case "final", {"places": places}:
            return f"Started the final, to settle {count(places, 'place')}"
        case "settings", {"keys": keys, "replays": replays}:
            again = ", with everybody playing again" if replays else ""
            return f"Applied the tournament file's {', '.join(keys) or 'bots'}{again}"
        case "roster", {"links": links}:
            return f"Imported a roster, with {count(links, 'new link')}"
        case "roster undone", {"people": people}:
            return f"Undid an import, which had added {count(people, 'person', 'people')}"
        case "team", _:
            return f"Moved a person to {entry}"
        case "person", _:
            return f"Added a person to {entry}"
        case "link", {"revoked": revoked}:
            return f"{'Revoked' if revoked else 'Replaced'} a link to {entry}"
        case "forget", _:
            return f"Forgot a person in {entry}"
        case "staff", {"name": name, "revoked": revoked}:
            return f"{'Revoked the staff link of' if revoked else 'Made a staff link for'} {name}"
        case "sign-up", {"places": places}:
            return f"Opened sign-up with {count(places, 'place')}" if places else "Closed sign-up"
        case "announcement", {"text": text, "removed": removed}:
            did = "Took down an announcement" if removed else "Posted an announcement"
            return f"{did}: {' '.join(text.split())}" if text else f"{did}, whose text was erased"
        case "note", {"text": text}:
            return str(text)
    return f"Made a change that this release cannot describe ({action.kind})"


def in_file(path: Path) -> dict[str, Any]:
    """What has changed in the tournament file, and what applying it will play."""
    told: dict[str, Any] = {"changes": [], "replay": False, "hands": 0, "news": []}
    told |= {"digest": None, "problem": None}
    try:
        found = proposal(path)
    except BadInput as error:
        said = "The tournament file cannot be applied, so the stored settings stay in force."
        return told | {"problem": str(error), "message": said}
    if not found:
        return told | {"message": "The settings in force are those of the tournament file."}
    told["changes"] = [msgspec.to_builtins(one._asdict()) for one in found.changes]
    told |= {"replay": found.replays, "hands": found.hands, "news": found.news}
    return told | {"digest": found.digest, "message": _effect(found, read_present(path))}


def follow_until_flag(private: PrivateFolder, until: datetime | None) -> None:
    """The same `--until` as last time does nothing, so that a restart undoes no later change."""
    if (flag := _as_text(until and until.astimezone(UTC))) != private.setting("until_flag"):
        with open_writer(private.results, patience=PATIENCE_SECONDS) as output:
            apply(output, changes.SetDeadline(until))
        private.store_setting("until_flag", flag)


def _effect(found: Proposal, league: Moment) -> str:
    hands = f"up to {count(found.hands, 'hand')}"
    if found.replays:
        whose = ", not even the final's" if league.state.final else ""
        return f"Everybody will play again, {hands}. No hand played so far will count{whose}."
    more = f"It leaves {hands} to play." if found.hands else "There is nothing more to play."
    return f"Applying this replays nothing. {more}"


def _in_final(league: Moment) -> bool:
    return bool(league.state.final and not league.state.final.played)


def _time(given: str | None) -> datetime | None:
    try:
        return None if given is None else read_deadline(given)
    except BadInput as error:
        said = str(error)
        raise HTTPException(400, f"{said[0].upper()}{said[1:]}.") from None


def _new_name(given: str) -> str:
    try:
        name = tidied(" ".join(given.split()))
    except BadInput:
        name = ""
    if not any(map(str.isalnum, folded(name))):
        raise HTTPException(
            400, f"Choose a name of 1 to {LONGEST_NAME} plain characters, with a letter or a digit."
        )
    if EMAIL.search(name):
        raise HTTPException(
            400, "That looks like an email address, and the name is public. Choose another."
        )
    if is_mine(name):
        raise Conflict(f"That name cannot be used, since {MINE_IS_TAKEN}. Choose another.")
    return name


def _as_text(time: datetime | None) -> str:
    return time.isoformat() if time else ""
