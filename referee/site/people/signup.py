"""Lets whoever has the open link choose a name and get a link of their own."""

from pathlib import Path

from referee.bots.references import MAX_BOTS
from referee.errors import BadInput
from referee.site.people.league import stored_names
from referee.site.people.names import folded, tidied
from referee.store.inbox import Inbox
from referee.store.inbox.links import hashed

LONGEST_CHOSEN_NAME = 40
_FULL = "Every place has been taken. Ask the organiser whether there will be more."


class SignUpRefused(Exception):
    def __init__(self, status: int, said: str) -> None:
        self.status, self.said = status, said


def open_sign_up(inbox: Inbox, places: int) -> str:
    """Returns the code, or nothing if there are no places."""
    if not 0 <= places <= MAX_BOTS:
        raise BadInput(f"sign-up can have from 0 to {MAX_BOTS:,} places")
    inbox.prepare()
    return inbox.open_sign_up(places)


def places_left(inbox: Inbox, code: str) -> int:
    """At least one, or it raises."""
    found = inbox.sign_up()
    if not found or found.code != hashed(code):
        raise SignUpRefused(
            403,
            "This sign-up link does not work. Check that you copied all of it, or ask the "
            "organiser for a new one.",
        )
    if found.taken >= found.places:
        raise SignUpRefused(403, _FULL)
    return found.places - found.taken


def sign_up(path: Path, inbox: Inbox, code: str, given: str) -> tuple[str, str]:
    """Returns the name as it is kept, and the token."""
    places_left(inbox, code)
    try:
        name = tidied(" ".join(given.split()), LONGEST_CHOSEN_NAME)
    except BadInput:
        name = ""
    if not any(map(str.isalnum, folded(name))) or {"/", "\\"} & set(name):
        raise SignUpRefused(
            400,
            f"Choose a name of 1 to {LONGEST_CHOSEN_NAME} characters, with a letter or a digit in "
            "it and no slash.",
        )
    league = stored_names(path)

    def check(invited: list[str]) -> None:
        if folded(name) in map(folded, [*invited, *league.reserved()]):
            raise SignUpRefused(
                409,
                "That name is taken, or differs from a taken one only in capitals or accents. "
                "Choose another. If it is yours and you lost your link, ask the organiser.",
            )
        if len({*invited, *league.stored}) >= MAX_BOTS:
            raise SignUpRefused(403, _FULL)

    if not (token := inbox.take_place(code, name, check)):
        raise SignUpRefused(403, _FULL)
    return name, token
