"""Who plays the next round, and in which version."""

from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from referee.entries.confinement import unconfinable
from referee.entries.manifest import Bot, Excluded
from referee.entries.versions import copies, files, sources
from referee.entries.versions.fingerprints import Version, has_changed
from referee.entries.versions.locations import locate
from referee.entries.versions.sources import Written
from referee.errors import BadInput
from referee.jobs.admission import try_out_all
from referee.jobs.context import Context
from referee.jobs.rounds.current_entries import Reread
from referee.schedule.plan import Plan
from referee.store.reader import Results
from referee.workers.pool import Pool


@dataclass
class Lineup:
    versions: dict[str, Version] = field(default_factory=dict)  # by name
    excluded: list[Excluded] = field(default_factory=list)
    turned_away: list[Excluded] = field(default_factory=list)  # whose earlier version plays on
    written: dict[str, Written] = field(default_factory=dict)
    ready: set[str] = field(default_factory=set)  # built and greeted just now

    @property
    def numbers(self) -> dict[int, int]:
        return dict(sorted((one.entry, one.number) for one in self.versions.values()))


class Selector:
    def __init__(
        self, context: Context, results: Results, plan: Plan, now: Reread, *, fresh: bool
    ) -> None:
        """Sorts the entries by their files alone. `plan` is the latest round's."""
        self.lineup = Lineup(written=dict(results.written()))
        self.untried: list[tuple[Bot, str]] = []  # each with its source
        self._context, self._plan, self._settings = context, plan, now.settings
        self._playing = {one.bot.name: one for one in results.lineup()}
        self._known = list(results.versions.values())
        refused = list(now.entries.excluded)
        if sandbox := now.settings.sandbox:
            found = now.entries
            refused += unconfinable(found.bots, sandbox, context.path, plan.source, found.matched)
        slow = {one.source: one for one in (*plan.excluded, *plan.turned_away) if not fresh}
        for bot in now.entries.bots:
            if all(bot.name != one.bot for one in refused):
                try:
                    refused += self._sort(bot, slow)
                except files.TooLarge as error:
                    refused.append(Excluded(bot.name, str(error)))
        for one in refused:
            self._refuse(one)

    def admit(self, pool: Pool) -> None:
        """Tries out what is new or changed."""
        bots, lineup = [bot for bot, _ in self.untried], self.lineup
        tried = (
            try_out_all(self._context, self._settings, bots, lineup.written, pool) if bots else []
        )
        for bot, (verdict, source, written) in zip(bots, tried, strict=True):
            lineup.written[bot.name] = written
            if isinstance(verdict, Bot):
                self._seat(verdict, source)
                lineup.ready.add(bot.name)
            else:
                self._refuse(verdict)

    def suppose_admitted(self) -> None:
        for bot, source in self.untried:
            self._seat(bot, source)

    def make_ready(self, names: set[str], pool: Pool, *, lenient: bool) -> None:
        """Builds and greets those of the unchanged entries that are about to play.

        If `lenient`, one whose copy no longer starts keeps its seat, and takes the faults.
        """
        lineup, path = self.lineup, self._context.path
        bots = [one.bot for name, one in lineup.versions.items() if name in names - lineup.ready]
        for place, bot in enumerate(bots):
            if bot.kind == "archive" or (self._settings.sandbox and bot.kind != "sample"):
                bot = copies.with_copy(bot, path)
            if not bot.copy and has_changed(bot, path):  # what its build made may be gone
                bot = replace(bot, fingerprint="")
            bots[place] = bot
        for bot, tried in zip(
            bots,
            try_out_all(self._context, self._settings, bots, lineup.written, pool),
            strict=True,
        ):
            if isinstance(tried.verdict, Excluded) and lenient and bot.copy:
                self._context.watcher.notice(f"{bot.name} no longer starts: {tried.verdict.reason}")
                tried = tried._replace(verdict=bot)
            if isinstance(tried.verdict, Excluded):  # this machine may be what has changed
                raise BadInput(
                    f"{bot.name} is unchanged, but no longer starts: {tried.verdict.reason}\n"
                    "Mend that, or take it out with --drop."
                )
            lineup.versions[bot.name] = replace(lineup.versions[bot.name], bot=tried.verdict)
            lineup.written[bot.name] = tried.written

    def _sort(self, bot: Bot, slow: dict[str, Excluded]) -> list[Excluded]:
        path, was = self._context.path, self._playing.get(bot.name)
        own = sources.listing(bot, self.lineup.written.get(bot.name, Written()), path)
        source = sources.source_of(bot, own)
        if was and was.bot.kind != bot.kind:  # it has no copy yet, though it may keep its number
            was = None
        if was and (was.source == source or (not was.source and self._as_stored(bot, was.bot))):
            bot = replace(bot, fingerprint=was.bot.fingerprint, likeness=was.bot.likeness)
            self.lineup.versions[bot.name] = Version(
                was.entry, was.number, bot, self._plan.beside, source
            )
        elif source in slow and slow[source].bot == bot.name:
            return [slow[source]]
        else:
            self.untried.append((bot, source))
        return []

    def _as_stored(self, bot: Bot, was: Bot) -> bool:
        """Format 1 knew a version by all its files."""
        if bot.kind == "sample":
            return bot.path == was.path
        same = not has_changed(replace(bot, fingerprint=was.fingerprint), self._context.path)
        same = same and bot.params == was.params
        return same and (bot.command, bot.build, bot.wire) == (was.command, was.build, was.wire)

    def _seat(self, bot: Bot, source: str) -> None:
        own = [one for one in self._known if one.bot.name == bot.name]
        entry = own[0].entry if own else max(one.entry for one in self._known) + 1
        returned = [one for one in own if one.source == source]
        returned += [one for one in own if not one.source and self._as_stored(bot, one.bot)]
        number = returned[0].number if returned else max((one.number for one in own), default=0) + 1
        self.lineup.versions[bot.name] = Version(entry, number, bot, self._plan.beside, source)
        self._known.append(self.lineup.versions[bot.name])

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
