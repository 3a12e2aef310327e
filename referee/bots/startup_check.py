"""Before play, each bot is built and started once. One that fails is excluded, with the reason."""

from functools import partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.bots import copies, files, folders, samples
from referee.bots.build import build, too_large
from referee.bots.edits import source_stamps
from referee.bots.kept_builds import build_once
from referee.bots.likeness import likeness_of
from referee.bots.manifest import Bot, Excluded
from referee.bots.requirements.installing import install
from referee.bots.sources import in_authors_terms
from referee.bots.versions import Listing, Written, digest_from, listing, written_since
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.game.rules import Rules
from referee.game.view import SeatView, hello
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox

_SLOW_SECONDS = 1


class StartupCheck(NamedTuple):
    bots: list[Bot]  # with one home, so that their builds must not overlap
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    kept: Path | None = None  # their entrant's kept builds


class Admission(NamedTuple):
    bot: Bot  # with its digest, and ready to play unless it was refused
    refusal: Excluded | None
    written: Written


def by_home(bots: list[Bot]) -> list[list[Bot]]:
    homes: dict[Path, list[Bot]] = {}
    for bot in bots:
        homes.setdefault(samples.home_of(bot), []).append(bot)
    return list(homes.values())


def run_check(check: StartupCheck) -> list[Bot | Excluded]:
    """Builds and starts each bot where it lies, and makes no version of it."""
    faults: dict[tuple[str, ...], Fault | None] = {}
    for bot in check.bots:
        if bot.build not in faults:
            faults[bot.build] = build(bot, check.limits, check.sandbox)
    return [started(bot, faults[bot.build], check) for bot in check.bots]


def check_versions(check: StartupCheck, written: list[Written], results: Path) -> list[Admission]:
    """The same, and gives each the digest of the very files that were checked."""
    began, pairs = monotonic(), list(zip(check.bots, written, strict=True))
    try:
        if copies.is_needed(check.bots[0], check.sandbox):
            builds: _Builds = {}
            done = [_check_copy(bot, own, check, results, builds) for bot, own in pairs]
        else:
            done = _check_in_place(pairs, check, results)
    except files.TooLarge as error:
        done = [_unread(bot, own, str(error)) for bot, own in pairs]
    slow = monotonic() - began > _SLOW_SECONDS
    return [
        Admission(bot, refusal and replace(refusal, digest=bot.digest, slow=slow), own)
        for bot, refusal, own in done
    ]


def _check_in_place(
    pairs: list[tuple[Bot, Written]], check: StartupCheck, results: Path, *, again: bool = False
) -> list[Admission]:
    """Also notes which of its files each bot wrote itself."""
    stamps = [source_stamps(bot, written, results) for bot, written in pairs]
    before = [listing(bot, written, results) for bot, written in pairs]
    verdicts = run_check(check)
    done, edited = [], False
    for (bot, written), was, own, verdict in zip(pairs, stamps, before, verdicts, strict=True):
        if bot.kind != "sample":
            now = source_stamps(bot, written, results)
            new = set() if bot.build else now.keys() - was.keys()  # a build may generate some
            theirs = set() if again else new | {name for name in was if now.get(name) != was[name]}
            written = written_since(bot, own, written, results, theirs)
            edited = edited or bool(theirs)
        bot = replace(verdict if isinstance(verdict, Bot) else bot, digest=digest_from(bot, own))
        bot = replace(bot, likeness=likeness_of(bot, written, results))
        done.append(Admission(bot, verdict if isinstance(verdict, Excluded) else None, written))
    if not edited:
        return done
    # Its author may have saved a file meanwhile. One that changes again is the bot's own doing.
    pairs = [(bot, one.written) for (bot, _), one in zip(pairs, done, strict=True)]
    return _check_in_place(pairs, check, results, again=True)


_Builds = dict[tuple[str, ...], tuple[Listing, Path]]  # by command: of which files, and where


def _check_copy(
    bot: Bot, written: Written, check: StartupCheck, results: Path, builds: _Builds
) -> Admission:
    if bot.likeness and (ready := copies.built(bot, results)):
        return _admission(ready, started(ready, None, check), written)
    try:
        with copies.taking(bot, results) as new:
            own = listing(new, written, results)
            new = replace(new, digest=digest_from(new, own))
            new = replace(new, likeness=likeness_of(new, written, results))
            if ready := copies.built(new, results):
                return _admission(ready, started(ready, None, check), written)
            new = copies.put_in_place(new, results)
            verdict = started(new, _build_copy(new, own, check, builds), check)
            if isinstance(verdict, Excluded):
                copies.discard(new)
                return Admission(replace(new, copy=""), verdict, written)
            copies.mark_built(new)
            builds[new.build] = own, Path(new.copy)
            return Admission(verdict, None, written)
    except BadInput as error:
        return _unread(bot, written, str(error).removeprefix(f"{bot.path}: "))


def _build_copy(bot: Bot, own: Listing, check: StartupCheck, builds: _Builds) -> Fault | None:
    """One folder that is entered with several sets of parameters is built once."""
    if bot.build and bot.build in builds and builds[bot.build][0] == own:
        folders.remove(Path(bot.copy))
        copies.copy_files(builds[bot.build][1], Path(bot.copy))
        return None
    afresh = partial(_build_within_limits, bot, check)
    return build_once(bot, check.kept, afresh) if check.kept else afresh()


def _build_within_limits(bot: Bot, check: StartupCheck) -> Fault | None:
    return build(bot, check.limits, check.sandbox) or too_large(bot)


def _admission(bot: Bot, verdict: Bot | Excluded, written: Written) -> Admission:
    if isinstance(verdict, Bot):
        return Admission(verdict, None, written)
    return Admission(bot, verdict, written)


def _unread(bot: Bot, written: Written, reason: str) -> Admission:
    bot = replace(bot, digest=digest_from(bot, {}), copy="")
    return Admission(bot, Excluded(bot.name, reason), written)


def started(bot: Bot, fault: Fault | None, check: StartupCheck) -> Bot | Excluded:
    """`fault` is its build's."""
    found = fault or install(bot, check.limits) or run_async(_greet, bot, check)
    if isinstance(found, Bot):
        return found
    output = found.stderr if fault else in_authors_terms(found.stderr, bot)
    return Excluded(bot.name, found.in_brief, output or found.got, line=found.line)


async def _greet(bot: Bot, check: StartupCheck) -> Bot | Fault:
    async with hosting(check.limits, check.sandbox) as seat:
        player = seat(samples.program_of(bot), bot.wire)
        fault = await player.start(hello(check.rules, 0, 0, asdict(check.limits)))
        await player.leave(SeatView(0).bye())
    return fault or replace(bot, reuse=player.offers_reuse)
