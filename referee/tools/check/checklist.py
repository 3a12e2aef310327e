"""The conformance checklist."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import trio
from msgspec import structs

from referee.bots.build import preparing, too_large
from referee.bots.manifest import Bot, Excluded, Intake
from referee.bots.references import Entries, as_text, find_bots
from referee.bots.samples import program_of
from referee.bots.startup_check import by_home
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.game.match import Ask, Deals, Match
from referee.game.presets import DEFAULT, PRESETS, resolve
from referee.game.rules import Rules
from referee.host.diagnosis import excerpt, other_wire, wrong_wire
from referee.host.event_loop import run_async
from referee.host.launch import launch
from referee.host.limits import Limits
from referee.host.link import Link
from referee.host.log import Log
from referee.host.player import EXIT_SECONDS, Player, hosting
from referee.host.process import Process
from referee.league import sandboxing
from referee.league.context import Context
from referee.protocol import ENCODERS, LineTooLong
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import Flags, GivenSettings, is_tournament_file
from referee.tools.check.handing_in import UNCONFINED, past_upload_limit
from referee.tools.check.matches import (
    NEW_EVENT,
    NEW_KEY,
    NEW_TYPE,
    Notes,
    Novelty,
    keeps_promise,
    short_match,
)

_AFRESH = "starts afresh when it is kept running"
_UPLOAD = "can be handed in"
_NO_JOKERS = (
    "It cannot play with jokers. That matters only in a game that has them; to see why, check it "
    "with --rules {}."
)
_MOST_MATCHES = 12  # under one set of rules, in search of every situation
_FLUSH = "Its reply arrived only when it exited. Flush stdout after every line."


class Item(NamedTuple):
    title: str
    passed: bool | None = None  # None if an earlier failure left it untried
    note: str = ""
    fault: Fault | None = None
    warning: str = ""


class Checklist(NamedTuple):
    bot: str
    items: list[Item]
    advice: str = ""  # if it failed in the sandbox

    @property
    def failures(self) -> list[Item]:
        return [item for item in self.items if item.passed is False]

    @property
    def warnings(self) -> list[Item]:
        return [item for item in self.items if item.warning]


class Exam(NamedTuple):
    settings: Settings
    games: list[list[Rules]]  # each game at each table size to try
    jokers_asked_for: bool = True  # or else a bot written for the 52 cards still passes
    upload_mb: int | None = None  # if the rules are those of a site that takes uploads


def exam_for(flags: Flags) -> Exam:
    """If no preset or tournament file is named, it covers every preset."""
    only, size = flags.get("preset"), flags.get("table_size")
    presets = [only] if only else _presets_for(size)
    given = GivenSettings(None, flags | {"preset": presets[0]})
    settings = structs.replace(given.settings(), series_per_match=given.series_a_match)
    if not only:
        return Exam(settings, [_sizes_of(name, size) for name in presets], jokers_asked_for=False)
    rules = settings.rules
    game = [rules] if is_tournament_file(only) else _sizes_of(rules.preset, size)
    return Exam(settings, [game], upload_mb=given.upload_mb)


def check_all(
    context: Context, references: Sequence[str], exam: Exam
) -> tuple[list[Checklist], bool]:
    """The checklists by name, and whether a glob found any of the bots."""
    settings = exam.settings
    entries = _find(references, settings.intake, sandboxed=settings.sandbox is not None)
    way_round = ""
    if exam.upload_mb and settings.sandbox:
        with suppress(BadInput):  # a student's machine may have no sandbox
            settings.sandbox.require()
            settings = structs.replace(settings, sandbox_asked=True)
            way_round = "The site runs it in the same way."
    exam = exam._replace(settings=sandboxing.decide(context, settings, entries))
    context = sandboxing.with_advice(context, exam.settings, entries, way_round)
    for notice in entries.notices:
        context.watcher.notice(notice)
    checklists = [
        Checklist(gone.bot, [Item("is a usable entry", False, "", Fault("start", gone.reason))])
        for gone in entries.excluded
    ]
    context.watcher.stage("Checking", len(entries.bots))
    with context.pool() as pool:
        examined = pool.map(partial(examine, exam), by_home(entries.bots))
        for checklist in chain.from_iterable(examined):
            output = "\n".join(one.fault.stderr for one in checklist.failures if one.fault)
            said = context.advice_for(checklist.bot, output) if checklist.failures else ""
            checklists.append(checklist._replace(advice=said))
            context.watcher.advance()
    return sorted(checklists, key=lambda checklist: checklist.bot), bool(entries.matched)


def _find(references: Sequence[str], intake: Intake, *, sandboxed: bool) -> Entries:
    """Among several, an entry that is there but unusable fails alone, as under a glob."""
    usable, unusable = [], []
    for reference in references:
        try:
            if len(references) > 1 and os.path.exists(reference):
                find_bots([reference], Path(), sandboxed=sandboxed)
            usable.append(reference)
        except BadInput as error:
            name = as_text(Path(reference))
            unusable.append(Excluded(name, str(error).removeprefix(name).lstrip(":/\\ ")))
    entries = find_bots(usable, Path(), sandboxed=sandboxed, intake=intake)
    entries.excluded.extend(unusable)
    return entries


def _presets_for(table_size: int | None) -> list[str]:
    """If none seats so many, the default is left to refuse it."""
    fit = [name for name, preset in PRESETS.items() if table_size in (None, *preset.players)]
    return fit or [DEFAULT]


def _sizes_of(preset: str, only: int | None) -> list[Rules]:
    """A preset at one size, or else at its smallest, next and largest tables."""
    sizes = [only] if only else PRESETS[preset].players
    return [resolve(preset, size) for size in sorted({*sizes[:2], sizes[-1]})]


def examine(exam: Exam, bots: list[Bot]) -> list[Checklist]:
    """The bots have one home, so their builds must not overlap."""
    checklists = []
    for found in bots:
        with preparing(found, exam.settings.limits, exam.settings.sandbox) as (bot, fault):
            checklists.append(run_async(_examine, bot, exam, too_large(bot) or fault))
    return checklists


async def _examine(bot: Bot, exam: Exam, unbuilt: Fault | None) -> Checklist:
    async with hosting(exam.settings.limits, exam.settings.sandbox) as sit:
        examiner = _Examiner(bot, exam, partial(sit, program_of(bot)))
        await examiner.run(unbuilt)
    return Checklist(bot.name, list(examiner.items.values()))


class _Examiner:
    def __init__(self, bot: Bot, exam: Exam, sit_on: Callable[[str], Player]) -> None:
        self._bot, self._exam = bot, exam
        self._sit_on, self._sit = sit_on, partial(sit_on, bot.wire)
        self._settings, self._limits = exam.settings, exam.settings.limits
        self._rules = _short(exam.games[0][0])
        self._match = Match(
            self._rules, structs.asdict(self._limits), Deals.casual("check", series=1000)
        )
        self._notes = Notes()
        self._offers_reuse = False
        self._moves_a_match: dict[str, float] = {}  # in a real one, by preset
        titles = ["builds", "starts", "answers hello", "flushes its output", "plays legal moves"]
        titles += [f"copes with {game[0].preset}" for game in exam.games]
        titles += ["ignores unknown keys", "ignores unknown message types and events"]
        titles += ["keeps time", "leaves stdout clean", "exits on bye", "exits at end of input"]
        titles = [_UPLOAD] * bool(exam.upload_mb) + titles
        self.items = {title: Item(title) for title in titles}

    async def run(self, fault: Fault | None) -> None:
        """`fault` is that of its build."""
        if upload_mb := self._exam.upload_mb:
            refusal = past_upload_limit(self._bot, upload_mb)
            warning = "" if refusal or self._settings.sandbox else UNCONFINED
            self.items[_UPLOAD] = Item(_UPLOAD, not refusal, "", refusal, warning)
        if not self._mark("builds", fault, "" if self._bot.build else "nothing to build"):
            return
        if not (await self._greets() and await self._plays()):
            return
        for game in self._exam.games:
            await self._copes(game)
        await self._ignores("ignores unknown keys", "keys", f"the key {NEW_KEY} in every map")
        await self._ignores(
            "ignores unknown message types and events",
            "types",
            f"the message {NEW_TYPE} before the turn, and the event {NEW_EVENT} in it",
        )
        if self._offers_reuse:
            rules = replace(self._rules, hands=min(5, self._exam.games[0][0].hands))
            self._mark(_AFRESH, *await keeps_promise(self._sit, rules, self._limits))
        self._keeps_time()
        await self._exits("exits on bye", bye=True)
        await self._exits("exits at end of input", bye=False)
        stray = self._notes.stray
        advice = "Print to stderr: text on stdout with no newline would spoil the next reply."
        fault = Fault(
            "protocol", "printed a line that is no message", got=excerpt(stray), cause=advice
        )
        self._mark("leaves stdout clean", fault if stray else None)

    def _mark(self, title: str, fault: Fault | None, note: str = "") -> bool:
        self.items[title] = Item(title, fault is None, note, fault)
        return fault is None

    async def _greets(self) -> bool:
        player = self._sit()
        fault = await player.start(self._match.hello(0))
        await player.aclose()
        self._offers_reuse = player.offers_reuse
        if fault and fault.asked and self._bot.wire == "msgpack":
            line = ENCODERS["msgpack"](self._match.hello(0)).decode()
            fault.asked = f"{line[:24]}…, which is base64 of the msgpack for {fault.asked}"
        if fault and fault.kind == "start" and await self._greets_on_other_wire(fault):
            self._mark("starts", None)
            return self._mark("answers hello", fault)
        if fault and (not fault.asked or (fault.exit and not fault.got)):
            return self._mark("starts", fault)
        self._mark("starts", None)
        if fault and await self._held_back(fault, 1):
            return False
        return self._mark("answers hello", fault)

    async def _greets_on_other_wire(self, fault: Fault) -> bool:
        """If it does, the fault is made to say so."""
        if not (fault.asked or fault.stderr):
            return False
        player = self._sit_on(other_wire(self._bot.wire))
        failed = await player.start(self._match.hello(0))
        await player.aclose()
        if not failed:
            fault.detail, fault.cause = "speaks the other wire", wrong_wire(self._bot.wire)
            if self._bot.kind == "script":
                fault.cause += " A lone file has none, so put it in a folder with one."
        return not failed

    async def _plays(self) -> bool:
        sizes = self._exam.games[0]
        for number, rules in enumerate(sizes):
            fault = await short_match(self._sit(), _short(rules), self._limits, number, self._notes)
            if fault and not self._notes.seconds and await self._held_back(fault, 2):
                return False
            if self._notes.seconds:
                self._mark("flushes its output", None)
            if fault:
                return self._mark("plays legal moves", fault, f"at a table of {rules.players}")
        return self._mark("plays legal moves", None, f"at {_tables(sizes)}")

    async def _copes(self, game: list[Rules]) -> None:
        apart = bool(game[0].joker_ranks) and not self._exam.jokers_asked_for
        title, notes = f"copes with {game[0].preset}", Notes() if apart else self._notes
        notes.met, before = set(), len(notes.seconds)
        wanted = game[0].situations | {"max_moves"}
        # A hand cut short is too rare to wait for.
        trials = [replace(game[0], max_moves=12), *game * _MOST_MATCHES][:_MOST_MATCHES]
        moves, hands = before, notes.hands
        for number, rules in enumerate(trials):
            if number > len(game) and wanted <= notes.met:
                break
            if fault := await short_match(self._sit(), _short(rules), self._limits, number, notes):
                self._mark(title, fault, f"at a table of {rules.players}")
                if apart:
                    self.items[title] = Item(title, True, warning=_NO_JOKERS.format(rules.preset))
                return
            if number == 0:  # its hands are no guide to the length of real ones
                moves, hands = len(notes.seconds), notes.hands
        moves_a_hand = (len(notes.seconds) - moves) / (notes.hands - hands)
        hands_a_match = game[0].hands * self._settings.series_per_match
        if not apart:
            self._moves_a_match[game[0].preset] = moves_a_hand * hands_a_match
        unmet = ", ".join(sorted(wanted - notes.met))
        note = f"{len(notes.seconds) - before:,} moves at {_tables(game)}"
        self._mark(title, None, note + (f"; never came up: {unmet}" if unmet else ""))

    async def _ignores(self, title: str, novelty: Novelty, added: str) -> None:
        fault = await short_match(self._sit(), self._rules, self._limits, 0, self._notes, novelty)
        if fault:
            fault.cause = f"It was also sent {added}. Skip whatever you do not know, silently."
        self._mark(title, fault)

    def _keeps_time(self) -> None:
        allowed = self._limits.move_ms
        times = [seconds * 1000 for seconds in self._notes.seconds] or [0]
        note = f"median {median(times):.2f} ms, worst {max(times):.1f} ms, of {allowed} ms"
        faults = [item.fault for item in self.items.values() if item.fault]
        fault = next((fault for fault in faults if fault.kind == "timeout"), None)
        if median(times) > allowed:
            advice = "Think for less than limits.move_ms, or the bank will run out within a match."
            fault = Fault("timeout", "most of its moves draw on the bank", cause=advice)
        warning = "" if fault else bank_warning(self._notes, self._moves_a_match, self._limits)
        self.items["keeps time"] = Item("keeps time", fault is None, note, fault, warning)

    async def _exits(self, title: str, *, bye: bool) -> None:
        player = self._sit()
        fault = await player.start(self._match.hello(0))
        farewell = self._match.bye(0) if bye else None
        if not fault and not await player.leave(farewell, hang_up=not bye):
            fault = Fault("timeout", f"was still running after {EXIT_SECONDS * 1000:.0f} ms")
            fault.asked = '{"type": "bye"}' if bye else "the end of its input"
            fault.cause = "Leave the loop and exit, or it is killed and loses any unsaved work."
        self._notes.stray = self._notes.stray or player.stray
        self._mark(title, fault)

    async def _held_back(self, fault: Fault, replies: int) -> bool:
        """Whether a bot that fell silent gives its replies once its input ends, as it exits."""
        if fault.kind not in ("start", "timeout") or fault.exit or fault.got:
            return False
        limits, match, heard = self._limits, self._match, 0
        for step in match.steps():
            if isinstance(step, Ask):
                if step.seat == 0:
                    break
                match.answer(match.hand.legal[0])
        how = launch(program_of(self._bot), limits, self._settings.sandbox)
        async with (
            trio.open_nursery() as nursery,
            Link(await Process.start(how), self._bot.wire, Log(), nursery) as link,
        ):
            link.send(match.hello(0))
            link.send(match.turn(limits.bank_ms))
            with trio.move_on_after((fault.used_ms or 0) / 1000), suppress(LineTooLong):
                await link.close_input()
                while heard < replies and await link.listen(float("inf")):
                    heard += 1
        if heard == replies:
            fault.cause = _FLUSH
            self._mark("answers hello", None)
            self._mark("flushes its output", fault)
        return heard == replies


def bank_warning(notes: Notes, moves_a_match: dict[str, float], limits: Limits) -> str:
    """A check's matches are too short to drain a bank that a real one would."""
    # A slow first move is paid for once a match, and a lone slow one sets no pace.
    overtime = [max(0.0, seconds * 1000 - limits.move_ms) for seconds in notes.later]
    slow = sum(map(bool, overtime))
    if slow < 2 or not moves_a_match:
        return ""
    lasts = limits.bank_ms / fmean(overtime)
    preset, moves = max(moves_a_match.items(), key=lambda pair: pair[1])
    if lasts >= moves:
        return ""
    return (
        f"{slow:,} of {len(overtime):,} moves drew on the bank. At that pace its "
        f"{limits.bank_ms:,} ms last about {lasts:,.0f} moves, and a real match of {preset} has "
        f"about {moves:,.0f}, so it would time out. Keep each move within {limits.move_ms:,} ms, "
        "or think for less time as bank_left_ms falls."
    )


def _short(rules: Rules) -> Rules:
    return replace(rules, hands=min(rules.hands, 1 if rules.countdown else 2))


def _tables(game: list[Rules]) -> str:
    *most, last = (str(rules.players) for rules in game)
    return f"tables of {', '.join(most)} and {last}" if most else f"a table of {last}"
