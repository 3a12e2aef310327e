"""Builds an upload to the site once, and keeps what was found for the rounds in which it plays."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from referee.entries.manifest import Bot, Excluded
from referee.entries.references import uploaded
from referee.entries.versions import copies
from referee.entries.versions.fingerprints import fingerprint
from referee.jobs.admission import admit, terms_of
from referee.jobs.context import Context
from referee.schedule.settings import Settings
from referee.store.inbox import Inbox, Submission


class CheckedUpload(Struct, frozen=True):
    bot: Bot
    source: str
    terms: str = ""  # those under which it passed the start-up check

    def passed_under(self, settings: Settings) -> bool:
        return self.terms == repr(terms_of(settings))


def check(
    context: Context, settings: Settings, inbox: Inbox, upload: Submission
) -> Excluded | None:
    """Says why the upload cannot play. If it can, its copy is kept until `release_copies`."""
    bot = uploaded(inbox.path_of(upload), upload.name, settings.intake)
    if isinstance(bot, Excluded):
        return bot
    # So files that were handed in before are found built, and a copy in play is not replaced.
    bot = replace(bot, fingerprint=fingerprint(bot, None))
    copies.hold(bot, context.path, _holder(upload))
    with context.pool(1) as pool:
        (found,) = admit(context, settings, [bot], {}, pool)
    if not found.refusal:
        record = CheckedUpload(replace(found.bot, copy=""), found.source, repr(terms_of(settings)))
        _record_of(inbox, upload).write_bytes(msgspec.json.encode(record))
    return found.refusal


def release_copies(results: Path, inbox: Inbox, name: str) -> None:
    """Lets go of those of an entrant's uploads that no round will take in."""
    own = inbox.submissions(name)
    accepted = [one for one in own if one.state == "accepted"]
    past = [*accepted[:-1], *(one for one in own if one.state == "rejected")]
    copies.release(results, {_holder(one) for one in past})


def checked(inbox: Inbox, upload: Submission) -> CheckedUpload | None:
    """None for an upload that an earlier release accepted, which a round must build itself."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_record_of(inbox, upload).read_bytes(), type=CheckedUpload)
    return None


def _record_of(inbox: Inbox, upload: Submission) -> Path:
    return inbox.path_of(upload).with_name("checked.json")


def _holder(upload: Submission) -> str:
    """The name of its folder, which is random. Another league may use its id."""
    return Path(upload.file).parent.name
