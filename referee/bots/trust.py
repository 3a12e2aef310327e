"""Which bots are the user's own, and so may run outside the sandbox."""

import os
from collections.abc import Iterable
from pathlib import Path

from referee.bots.manifest import Bot
from referee.errors import BadInput


def config_folder() -> Path:
    """It may not exist yet."""
    given = os.environ.get("XDG_CONFIG_HOME", "")
    # A relative one would let whoever made the current folder write the list.
    return Path(given if os.path.isabs(given) else os.path.expanduser("~/.config"), "referee")


def trusted_list() -> Path:
    return config_folder() / "trusted"


def is_own(bot: Bot, matched: bool = False) -> bool:
    """`matched` says that a pattern found it, where anybody's files may land.

    A command is its user's own because it comes from a tournament file that they chose to run.
    That does not hold for one that was read from a results file.
    """
    if matched:
        return False
    return bot.kind in ("sample", "inline") or _spelling(bot.path) in _listed()


def trust(bots: Iterable[Bot]) -> list[str]:
    """Adds them to the list, and returns the paths that were not in it yet."""
    return trust_paths(bot.path for bot in bots if bot.kind not in ("sample", "inline"))


def trust_paths(paths: Iterable[str]) -> list[str]:
    listed, file = _listed(), trusted_list()
    new = [path for path in dict.fromkeys(paths) if _spelling(path) not in listed]
    for path in new:
        if "\n" in path or "\r" in path:  # each part would be a line, and name another bot
            raise BadInput(f"{path!r} cannot be trusted, since its path holds a line break")
    if not new:
        return []
    try:
        if not file.is_absolute():
            raise BadInput("there is no home folder for the trusted list; set XDG_CONFIG_HOME")
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # One appending write, so that two commands at once lose nothing.
        with file.open("a+b") as lines:
            lines.seek(0)
            unended = lines.read()[-1:] not in (b"", b"\n")
            lines.write(b"\n" * unended + b"".join(os.fsencode(path) + b"\n" for path in new))
    except OSError as error:
        raise BadInput(
            f"cannot write {file}: {error.strerror}; set XDG_CONFIG_HOME to a folder of your own"
        ) from None
    return new


def _listed() -> set[str]:
    """A list that cannot be read trusts nothing."""
    file = trusted_list()
    try:
        lines = file.read_bytes().splitlines() if file.is_absolute() else []
    except OSError:
        return set()
    paths = (line.decode("utf-8-sig", "surrogateescape") for line in lines)
    return {_spelling(path) for path in paths if os.path.isabs(path)}


def _spelling(path: str) -> str:
    """Links are not followed, since a bot's path has none, and a link can be pointed elsewhere."""
    return os.path.normcase(os.path.normpath(path))
