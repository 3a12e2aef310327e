"""What an entry may be called."""

import secrets
from collections.abc import Container, Iterable
from unicodedata import normalize

from referee.errors import BadInput

LONGEST_NAME = 100
_FIRST = (
    "amber azure bold brave bright calm clever coral crimson eager gentle golden hazel indigo "
    "jolly keen lively lucky merry misty nimble olive quick quiet silver sunny swift teal"
)
_SECOND = (
    "badger bison crane dolphin falcon finch fox gecko hare heron ibis koala lark lemur lynx "
    "marten newt orca otter owl panda puffin raven robin seal tiger wombat wren"
)


def tidied(given: str, longest: int = LONGEST_NAME) -> str:
    name = normalize("NFC", given).strip().lstrip("\ufeff")
    if not (name.isprintable() and 0 < len(name) <= longest):
        raise BadInput(f"{given!r:.60} cannot be a name: use 1 to {longest} plain characters")
    return name


def caseless(text: str) -> str:
    return normalize("NFC", " ".join(text.split())).casefold()


def spelt(name: str, known: Iterable[str]) -> str | None:
    alike = {one for one in known if normalize("NFC", one).casefold() == name.casefold()}
    if name in alike:
        return name
    if len(alike) > 1:
        raise BadInput(f"{name} could be {' or '.join(sorted(alike))}; write it as one of those")
    return alike.pop() if alike else None


def pseudonym(taken: Container[str]) -> str:
    """Drawn at random, so that it says nothing about a person or their place on the roster."""
    while True:
        first, second = secrets.choice(_FIRST.split()), secrets.choice(_SECOND.split())
        if (name := f"{first}-{second}-{10 + secrets.randbelow(90)}") not in taken:
            return name
