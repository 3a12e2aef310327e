"""What inviting needs to know of a league."""

import re
from pathlib import Path
from typing import NamedTuple

from referee.bots import samples
from referee.errors import BadInput
from referee.league.current_entries import Amendments, reread
from referee.league.playing import located
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results


class LeagueNames(NamedTuple):
    present: list[str]
    matched: set[str]  # those of them that an entrant may take over
    stored: list[str]  # all that ever played

    def reserved(self) -> list[str]:
        return [*self.present, *self.stored, *samples.names()]


def require_league(results: Results) -> None:
    results.require_original("take uploads")
    design = results.plan.design
    if design.keeps_deals:
        raise BadInput(f"{results.path}: a gauntlet takes no uploads, since its deals stay in use")
    if design.cannot_go_on:
        raise BadInput(f"{results.path}: takes no uploads: {design.cannot_go_on}")


def inbox_of(path: Path) -> Inbox:
    with open_results(path) as results:
        require_league(results)
        return Inbox(results)


def league_names(path: Path) -> LeagueNames:
    with open_results(path) as results:
        entries = reread(results, located(results.plan, path), Amendments(), fresh=True).entries
        stored = list(results.names.values())
    present = [*(bot.name for bot in entries.bots), *(gone.bot for gone in entries.excluded)]
    return LeagueNames(present, set(entries.matched), stored)


def stored_names(path: Path) -> LeagueNames:
    """Without reading the tournament file, which the organiser may be in the middle of editing."""
    with open_results(path) as results:
        excluded = [gone.bot for gone in results.plan.excluded]
        return LeagueNames(excluded, set(), list(results.names.values()))


def check_url(url: str | None) -> None:
    if url and not re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url):
        raise BadInput(f"--url: {url!r} is not an address such as https://league.example.org")


def keep_url(inbox: Inbox, url: str | None) -> str:
    """Prepares the inbox, and returns the public address. With no `url`, the last one holds."""
    check_url(url)
    inbox.prepare()
    if url is not None:
        inbox.store_settings(url=url.rstrip("/"))
    return inbox.public_url()
