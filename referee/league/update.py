"""Brings a league into line with its tournament file and its bots' files.

`update` surveys them, admits what is new or changed, applies the changes, and plays. A site does
the same in two steps: the staff apply a `proposal` at once, and its runner calls `check_bots`.
"""

import secrets
import tarfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.bots.files import TooLarge, walk
from referee.errors import BadInput, CannotContinue, Stopped
from referee.league import sandboxing, vouching
from referee.league.admission import discard_unused
from referee.league.apply import apply
from referee.league.changes import (
    Change,
    EndFinal,
    PutSettings,
    Remove,
    SeatLate,
    SetStatus,
    Settle,
    SetUnchecked,
    StartAfresh,
)
from referee.league.context import Context, Unwatched
from referee.league.forecast import Before, Forecast, Preview
from referee.league.lineup import Lineup, origin_of
from referee.league.play import play
from referee.league.pool import Pool
from referee.league.survey import (
    ChangedKey,
    HandIn,
    Survey,
    differences,
    require_same_conditions,
    settings_now,
    stored_settings,
)
from referee.league.upload_check import check_upload
from referee.league.workers import workers_for
from referee.results.settling import further_play
from referee.results.standings import League
from referee.schedule.plan import Settling
from referee.store import files
from referee.store.events import LeagueEvent
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action
from referee.store.reader import Results, open_results, read_present
from referee.store.writer import open_writer


class Request(NamedTuple):
    """The first three hold in every later update too."""

    add: Sequence[str] = ()
    drop: Sequence[str] = ()
    flags: dict[str, Any] = {}  # noqa: RUF012  # as for `read_settings`
    fresh: bool = False
    places: int | None = None  # to settle
    margin: float | None = None
    max_hands: int | None = None


class Proposal(NamedTuple):
    changes: list[ChangedKey]  # of the settings
    replays: bool
    news: list[str]  # of the organiser's bots
    hands: int  # at most
    digest: str  # of the settings and the bots' files, but not of figures that move with play
    to_apply: list[Change]


class NamesInUse(NamedTuple):
    present: list[str]
    matched: set[str]  # those of them that an entrant may take over
    stored: list[str]  # all that ever played


def update(context: Context, request: Request) -> Settling | None:
    """Returns what was to be settled, if anything."""
    path, notice = context.path, context.watcher.notice
    read_present(path)  # so that no lock is made beside another kind of file
    with files.sole_writer(path), context.pool() as pool, open_writer(path, notice) as output:
        vouching.vouch(path, context.trust, notice)
        with open_results(path) as results:
            before, work = Before(results), _Update(context, results, request)
            vouching.require_signed_for(results, work.survey.settings, work.field.bots)
            # This comes first, so that an update that is refused builds and writes nothing.
            forecast = work.foresee(results)
        hand_ins, settings = work.survey.hand_ins, work.survey.settings
        # Those that are in a sandboxed league already need no trust, and so are given none.
        sandboxing.trust_named(context, work.survey.added if settings.sandbox else work.field)
        context = sandboxing.with_later_advice(context, settings, work.field)
        if hand_ins or work.lineup.untried or not forecast.idle:
            if request.fresh:
                sandboxing.require(context, settings, work.field)
            if vouching.convert(output) or hand_ins:
                request = _with_hand_ins_taken(context, request, hand_ins)
                with open_results(path) as results:
                    work = _Update(context, results, request)
                    vouching.require_signed_for(results, work.survey.settings, work.field.bots)
            work.admit(pool)
            with open_results(path) as results:
                forecast = work.foresee(results)
        for said in (*work.survey.notices, *forecast.news(before)):
            notice(said)
        for name in sorted(work.lineup.touched):
            if name in forecast.entries and (refusal := forecast.entries[name].refusal):
                context.advise(name, refusal.output)
        for name, entry in forecast.entries.items():
            if context.strict and entry.refusal and entry.status == "playing":
                raise Stopped(f"--strict: stopped, since {name} was rejected")
        for failed in work.lineup.check_again(forecast.to_play, pool, with_uploads=False):
            raise BadInput(  # this machine may be what has changed
                f"{failed.bot} is unchanged, but no longer starts: {failed.reason}\n"
                "Mend that, or take it out with --drop."
            )
        if hand_ins or not forecast.idle:
            with workers_for(context, work.survey.settings, pool) as workers:
                apply(output, *work.changes(), mark=work.note_in_history(forecast.event))
                discard_unused(path)
                play(context, output, pool, workers=workers)
    if not forecast.to_play and forecast.event.round.number == before.round:
        notice("Nothing to play, so no round was opened.")
    return work.settling


