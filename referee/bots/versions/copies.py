"""The copy from which a confined entry or an archive plays, so that no later edit reaches it."""

import hashlib
import os
import shutil
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from referee.bots import folders
from referee.bots.archives import unpacking
from referee.bots.manifest import Bot
from referee.bots.versions import files
from referee.bots.versions.fingerprints import fingerprint, has_changed

_ADMITTED = "admitted"  # beside an unpacked archive, once it has been built and started
_LOCK = "lock"  # so that no copy is held while it is being removed


def take_copy(bot: Bot, results: Path) -> Bot:
    """The bot with a new copy, and with the fingerprint of that copy."""
    home, folder = Path(bot.path), _folder(results)
    files.private_folder(results).mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    with folders.scratch(folder) as aside:
        copy = Path(aside, home.name)
        _copy(home, copy)
        bot = replace(bot, fingerprint=fingerprint(replace(bot, copy=str(copy)), None))
        place = _place(bot, results)
        folders.remove(place.parent)
        place.parent.mkdir()
        with suppress(FileNotFoundError):  # a withdrawn entry
            copy.rename(place)
    return replace(bot, copy=str(place))


def unpack(bot: Bot, results: Path) -> Bot:
    """An archive's bot with a new copy, which is built where it is, and then kept or discarded."""
    held = unpacking.contents(Path(bot.path))
    bot = with_empty_copy(replace(bot, fingerprint=held.fingerprint), results)
    try:
        unpacking.unpack(Path(bot.path), held, Path(bot.copy))
    except BaseException:
        discard(bot)
        raise
    return bot


def with_empty_copy(bot: Bot, results: Path) -> Bot:
    files.private_folder(results).mkdir(0o700, parents=True, exist_ok=True)
    bot = replace(bot, copy=str(_place(bot, results)))
    discard(bot)
    Path(bot.copy).mkdir(parents=True)
    Path(bot.copy).chmod(0o755)
    return bot


def keep(bot: Bot) -> None:
    Path(bot.copy).with_name(_ADMITTED).touch()


def discard(bot: Bot) -> None:
    folders.remove(Path(bot.copy).parent)


@contextmanager
def unpacked(bot: Bot) -> Iterator[Bot]:
    """Any bot, ready to build, for a command that writes no results."""
    if bot.kind != "archive":
        yield bot
        return
    with folders.scratch() as aside:
        yield replace(unpack(bot, Path(aside, "results")), fingerprint="")


def with_copy(bot: Bot, results: Path) -> Bot:
    """The bot with the copy taken earlier, if that is still there and whole."""
    place = _place(bot, results)
    others = [] if os.path.lexists(place) else place.parent.glob("*")
    # The same files may have been handed in under another name, and a match may be using those.
    earlier = next((one for one in others if one.name != _ADMITTED), None)
    if bot.kind == "archive":
        place = earlier or place
        whole = place.is_dir() and place.with_name(_ADMITTED).exists()
        return replace(bot, copy=str(place)) if whole else bot
    if earlier:
        (shutil.copy2 if earlier.is_file() else os.rename)(earlier, place)
    copied = replace(bot, copy=str(place))
    return bot if has_changed(copied, results) else copied


def hold(bot: Bot, results: Path, holder: str) -> None:
    """Keeps the copy of a bot that is in no round yet, even if that copy is still to be made."""
    holds = _holds(results)
    holds.mkdir(exist_ok=True)
    with FileLock(holds / _LOCK):
        (holds / f"{_key(bot)}.{holder}").touch()


def release(results: Path, holders: Container[str]) -> None:
    for held in _holds(results).glob("*.*"):
        if held.name.partition(".")[2] in holders:
            held.unlink(missing_ok=True)


def discard_unused(bots: Iterable[Bot], results: Path) -> None:
    """Removes every copy but those that are held and those of these bots.

    The bots must include those of every match that is under way, in whichever round.
    """
    folder, holds, wanted = _folder(results), _holds(results), {_key(bot) for bot in bots}
    unused = [copy for copy in folder.glob("*") if copy.name not in wanted]
    if holds.is_dir():  # so an upload may be being checked at this moment
        with FileLock(holds / _LOCK):
            held = {name.partition(".")[0] for name in os.listdir(holds)}
            for copy in unused:
                if copy.name not in held and not copy.name.startswith(folders.SCRATCH):
                    folders.remove(copy)
        return
    for copy in unused:
        folders.remove(copy)
    with suppress(OSError):
        folder.rmdir()
        folder.parent.rmdir()


def finished(bots: Iterable[Bot], results: Path) -> list[tuple[Path, Path]]:
    """The copies that no build is writing, each after the marker that an archive's must have."""
    playing = {_key(bot) for bot in bots if bot.kind != "archive"}
    every = [(copy / _ADMITTED, copy) for copy in sorted(_folder(results).glob("*"))]
    return [(marker, copy) for marker, copy in every if copy.name in playing or marker.exists()]


def unsettled_paths(results: Path) -> list[Path]:
    """What a backup may not take as it finds it."""
    return [_folder(results), _holds(results) / _LOCK]


def _folder(results: Path) -> Path:
    return files.private_folder(results) / "copies"


def _holds(results: Path) -> Path:
    return files.private_folder(results) / "holds"


def _key(bot: Bot) -> str:
    # By name too: a fingerprint leaves out caches, through which one entry could alter its twin.
    return hashlib.sha256(f"{bot.name}\0{bot.fingerprint}".encode()).hexdigest()[:24]


def _place(bot: Bot, results: Path) -> Path:
    return _folder(results) / _key(bot) / Path(bot.path).name


def _copy(home: Path, copy: Path) -> None:
    if home.is_dir():
        copy.mkdir()
    for path in files.walk(home, everything=True):
        target = copy / path.relative_to(home)
        # What we may not read, the bot could not have read either.
        with suppress(FileNotFoundError, PermissionError):
            if path.is_symlink():
                os.symlink(os.readlink(path), target)
            elif path.is_dir():
                target.mkdir()
            else:
                shutil.copy2(path, target, follow_symlinks=False)
                if not target.is_symlink():
                    target.chmod(target.stat().st_mode & 0o777)
