"""Who plays the next round, and in which version."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from referee.bots.manifest import Bot, Excluded, Version
from referee.bots.versions import copies, files, sources
from referee.bots.versions.fingerprints import has_changed
from referee.bots.versions.locations import locate
from referee.bots.versions.sources import Written
from referee.errors import BadInput
from referee.league.admission import Admission, admit, intact, screen, terms_of
from referee.league.context import Context
from referee.league.current_entries import Reread
from referee.league.pool import Pool
from referee.schedule.plan import Plan
from referee.store.reader import Results


@dataclass
class Lineup:
    versions: dict[str, Version] = field(default_factory=dict)  # by name
    excluded: list[Excluded] = field(default_factory=list)
    turned_away: list[Excluded] = field(default_factory=list)  # whose earlier version plays on
    written: dict[str, Written] = field(default_factory=dict)
    ready: set[str] = field(default_factory=set)  # new or changed, and admitted just now

    @property
    def numbers(self) -> dict[int, int]:
        return dict(sorted((one.entry, one.number) for one in self.versions.values()))


class Selector:
    def __init__(
        self, context: Context, results: Results, plan: Plan, now: Reread, *, fresh: bool
    ) -> None:
        """Sorts the entries by their files alone. `plan` is the latest round's.

        This is the only time that it reads the results.
        """
        self.lineup = Lineup(written=dict(results.written()))
        self.untried: list[tuple[Bot, str]] = []  # each with its source
        self._context, self._plan, self._settings = context, plan, now.settings
        self._playing = {one.bot.name: one for one in results.lineup()}
        self._entries = {name: entry for entry, name in results.names.items()}
        self._next_entry = max(results.names, default=-1) + 1
        self._earlier: dict[str, list[Version]] = {}  # of the entries that are changing
        self._started: set[str] = set()  # those that need nothing more before they play
        bots, refused = screen(now.entries, now.settings, context.path)
        slow = {(one.bot, one.source): one for one in (*plan.excluded, *plan.turned_away)}
        for bot in bots:
            checked = now.checked.get(bot.name)
            try:
                source = checked.source if checked else self._source_of(bot)
                if self._keep_if_unchanged(bot, source):
                    continue
            except files.TooLarge as error:
                refused.append(Excluded(bot.name, str(error)))
                continue
            if bot.name in self._entries:
                self._earlier[bot.name] = results.versions_of(self._entries[bot.name])
            passed = checked and checked.passed_under(now.settings)
            if passed and (built := intact(bot, now.settings, context.path)):
                self._seat_admitted(built, source)
            elif not fresh and (bot.name, source) in slow:
                refused.append(slow[bot.name, source])
            else:
                self.untried.append((bot, source))
        for one in refused:
            self._refuse(one)

    def admit(self, pool: Pool) -> None:
        """Checks what is new or changed, and all the rest too if the rules or limits are new."""
        for found in self._check([bot for bot, _ in self.untried], pool):
            if found.refusal:
                self._refuse(found.refusal)
            else:
                self._seat_admitted(found.bot, found.source)
        if terms_of(self._settings) == terms_of(self._plan):
            return
        lineup = self.lineup
        for found in self._check(self._not_started(lineup.versions), pool):
            if found.refusal:
                del lineup.versions[found.bot.name]
                lineup.excluded.append(found.refusal)
            else:
                self._note_ready(found.bot)
        lineup.turned_away = [one for one in lineup.turned_away if one.bot in lineup.versions]

    def suppose_admitted(self) -> None:
        for bot, source in self.untried:
            self._seat(bot, source)

    def make_ready(self, names: Container[str], pool: Pool, *, lenient: bool) -> None:
        """Gives the start-up check to those of the unchanged entries that are about to play.

        If `lenient`, nobody is there to mend anything. So one whose copy is whole is not started,
        and one whose copy no longer starts keeps its seat, and takes the faults.
        """
        for bot in self._not_started(names) if lenient else ():
            if built := intact(bot, self._settings, self._context.path):
                self._note_ready(built)
        for bot, refusal, *_ in self._check(self._not_started(names), pool):
            if refusal and not (lenient and bot.copy):  # this machine may be what has changed
                raise BadInput(
                    f"{bot.name} is unchanged, but no longer starts: {refusal.reason}\n"
                    "Mend that, or take it out with --drop."
                )
            if refusal:
                self._context.watcher.notice(f"{bot.name} no longer starts: {refusal.reason}")
            self._note_ready(bot)

    def _check(self, bots: list[Bot], pool: Pool) -> list[Admission]:
        done = admit(self._context, self._settings, bots, self.lineup.written, pool)
        self.lineup.written.update((one.bot.name, one.written) for one in done)
        return done

    def _not_started(self, names: Container[str]) -> list[Bot]:
        seated = self.lineup.versions.items()
        return [one.bot for name, one in seated if name in names and name not in self._started]

    def _note_ready(self, bot: Bot) -> None:
        self.lineup.versions[bot.name] = replace(self.lineup.versions[bot.name], bot=bot)
        self._started.add(bot.name)

    def _source_of(self, bot: Bot) -> str:
        written = self.lineup.written.get(bot.name, Written())
        return sources.source_of(bot, sources.listing(bot, written, self._context.path))

    def _keep_if_unchanged(self, bot: Bot, source: str) -> bool:
        was = self._playing.get(bot.name)
        # Of another kind, it has no copy yet, though it may keep its number.
        if not was or was.bot.kind != bot.kind:
            return False
        if not (was.source == source if was.source else self._as_stored(bot, was.bot)):
            return False
        old = was.bot
        bot = replace(bot, fingerprint=old.fingerprint, likeness=old.likeness, reuse=old.reuse)
        self.lineup.versions[bot.name] = replace(
            was, bot=bot, beside=self._plan.beside, source=source
        )
        return True

    def _as_stored(self, bot: Bot, was: Bot) -> bool:
        """Format 1 knew a version by all its files."""
        if bot.kind == "sample":
            return bot.path == was.path
        same = not has_changed(replace(bot, fingerprint=was.fingerprint), self._context.path)
        same = same and bot.params == was.params
        return same and (bot.command, bot.build, bot.wire) == (was.command, was.build, was.wire)

    def _seat_admitted(self, bot: Bot, source: str) -> None:
        self._seat(bot, source)
        self.lineup.ready.add(bot.name)
        self._started.add(bot.name)

    def _seat(self, bot: Bot, source: str) -> None:
        if bot.name not in self._entries:
            self._entries[bot.name] = self._next_entry
            self._next_entry += 1
        entry, own = self._entries[bot.name], self._earlier.get(bot.name, [])
        returned = [one for one in own if one.source == source]
        returned += [one for one in own if not one.source and self._as_stored(bot, one.bot)]
        number = returned[0].number if returned else max((one.number for one in own), default=0) + 1
        self.lineup.versions[bot.name] = Version(entry, number, bot, self._plan.beside, source)

    def _refuse(self, refusal: Excluded) -> None:
        """Only a copy is sure to be the earlier version still."""
        was, path = self._playing.get(refusal.bot), self._context.path
        if was and self._settings.sandbox and was.bot.kind != "sample":
            with suppress(OSError):
                if (bot := copies.with_copy(locate(was, path), path)).copy:
                    self.lineup.versions[bot.name] = replace(was, bot=bot, beside=self._plan.beside)
                    self.lineup.turned_away.append(refusal)
                    return
        self.lineup.excluded.append(refusal)
