"""A challenge is a trial against the version that a rival has playing.

Nothing that it stores holds the rival's name. Its files have `UNNAMED` in that place, and the name
is put in as they are read. So they follow a renaming, and forgetting has nothing to find in them.
"""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from referee.bots.manifest import Bot
from referee.bots.names import MINE
from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.league.admission import intact
from referee.site.trials.opponents import opponent_named, python_samples
from referee.store.moments import Moment
from referee.store.private.trials import Rival
from referee.store.reader import open_results, read_present

UNNAMED = "\ufffcrival\ufffc"


class Paused(BadInput):
    """The league has challenges, but not just now."""


class CalledOff(CannotContinue):
    """It ends a trial by no fault of the tried bot or of the site, and says why to its entrant."""


def why_closed(league: Moment) -> str:
    """The freeze comes before the final, since it hides whether that is over."""
    if not league.settings.challenges:
        return "This league has no challenges."
    if league.state.freeze is not None:
        return "There are no challenges while the standings are frozen."
    if league.state.final and not league.state.final.played:
        return "There are no challenges while the final is being played."
    return ""


def can_be_named(name: str) -> bool:
    """Whether a trial that is asked for against this entry would be against it."""
    return name.strip().casefold() not in (MINE, *python_samples())


def opponent_or_rival(path: Path, name: str, given: str) -> str | Rival:
    """For the trial that `name` asks for. A baseline is never a rival, so nothing pauses it."""
    if not (given.strip() and can_be_named(given)):
        return opponent_named(path, name, given)
    league = read_present(path)
    rival = _spelt(given, league.entries)
    if not league.settings.challenges or rival in league.settings.baselines:
        return opponent_named(path, name, given)
    if rival == name:
        return opponent_named(path, name, MINE)
    if why := why_closed(league):  # whatever the name, since a freeze hides who has joined
        raise Paused(f"{why} You can still try your bot against a sample, a baseline or your own.")
    if not (rival and (version := league.lineup.get(league.ids[rival]))):
        raise BadInput(
            "No bot of that name is playing. Choose one from the standings, or one of these: "
            f"{', '.join([MINE, *python_samples()])}."
        )
    return Rival(league.ids[rival], version)


def why_called_off(league: Moment, rival: Rival) -> str:
    """What would refuse a new challenge also ends one that waits or plays."""
    why = why_closed(league)
    if not why and rival.entry not in league.lineup:
        why = f"{UNNAMED} is no longer playing."
    return why and f"The challenge was called off. {why}"


def bot_of(path: Path, rival: Rival) -> Bot:
    """It plays from the league's own copy, which is kept for as long as the challenge waits."""
    with open_results(path) as results:
        league, version = results.moment, results.version(*rival)
    if why := why_called_off(league, rival):
        raise CalledOff(why)
    if bot := intact(version, league.settings.located(path), path):
        return replace(bot, name=UNNAMED)
    if league.lineup[rival.entry] != rival.version:
        raise CalledOff(f"{UNNAMED} has just handed in a new version. Challenge that one.")
    raise CannotContinue("the copy of its rival's bot is missing")


def name_of(league: Moment, rival: Rival) -> str:
    return next((name for name, entry in league.ids.items() if entry == rival.entry), "your rival")


def with_name(stored: bytes, name: str) -> bytes:
    """For the JSON of a challenge's answer or hands."""
    return stored.replace(UNNAMED.encode(), msgspec.json.encode(plain(name))[1:-1])


def _spelt(given: str, names: Iterable[str]) -> str | None:
    """The name as it is written wins over one in other capitals."""
    alike = [one for one in names if one.strip().casefold() == given.strip().casefold()]
    return min(alike, key=lambda one: one != given.strip(), default=None)
