"""Checks and makes the staff's changes. Each returns what to tell whoever made it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from starlette.exceptions import HTTPException

from referee.bots.references import MAX_BOTS
from referee.display.text import count
from referee.errors import BadInput, unknown
from referee.league.changed_settings import Proposal, proposal
from referee.league.context import Context, Unwatched
from referee.site.freeze import set_frozen
from referee.site.times import read_deadline, with_zone
from referee.store.inbox import Inbox
from referee.store.reader import open_results

_REOPEN = "To open them again after it, set a new deadline or give an extension."


class EntryChange(Struct, forbid_unknown_fields=True):
    until: str | UnsetType | None = UNSET
    status: Literal["withdrawn", "disqualified", "playing"] | UnsetType = UNSET
    reason: Annotated[str, Meta(max_length=2000)] | None = None


class LeagueChange(Struct, forbid_unknown_fields=True):
    until: str | UnsetType | None = UNSET
    frozen: bool | UnsetType = UNSET
    final: Annotated[int, Meta(ge=1, le=MAX_BOTS)] | UnsetType = UNSET


class Agreement(Struct, forbid_unknown_fields=True):
    digest: str = ""


class StaffChanges:
    def __init__(self, inbox: Inbox, path: Path, by: str, *, playing: bool) -> None:
        """Unless `playing`, the site has no player."""
        self._inbox, self._path, self._by, self._playing = inbox, path, by, playing

    def to_entry(self, name: str, change: EntryChange) -> str:
        with open_results(self._path) as results:
            plan = results.plan
            names = [*self._inbox.names(), *results.names.values()]
            names += [one.bot for one in plan.excluded]
        if name not in names:
            raise HTTPException(404, unknown("entry", name, dict.fromkeys(names)))
        reason = (change.reason or "").strip()
        if (change.until is UNSET) == (change.status is UNSET):
            raise HTTPException(400, "Send either until, or status and reason.")
        if change.until is not UNSET:
            if reason:
                raise HTTPException(400, "A reason goes with a status. Send until alone.")
            return self._extend(name, _time(change.until))
        assert change.status is not UNSET
        if change.status != "playing" and not reason:
            raise HTTPException(400, "Give a reason. The entrant will see it.")
        if change.status == "playing" and name in plan.out:
            said = f"{name} was taken out by `referee update --drop`. Put it back with --add."
            raise HTTPException(409, said)
        self._inbox.set_status(name, change.status, reason, self._by)
        if change.status == "playing":
            return f"{name} is back in the league, with the hands that it had played."
        return f"{name} is {change.status}. Its hands are kept, in case it is reinstated."

    def to_league(self, change: LeagueChange) -> str:
        if change == LeagueChange():
            raise HTTPException(400, "Send until, frozen or final.")
        inbox, said = self._inbox, []
        until = inbox.deadline() if change.until is UNSET else _time(change.until)
        if change.until is not UNSET:
            self._refuse_opening_in_final(until)
        if change.final is not UNSET:
            self._require_ready_for_final(change.final, until)
        if change.frozen is not UNSET:  # first, so that it hides a final that comes with it
            set_frozen(inbox, self._path, change.frozen)
            what = "Froze the standings" if change.frozen else "Lifted the freeze"
            inbox.record_action(self._by, what)
            said.append("The standings are frozen." if change.frozen else "The freeze is lifted.")
        if change.until is not UNSET:
            what = f"Set the deadline to {with_zone(until)}" if until else "Lifted the deadline"
            inbox.set_deadline(until, self._by, what)
            said.append(
                f"The deadline is {with_zone(until)}." if until else "There is no deadline."
            )
        if change.final is not UNSET:
            if not self._final_under_way():  # or it was sent twice
                what = f"Started the final, to settle {count(change.final, 'place')}"
                inbox.ask_for_final(change.final, until, self._by, what)
            said.append(f"The final is under way, and uploads are closed. {_REOPEN}")
        return " ".join(said)

    def in_file(self) -> dict[str, Any]:
        """What has changed in the tournament file, and what applying it will play."""
        told: dict[str, Any] = {"changes": [], "replay": False, "hands": 0, "news": []}
        told |= {"digest": None, "problem": None}
        try:
            found = self._proposal()
        except BadInput as error:
            said = "The tournament file cannot be applied, so the stored settings stay in force."
            return told | {"problem": str(error), "message": said}
        if not found:
            return told | {"message": "The settings in force are those of the tournament file."}
        told["changes"] = [msgspec.to_builtins(one._asdict()) for one in found.changes]
        told |= {"replay": found.approval.replays, "hands": found.hands, "news": found.news}
        if self._inbox.approved_settings() == _encoded(found):
            return told | {"message": "These changes are being applied."}
        return told | {"digest": found.digest, "message": self._effect(found)}

    def to_settings(self, agreement: Agreement) -> str:
        self._require_player()
        if not agreement.digest:
            raise HTTPException(400, "Send the digest that GET /api/staff/settings gave.")
        if self._final_under_way():
            raise HTTPException(409, "The final is under way. Wait until it has been played.")
        try:
            found = self._proposal()
        except BadInput as error:
            raise HTTPException(409, f"The tournament file cannot be applied: {error}") from None
        if not found:
            raise HTTPException(409, "Nothing differs from the settings in force.")
        if found.digest != agreement.digest:
            said = "The changes are no longer those that you were shown. Look at them again."
            raise HTTPException(409, said)
        keys = ", ".join(one.key for one in found.changes)
        again = ", with everybody playing again" if found.approval.replays else ""
        what = f"Applied the tournament file's {keys}{again}"
        self._inbox.approve_settings(
            _encoded(found), self._by, what, replays=found.approval.replays
        )
        return f"{what}."

    def _proposal(self) -> Proposal | None:
        return proposal(Context(self._path, Unwatched()))

    def _effect(self, found: Proposal) -> str:
        hands = f"up to {count(found.hands, 'hand')}"
        if found.approval.replays:
            whose = ", not even the final's" if self._inbox.final() else ""
            return f"Everybody will play again, {hands}. No hand played so far will count{whose}."
        more = f"It leaves {hands} to play." if found.hands else "There is nothing more to play."
        return f"Applying this replays nothing. {more}"

    def _extend(self, name: str, until: datetime | None) -> str:
        if not until:
            self._inbox.set_extension(name, None, self._by, f"Lifted the extension of {name}")
            return f"{name} has the same deadline as the others."
        self._refuse_opening_in_final(until)
        what = f"Gave {name} an extension until {with_zone(until)}"
        self._inbox.set_extension(name, until, self._by, what)
        if (deadline := self._inbox.deadline()) and deadline < until:
            return f"The deadline for {name} is {with_zone(until)}."
        return f"{what}. It has no effect unless the league's deadline is earlier."

    def _final_under_way(self) -> int | None:
        """The places that it is to settle."""
        final = self._inbox.final()
        return final.places if final and final.state != "done" else None

    def _refuse_opening_in_final(self, until: datetime | None) -> None:
        if (until is None or until > datetime.now(UTC)) and self._final_under_way():
            raise HTTPException(409, "Uploads stay closed until the final has been played.")

    def _require_player(self) -> None:
        if not self._playing:
            raise HTTPException(409, "This site plays nothing. Start it with --submissions.")

    def _require_ready_for_final(self, places: int, until: datetime | None) -> None:
        self._require_player()
        now = datetime.now(UTC)
        if self._final_under_way() not in (None, places):
            raise HTTPException(409, "A final is already under way.")
        if until and until > now:
            raise HTTPException(409, f"The final must wait for the deadline, {with_zone(until)}.")
        for name, own in self._inbox.extensions().items():
            if own > now:
                raise HTTPException(409, f"{name} has an extension until {with_zone(own)}.")
        if waiting := self._inbox.waiting():
            raise HTTPException(409, f"An upload by {waiting[0].name} is still to be checked.")


def _time(given: str | None) -> datetime | None:
    try:
        return None if given is None else read_deadline(given)
    except BadInput as error:
        raise HTTPException(400, f"until: {error}") from None


def _encoded(found: Proposal) -> str:
    return msgspec.json.encode(found.approval).decode()
