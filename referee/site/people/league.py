"""What inviting needs of a league: its private folder, the names in use, and its address."""

import re
import secrets
from collections.abc import Container, Iterable
from pathlib import Path
from unicodedata import normalize

from referee.bots import samples
from referee.errors import BadInput
from referee.league.apply import apply
from referee.league.changes import Host
from referee.league.update import NamesInUse, names_in_use
from referee.store.private import PrivateFolder
from referee.store.private.database import PATIENCE_SECONDS
from referee.store.reader import Results, open_results, read_present
from referee.store.writer import open_writer


def require_league(results: Results) -> None:
    results.require_original("take uploads")
    design = results.plan.design
    if design.keeps_deals:
        raise BadInput(f"{results.path}: a gauntlet takes no uploads, since its deals stay in use")
    if design.cannot_go_on:
        raise BadInput(f"{results.path}: takes no uploads: {design.cannot_go_on}")


def private_of(path: Path) -> PrivateFolder:
    """Refuses a league that can have no entrants, and one that has lost them."""
    with open_results(path) as results:
        require_league(results)
    private = PrivateFolder(path)
    private.require()
    return private


def host(private: PrivateFolder) -> None:
    """Call it before a person, link or upload is stored. From then on the folder is required."""
    private.prepare()
    if not read_present(private.results).state.hosted:
        with open_writer(private.results, patience=PATIENCE_SECONDS) as output:
            apply(output, Host())


def league_names(path: Path) -> NamesInUse:
    """A forgotten entry that never had a bot keeps its name too, since it is still withdrawn."""
    return names_in_use(path)._replace(stored=list(read_present(path).entries))


def stored_names(path: Path) -> NamesInUse:
    """Without reading the tournament file, which the organiser may be in the middle of editing."""
    entries = read_present(path).entries
    present = [name for name, one in entries.items() if one.origin or one.refusal]
    return NamesInUse(present, set(), list(entries))


def reserved(league: NamesInUse) -> list[str]:
    """The names that a new entry may not take. It may take over a bot that a pattern found."""
    names = [*league.present, *league.stored, *samples.names()]
    return [name for name in names if name not in league.matched]


def check_url(url: str | None) -> None:
    if url and not re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url):
        raise BadInput(f"--url: {url!r} is not an address such as https://league.example.org")


def keep_url(private: PrivateFolder, url: str | None) -> str:
    """Returns the public address. With no `url`, the last one holds."""
    if url is not None:
        private.store_setting("url", url.rstrip("/"))
    return private.public_url()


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


def is_pseudonym(name: str) -> bool:
    found = re.fullmatch(r"(\w+)-(\w+)-\d\d", name)
    return bool(found and found[1] in _FIRST.split() and found[2] in _SECOND.split())


def pseudonym(taken: Container[str]) -> str:
    """Drawn at random, so that it says nothing about a person or their place on the roster."""
    while True:
        first, second = secrets.choice(_FIRST.split()), secrets.choice(_SECOND.split())
        if (name := f"{first}-{second}-{10 + secrets.randbelow(90)}") not in taken:
            return name