def preview(context: Context, request: Request) -> Preview:
    """Builds nothing and writes nothing, so it supposes that every new version is admitted."""
    with open_results(context.path) as results:
        work = _Update(context, results, request)
        for hand_in in work.survey.hand_ins:
            work.lineup.suppose_uploaded(hand_in.bot)
        found = work.foresee(results).preview(Before(results))
    return found._replace(news=[*work.survey.notices, *found.news])


def proposal(path: Path) -> Proposal | None:
    """What a site's staff could apply, if anything. Builds nothing and writes nothing."""
    with open_results(path) as results:
        stored = stored_settings(results)
        now = settings_now(stored, {})
        if stored.sandbox and not now.sandbox:
            raise BadInput(f"{stored.source}: a league that takes uploads must keep sandbox = true")
        survey = Survey(results, now)
        survey.require_playable_size(path)
        lineup = Lineup(Context(path, Unwatched()), results, survey.settings)
        lineup.follow(survey.found, survey.out)
        lineup.keep_refusals()
        keys, of_bots = differences(stored, survey.settings), lineup.changes()
        if not (keys or of_bots):
            return None
        vouching.require_signed_for(results, survey.settings, survey.found.bots, on_a_site=True)
        replays = any(one.replays for one in keys)
        to_apply: list[Change] = [
            PutSettings(survey.settings),
            *(change for change in of_bots if isinstance(change, Remove)),
            SetUnchecked("all" if replays else "organiser's"),
        ]
        forecast = Forecast(results, [*to_apply, *of_bots])
        if forecast.ends_final:  # at once, though a new bot enters only after its check
            to_apply.append(EndFinal())
        found = forecast.preview(Before(results))
    digest = sha256(msgspec.json.encode([keys, survey.settings, of_bots])).hexdigest()[:32]
    return Proposal(keys, replays, found.news, found.hands, digest, to_apply)


def check_bots(path: Path) -> list[Change]:
    """Admits the organiser's bots under the settings that the staff applied, in this process."""
    with open_results(path) as results:
        moment, survey = results.moment, Survey(results, stored_settings(results))
        vouching.require_signed_for(results, survey.settings, survey.found.bots, on_a_site=True)
        lineup = Lineup(Context(path, Unwatched()), results, survey.settings)
    everybody = moment.state.unchecked == "all"
    lineup.follow(survey.found, survey.out, retry_slow=everybody)
    lineup.admit(None)
    if everybody:
        lineup.check_again(lineup.playing(survey.out), None, with_uploads=True)
    return [*lineup.changes(), SetUnchecked("")]


def names_in_use(path: Path) -> NamesInUse:
    """With those that the tournament file would bring in, if it were applied now."""
    with open_results(path) as results:
        survey = Survey(results, settings_now(stored_settings(results), {}), refuse_clashes=False)
        entries, stored = results.moment.entries, list(results.names.values())
    origins = {name: one.origin for name, one in entries.items() if one.origin}
    for name, _ in survey.found.origins:
        if origins.get(name) not in ("named", "upload"):
            origins[name] = origin_of(name, survey.found, survey.settings)
    return NamesInUse([*origins], {name for name in origins if origins[name] != "named"}, stored)


