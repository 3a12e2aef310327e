import re
import subprocess
import sys
from collections import Counter

import pytest

from referee.bot import card_of, named_suit, play_series
from referee.bots.manifest import from_script
from referee.game.presets import PRESETS, resolve
from tests.hosted import kinds, match


def script(referee, source):
    return from_script(referee.write("mine.py", f"from referee.bot import run\n{source}"))


def test_printing_is_harmless_however_it_is_done(referee):
    source = """
import os
print("before", end="")
def choose(view):
    print("during", end="")
    os.system("echo from a child")
    return view.legal[0]
run(choose)
"""
    played = match(script(referee, source), "good", hands=1)
    assert played.faults == []
    assert all(text in played.logs[0] for text in (b"before", b"during", b"from a child"))


def test_an_exception_shows_the_authors_own_traceback(referee):
    played = match(script(referee, "def choose(view):\n    1 / 0\nrun(choose)"), "good", hands=1)
    shown = played.faults[0].fault.stderr
    assert (kinds(played), re.findall(r"(\w+\.py).*in (\w+)", shown)) == (
        ["crash"],
        [("mine.py", "choose")],
    )


def test_returning_no_move_is_explained(referee):
    played = match(script(referee, "run(lambda view: None)"), "good", hands=1)
    assert "one of view.legal, not None" in played.faults[0].fault.stderr


def test_a_simple_bot_imports_nothing_it_does_not_use():
    program = (
        "import sys, msgpack; a = {*sys.modules}; import referee.bot; print(*{*sys.modules} - a)"
    )
    added = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    ours = {"bot", "bot.loop", "bot.view", "game", "game.cards", "protocol"}
    assert set(added.split()) - {"__future__", "binascii"} == {
        "referee",
        *(f"referee.{name}" for name in ours),
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_the_view_agrees_with_itself(preset):
    rules, views = resolve(preset), []

    def choose(view):
        assert Counter(view.hand + view.discards + view.unseen) == Counter(rules.deck)
        assert len(view.unseen) == view.stock + sum(view.counts) - len(view.hand)
        assert (view.discards[-1], view.history[0]["kind"]) == (view.top, "deal")
        assert all(view.is_wild(move) == bool(named_suit(move)) for move in view.plays)
        assert all(card_of(move) in view.hand for move in view.plays)
        views.append((view, view.history))
        return view.random.choice(view.plays or view.legal)

    played = play_series([choose] * rules.players, preset, hands=2)
    assert played.totals == [
        sum(scores) for scores in zip(*(h.scores for h in played.hands), strict=True)
    ]
    assert views[-1][0].totals == played.hands[0].scores or len(played.hands) == 1
    assert all(view.history == history for view, history in views)


def test_practice_repeats_with_its_seed_and_refuses_an_illegal_move():
    def wander(view):
        return view.random.choice(view.legal)

    assert play_series([wander] * 2, seed=1) == play_series([wander] * 2, seed="1")
    assert play_series([wander] * 2, seed=1) != play_series([wander] * 2, seed=2)
    with pytest.raises(ValueError, match="'resign' is not among the legal moves"):
        play_series([wander, lambda view: "resign"])
