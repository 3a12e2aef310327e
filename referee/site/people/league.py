"""What inviting needs of a league: its private folder, the names in use, and its address."""

import re
from pathlib import Path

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
