"""Builds and tests an upload to the site once, and keeps what was found for later rounds."""

import os
import shlex
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from referee.bots.manifest import Bot, Excluded
from referee.bots.references import is_upload, uploaded
from referee.bots.versions import copies
from referee.bots.versions.fingerprints import fingerprint
from referee.errors import BadInput, CannotContinue
from referee.league.admission import admit, rule_out_the_machine, terms_of
from referee.league.context import Context
from referee.league.first_hands import FirstHands, refusal_after
from referee.schedule.settings import Settings
from referee.store.inbox import Inbox, Submission
from referee.store.reader import Results


class CheckedUpload(Struct, frozen=True):
    bot: Bot
    source: str
    terms: str = ""  # those under which it passed the start-up check

    def passed_under(self, settings: Settings) -> bool:
        return self.terms == repr(terms_of(settings))


def require_inbox(results: Results) -> None:
    """Without its folder, a league would look as if every entrant had left."""
    folder = Inbox(results).folder
    if not os.path.isdir(folder) and any(is_upload(one.bot) for one in results.lineup()):
        raise BadInput(
            f"{results.path}: its entrants' uploads and links are missing. They belong in the "
            f"hidden folder {folder.parent}, which `cp -r *` leaves out. Put that folder back.\n"
            f"If it is lost for good, run `mkdir -p -m 700 {shlex.quote(str(folder.parent))} "
            f"{shlex.quote(str(folder))}`. The next round then withdraws every entrant, until "
            "you invite them again and they hand in their bots."
        )


def settle(context: Context, settings: Settings, inbox: Inbox, upload: Submission) -> None:
    """Accepts or rejects it. Trouble that is not its author's is raised, and leaves it waiting."""
    # The site and `update --add` may both check, and one entrant's uploads may share a copy.
    with checking_lock(inbox, upload.name):
        if upload.id not in {one.id for one in inbox.waiting()}:
            return
        refusal = _check(context, settings, inbox, upload)
        if not refusal:
            inbox.accept(upload)
        elif refusal.output.startswith("bwrap: "):
            raise CannotContinue(f"the sandbox did not start: {refusal.output[:300]}")
        else:
            inbox.path_of(upload).open("rb").close()  # a file that we lost is no fault of theirs
            inbox.reject(upload, refusal.reason, refusal.output)
        _release_copies(context.path, inbox, upload.name)


def checking_lock(inbox: Inbox, name: str) -> FileLock:
    return FileLock(inbox.folder / f"{sha256(name.encode()).hexdigest()[:24]}.lock")


def _check(
    context: Context, settings: Settings, inbox: Inbox, upload: Submission
) -> Excluded | None:
    """Says why the upload cannot play. If it can, its copy is kept until `_release_copies`."""
    bot = uploaded(inbox.path_of(upload), upload.name, settings.intake)
    if isinstance(bot, Excluded):
        return bot
    # So files that were handed in before are found built, and a copy in play is not replaced.
    bot = replace(bot, fingerprint=fingerprint(bot, None))
    copies.hold(bot, context.path, _holder(upload))
    with context.pool(1) as pool:
        (found,) = admit(context, settings, [bot], {}, pool)
        refusal = found.refusal
        if not refusal:
            (refusal,) = pool.map(refusal_after, [FirstHands(found.bot, settings)])
            if refusal:
                rule_out_the_machine([refusal], settings, context.path)
    if not refusal:
        record = CheckedUpload(replace(found.bot, copy=""), found.source, repr(terms_of(settings)))
        _record_of(inbox, upload).write_bytes(msgspec.json.encode(record))
    return refusal


def _release_copies(results: Path, inbox: Inbox, name: str) -> None:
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
