"""A stored league with a final, in which each bot scores what the test says."""

from random import Random

from referee.bots.manifest import Bot
from referee.league.changes import Conclude, StartFinal
from referee.store.reader import read_present
from referee.store.records import PlayedMatch
from referee.store.writer import open_writer
from tests.results.simulation import league, plan_for
from tests.simulated_rounds import begin, change, unplayed

SECONDS_A_HAND = 0.03


class Contest:
    """`penalties` has each bot's true penalty a hand, so the lowest is the best."""

    def __init__(self, path, penalties, *, baselines=(), noise=1):
        self.path, self._penalties, self._noise = path, [*penalties.values()], noise
        plan = plan_for(len(penalties), 2, name="cs101", baselines=tuple(baselines))
        begin(path, plan, [Bot(name, "sample", "keeper", ("bot",)) for name in penalties])
        self.play()

    def apply(self, *changes):
        change(self.path, *changes)

    def play(self, most=None):
        blocks = [[match] for match in unplayed(self.path)[:most]]
        made_up = league(
            blocks, lambda bot, _: self._penalties[bot], Random(1), lambda _: self._noise
        )
        timed = [one._replace(seconds=SECONDS_A_HAND * 10 * len(one.series)) for one in made_up]
        with open_writer(self.path, print) as output:
            output.store([PlayedMatch(one, [], [], [b"", b""]) for one in timed])

    def finish_final(self):
        self.play()
        self.apply(Conclude(read_present(self.path).event))

    def play_final(self, places=3):
        self.apply(StartFinal(places))
        self.finish_final()
        return self.path
