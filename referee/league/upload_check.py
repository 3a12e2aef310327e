"""Decides whether an upload is accepted, by its test hands, and enters it if it is."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from typing import NamedTuple

from filelock import FileLock
from msgspec.structs import replace

from referee.bots.copies import kept_builds_of
from referee.bots.manifest import Bot, Excluded
from referee.bots.sources import in_authors_terms
from referee.errors import BadInput
from referee.game.match import Deals
from referee.host.process_tree import reports_waits
from referee.host.slips import error_line
from referee.league.admission import rule_out_the_machine
from referee.league.apply import apply
from referee.league.changes import Conflict, Enter, Wanted
from referee.league.context import Context
from referee.league.trying import IN_PLAIN_WORDS, Tryout, admitted, told_to_author
from referee.schedule.matches import MatchRecord
from referee.schedule.settings import Settings
from referee.store.private import PrivateFolder, Upload
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer

TEST_HANDS = 10
_TOO_MANY = TEST_HANDS // 2
# Both are of the bot's own time on the fair clock, so a busy machine makes no test shorter.
_TEST_SECONDS = 10  # enough for one that has finished a hand, and faulted in under half
_LONGEST_SECONDS = 60
_LEAST_MOVES = 3  # before even that ends the test of a bot that has had no fault
_WALL_CLOCK_ALLOWANCE = 10


class Outdated(Conflict):
    """The league has changed under a check, which should be done again."""


@dataclass(frozen=True)
class Provided:
    """Applied before what a slow check has found, it refuses all that if the league moved on."""

    holds: Callable[[Wanted], bool]

    def make(self, wanted: Wanted) -> None:
        if not self.holds(wanted):
            raise Outdated("the league changed while a bot was being checked; try again")


class Faulted(NamedTuple):
    report: Excluded  # for its author, even if it passed
    too_often: bool


def faults_in_test_hands(bot: Bot, settings: Settings) -> Faulted | None:
    """The deals are the same for every upload, so that luck cannot change a verdict.

    It passes only by playing. No move is cut short, so one that never ends is a timeout.
    """
    size = settings.rules.players
    # Where the clock cannot leave out the wait for a core, only a gross overrun is a fault.
    times = 1 if reports_waits() else _WALL_CLOCK_ALLOWANCE
    limits = replace(
        settings.limits,
        move_ms=settings.limits.move_ms * times,
        start_ms=settings.limits.start_ms * times,
        faults_per_match=TEST_HANDS,
    )
    # Matches are as long as the league's, so that a bank has no more hands to last.
    series = min(settings.series, settings.series_per_match)

    def failing() -> bool:
        return 2 * len(tryout.faults) >= max(1, tryout.hands)

    def enough() -> bool:
        hands, faults, seconds = tryout.hands, len(tryout.faults), tryout.seconds
        return (
            hands >= TEST_HANDS
            or faults >= _TOO_MANY
            or (seconds >= _TEST_SECONDS and hands > 0 and not failing())
            or (seconds >= _LONGEST_SECONDS and (faults > 0 or tryout.moves >= _LEAST_MOVES))
        )

    with Tryout(replace(settings, reuse=False), [bot]) as tryout:
        for number in count():
            entries = tuple((seat - number) % size for seat in range(size))
            record = MatchRecord(number, 1, 0, 0, number, 0, 0, series, entries, (1,) * size)
            places = {one: f"first/{number}/{one}" for one in range(series)}
            deals = Deals("first hands", places, f"bot/first/{number}")
            if not tryout.play(record, deals, limits, enough):
                break
    hands, faults = tryout.hands, tryout.faults
    if not faults:
        return None
    ((usual, times),) = Counter(one.in_brief for one in faults).most_common(1)
    fault = next(one for one in faults if one.in_brief == usual)
    if hands == len(faults):
        how_often = f"each of its first {hands} test hands" if hands > 1 else "its first test hand"
    else:
        how_often = f"{len(faults)} of {hands} test hands"
    did = IN_PLAIN_WORDS.get(fault.kind, "faulted") if times == len(faults) else "faulted"
    reason = f"it {did} in {how_often}: {told_to_author(fault, bot)}"
    output = in_authors_terms(fault.stderr, bot) or fault.got
    return Faulted(Excluded(bot.name, reason, output), failing())


def check_upload(context: Context, private: PrivateFolder, upload: Upload) -> None:
    """Accepts or rejects it. Trouble that is not its author's is raised, and leaves it waiting."""

    def is_waiting() -> bool:
        return (upload.id, upload.name) in {one[:2] for one in private.uploads.waiting()}

    with checking_lock(private, upload.name):
        if not is_waiting():
            return
        if upload.name in private.renamings().values():
            raise Outdated(f"{upload.name} is being renamed; try again")
        present = read_present(context.path)
        settings, entry = present.settings.located(context.path), present.entries.get(upload.name)
        if entry and entry.latest and entry.upload == upload.id:
            # An earlier check was killed after it had entered the bot.
            with open_results(context.path) as results:
                version = results.version(present.ids[upload.name], entry.latest)
            private.uploads.accept(upload, version.bot.digest)
            return
        if not settings.sandbox:
            raise BadInput(f"{context.path}: a league that takes uploads must be sandboxed")
        file = private.uploads.path_of(upload)
        kept = kept_builds_of(upload.name, context.path)
        found = admitted(context, settings, file, upload.name, kept)
        faulted = faults_in_test_hands(found, settings) if isinstance(found, Bot) else None
        if faulted and faulted.too_often:
            rule_out_the_machine([faulted.report], settings, context.path)
            found = faulted.report
        if isinstance(found, Bot):
            same = Provided(lambda now: now.settings.conditions == settings.conditions)
            # The staff may reject it until the very transaction that enters it.
            waits = Provided(lambda _: is_waiting())
            try:
                with open_writer(context.path) as output:
                    apply(output, same, waits, Enter(found, "upload", upload.id))
            except Outdated:
                if is_waiting():
                    raise
                return
            if faulted:
                reason, printed = faulted.report.reason, faulted.report.output
                line = error_line(printed, file.name)
                upload = upload._replace(reason=reason, output=printed, line=line)
            private.uploads.accept(upload, found.digest)
        else:
            line = error_line(found.output, file.name) or found.line
            private.uploads.reject(upload, found.reason, found.output, line)


def checking_lock(private: PrivateFolder, name: str) -> FileLock:
    """The site and `update --add` may both check, and one entrant's uploads may share a copy."""
    return FileLock(private.folder / f"{sha256(name.encode()).hexdigest()[:24]}.lock")
