"""Stores a person's series as a results file of one match."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from msgspec.structs import replace

from referee.bots.files import TooLarge
from referee.bots.manifest import Bot
from referee.bots.versions import Written, digest_of
from referee.game.faults import HandFault
from referee.game.match import Finished, Match
from referee.host.player import Player
from referee.league.apply import apply, create
from referee.league.changes import Conclude, Enter
from referee.schedule.designs import Casual
from referee.schedule.plan import first_round
from referee.schedule.settings import Settings
from referee.store import files
from referee.store.records import HandRow, PlayedMatch, SeatRecord, Summary, hand_row
from referee.store.writer import open_writer


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stored = 0  # hands
        self._hands: list[HandRow] = []
        self._faults: list[HandFault] = []

    def add(self, hand: Finished, match: Match, decisions: int, players: Sequence[Player]) -> None:
        """Notes how things stand after a hand. `decisions` are the person's so far."""
        self._seats = [SeatRecord(0, decisions)]
        self._seats += [
            SeatRecord(0, one.decisions, one.seconds, one.slowest, one.banks.copy())
            for one in players
        ]
        self._players, self._totals = players, deepcopy(match.totals)
        self._whole = match.series.over
        self._faults += hand.faults
        self._hands.append(hand_row(hand))

    @contextmanager
    def storing(self, settings: Settings, bots: list[Bot]) -> Iterator[None]:
        """A bad path is refused first, and the finished hands are stored however play ends."""
        files.check_unused(self.path)
        files.make_folder_for(self.path)
        with files.sole_writer(self.path):
            try:
                yield
            finally:
                if self._hands:
                    self._store(settings, bots)

    def _store(self, settings: Settings, bots: list[Bot]) -> None:
        name, taken = "you", {bot.name.casefold() for bot in bots}
        while name in taken:
            name += "_"
        seated = [Bot(name, "inline", "", ()), *map(self._with_digest, bots)]
        design = Casual(left_after=None if self._whole else len(self._hands))
        settings, seed = replace(settings, design=design), settings.seed or ""
        # The seed says which entry has which seat, so the entries are numbered to fit it.
        record = next(first_round(settings, range(len(seated)), seed).matches())
        in_order = [seated[record.entries.index(entry)] for entry in range(len(seated))]
        seats = [replace(one, bot=e) for e, one in zip(record.entries, self._seats, strict=True)]
        logs = [b"", *(player.log.contents() for player in self._players)]
        played = PlayedMatch(Summary(record, seats, self._totals), self._hands, self._faults, logs)
        first = create(self.path, settings, map(Enter, in_order))
        with open_writer(self.path) as output:
            output.store([played])
            apply(output, Conclude(first.number))
            output.seal()
        self.stored = len(self._hands)

    def _with_digest(self, bot: Bot) -> Bot:
        with suppress(TooLarge, OSError):
            return replace(bot, digest=digest_of(bot, Written(), self.path.resolve()))
        return bot