class _Update:
    """What a request comes to. It keeps no reader, since none may be open when a pool forks."""

    def __init__(self, context: Context, results: Results, request: Request) -> None:
        results.require_original("update it")
        self._path, self._fresh, self._state = context.path, request.fresh, results.moment.state
        self._stored = stored = stored_settings(results)
        if why := stored.design.cannot_go_on:
            raise BadInput(f"{context.path}: {why}")
        if request.flags.get("opponents") is not None and stored.design.shares_deals:
            raise BadInput(
                "--opponents is for a league: a gauntlet's candidates meet the whole field"
            )
        anew = request.fresh and not self._state.hosted
        now = settings_now(stored, request.flags, anew=anew)
        if not request.fresh:
            require_same_conditions(stored, now)
        self.survey = survey = Survey(results, now, request.add, request.drop)
        survey.require_playable_size(context.path)
        out = survey.out
        self.field = survey.found._replace(bots=[b for b in survey.found.bots if b.name not in out])
        if anew:
            survey.settings = sandboxing.decided(context, survey.settings, self.field)
        now = survey.settings
        self.lineup = Lineup(context, results, now)
        self.lineup.follow(survey.found, out, retry_slow=request.fresh)
        sandboxing.require_own(context, now, self.lineup.newcomers(survey.found.matched))
        self.checks_all = now.conditions != stored.conditions or self._state.unchecked == "all"
        self.settling: Settling | None = None
        self._settle = request.places and Settle(request.places, request.margin, request.max_hands)

    def changes(self) -> list[Change]:
        changes: list[Change] = [StartAfresh()] if self._fresh else []
        if self.survey.settings != self._stored:  # whose paths have followed a move
            changes.append(PutSettings(self.survey.settings))
        changes += [SetStatus(*status) for status in self.survey.statuses.items()]
        changes += [*self.lineup.changes(), SetUnchecked("")]
        if self._state.final:
            changes.append(
                SeatLate({one.name for one in PrivateFolder(self._path).uploads.waiting()})
            )
        return [*changes, self._settle] if self._settle else changes

    def admit(self, pool: Pool) -> None:
        self.lineup.admit(pool)
        if self.checks_all:
            self.lineup.check_again(self.lineup.playing(self.survey.out), pool, with_uploads=True)

    def foresee(self, results: Results) -> Forecast:
        """Refuses what would leave no table. What is settled already is not asked for again."""
        forecast = Forecast(results, self.changes())
        event = forecast.event
        forecast.require_a_table()
        if self._settle and (asked := event.state.settling):
            self.settling = asked
            pending = self.lineup.untried or self.survey.hand_ins
            if results.complete and not (event.opens_round or pending):
                plan = replace(results.plan, settling=asked)
                if not further_play(League(plan, results.names, results.summaries()), asked):
                    self._settle = None
                    return Forecast(results, self.changes())
        return forecast

    def note_in_history(self, event: LeagueEvent) -> str | None:
        """On a site, an update is a staff action. Returns the mark with which to apply it."""
        if not self._state.hosted:
            return None
        statuses = self.survey.statuses
        actions = [Action("status", name, {"status": statuses[name]}) for name in statuses]
        keys = [one.key for one in differences(self._stored, self.survey.settings)]
        if keys or self._fresh or event.entries.keys() & self.lineup.touched:
            actions.append(Action("settings", None, {"keys": keys, "replays": self._fresh}))
        if not actions:
            return None
        mark = secrets.token_hex(16)
        PrivateFolder(self._path).actions.record("referee update", *actions, mark=mark)
        return mark


def _with_hand_ins_taken(context: Context, request: Request, hand_ins: list[HandIn]) -> Request:
    """One that was accepted is then added by its entrant's name, which undoes a withdrawal."""
    names = {one.reference: one.bot.name for one in hand_ins if _hand_in(context, one)}
    given = {one.reference for one in hand_ins}
    return request._replace(
        add=[*(one for one in request.add if one not in given), *names.values()]
    )


def _hand_in(context: Context, given: HandIn) -> bool:
    """Makes it the entrant's newest upload, and says whether that was accepted."""
    private, reference, name = PrivateFolder(context.path), given.reference, given.bot.name
    try:
        number = _store_upload(private, name, Path(given.bot.path))
        for upload in (one for one in private.uploads.waiting() if one.id == number):
            check_upload(context, private, upload)
    except TooLarge as error:
        raise BadInput(f"--add {reference}: {error}") from None
    except OSError as error:
        raise CannotContinue(f"could not hand in {reference}: {error}") from None
    (upload,) = (one for one in private.uploads.of(name) if one.id == number)
    if upload.state == "accepted":
        context.watcher.notice(f"Took {reference} as the newest upload of {name}.")
        return True
    context.watcher.notice(f"Rejected {reference} as an upload of {name}: {upload.reason}")
    if context.strict:
        raise Stopped(f"--strict: stopped, since an upload of {name} was rejected")
    return False


def _store_upload(private: PrivateFolder, name: str, path: Path) -> int:
    if not path.is_dir():
        with path.open("rb") as contents:
            return private.uploads.add(name, path.name, contents)
    with TemporaryFile() as packed:
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for file in walk(path):
                archive.add(file, file.relative_to(path), recursive=False)
        packed.seek(0)
        return private.uploads.add(name, f"{path.name}.tar.gz", packed)
