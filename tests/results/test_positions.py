"""A stored position is what its seat was sent."""

import pytest

from referee.bot.view import Memory, View
from referee.errors import BadInput
from referee.game.presets import resolve
from referee.results.hands.replay import game_at, replay
from referee.results.hands.stored_moves import sent
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.stored_runs import store

FIELDS = "hand legal top suit counts stock owed drawn direction seat totals history bank_left_ms"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path, rules = tmp_path_factory.mktemp("run") / "r.db", resolve("switch", 2, {"hands": 2})
    store(path, {"ann": 0, "bob": 0.2}, rules, series=2, crashes={"bob": 0.03})
    with open_results(path) as opened:
        yield opened


def test_the_view_is_the_one_that_the_seat_had(results):
    memories, totals = {}, set()
    for asked in sent(results, 0, [0, 1]):
        if asked.message["type"] == "hello":
            memories[asked.seat] = Memory(asked.message)
        elif asked.move:
            had = View(memories[asked.seat], asked.message)
            found = game_at(results, asked.hand, asked.move).view()
            for name in FIELDS.split():
                assert getattr(found, name) == getattr(had, name), name
            totals.add(tuple(found.totals))
    assert len(totals) > 1


def test_moves_are_numbered_as_replay_numbers_them(results):
    wanted = HandId(0, 0, 1)
    frames = replay(results, wanted).frames
    assert game_at(results, wanted, len(frames)).hands == frames[-2].hands
    for missing in (0, -1, len(frames) + 1):
        with pytest.raises(BadInput, match=f"no move {missing}, only moves 1 to {len(frames)}"):
            game_at(results, wanted, missing)
