"""Takes what `update --add` is given for an entry of the site as that entry's newest upload."""

import tarfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from referee.bots.manifest import Bot, Excluded
from referee.bots.references import find_bots
from referee.bots.versions import files
from referee.errors import BadInput, CannotContinue, Stopped
from referee.league import uploads
from referee.league.context import Context
from referee.schedule.settings import Settings
from referee.store.inbox import Inbox


def as_upload(
    reference: str, settings: Settings, entrants: Iterable[str]
) -> tuple[str, Bot] | None:
    """The entrant after whom this one file or folder is named, and its bot."""
    names = {name.casefold(): name for name in entrants}
    if not names or reference.casefold() in names:
        return None
    found = find_bots([reference], Path(), confined=True, intake=settings.intake)
    both: list[Bot | Excluded] = [*found.bots, *found.excluded]
    for one in () if found.matched else both:
        if name := names.get((one.name if isinstance(one, Bot) else one.bot).casefold()):
            if isinstance(one, Excluded):
                raise BadInput(f"--add {reference}: {one.reason}")
            if one.kind == "sample" or one.overridden:
                raise BadInput(f"--add {reference}: {name} is the name of an entry of the site")
            return name, one
    return None


def hand_in(context: Context, settings: Settings, inbox: Inbox, add: Sequence[str]) -> list[str]:
    """Returns the references, with the entry's name in place of each that was accepted."""
    entrants, rest = {one.name for one in (*inbox.playing(), *inbox.waiting())}, []
    for reference in add:
        if not (found := as_upload(reference, settings, entrants)):
            rest.append(reference)
            continue
        name, bot = found
        try:
            number = _store(inbox, name, Path(bot.path))
            for upload in (one for one in inbox.waiting() if one.id == number):
                uploads.settle(context, settings, inbox, upload)
        except files.TooLarge as error:
            raise BadInput(f"--add {reference}: {error}") from None
        except OSError as error:
            raise CannotContinue(f"could not hand in {reference}: {error}") from None
        (upload,) = (one for one in inbox.submissions(name) if one.id == number)
        if upload.state == "accepted":
            context.watcher.notice(f"Took {reference} as the newest upload of {name}.")
            rest.append(name)
            continue
        context.watcher.notice(f"Rejected {reference} as an upload of {name}: {upload.reason}")
        if context.strict:
            raise Stopped(f"--strict: stopped, since an upload of {name} was rejected")
    return rest


def _store(inbox: Inbox, name: str, path: Path) -> int:
    if not path.is_dir():
        with path.open("rb") as contents:
            return inbox.add(name, path.name, contents)
    with TemporaryFile() as packed:
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for file in files.walk(path):
                archive.add(file, file.relative_to(path), recursive=False)
        packed.seek(0)
        return inbox.add(name, f"{path.name}.tar.gz", packed)
