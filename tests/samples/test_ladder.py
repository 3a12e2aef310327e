"""The sample bots that remember and search. docs/measurements.md has their full strength."""

import ast
from itertools import chain

import pytest

from referee.bot import View, play_series
from referee.bot.view import Memory
from referee.bots.samples import sample
from referee.game.presets import PRESETS, resolve
from referee.game.view import hello
from sample_bots.keeper import bot as keeper
from sample_bots.search import bot as search
from sample_bots.tracker import bot as tracker
from tests.support import ROOT

both = pytest.mark.parametrize("bot", [tracker, search], ids=["tracker", "search"])
TABLES = [(name, size) for name, preset in PRESETS.items() for size in preset.players]


def position(hand, legal, story, *, hand_size, starter, move_ms=3_600_000, **options):
    """Seat 0's view in a game for two. Seat 1 moves first; `story` is (seat, move) pairs."""
    rules = resolve("classic", 2, {"hand_size": hand_size, **options})
    events = [
        {"kind": "draw", "seat": seat}
        if move == "draw"
        else {"kind": "play", "seat": seat, "card": move}
        for seat, move in story
    ]
    dealt = [*hand, *(move for seat, move in story if seat == 0)]
    deal = {
        "kind": "deal",
        "number": 0,
        "totals": [0, 0],
        "dealer": 0,
        "cards": dealt,
        "starter": starter,
        "buried": [],
    }
    drawn = story.count((1, "draw"))
    played = sum(seat == 1 for seat, _ in story) - drawn
    top = story[-1][1]
    turn = {
        "hand": hand,
        "legal": legal,
        "bank_left_ms": 0,
        "events": [deal, *events],
        "top": top,
        "suit": top[1],
        "counts": [len(hand), hand_size + drawn - played],
        "stock": len(rules.deck) - 2 * hand_size - 1 - drawn,
    }
    return View(Memory(hello(rules, 0, 1, {"move_ms": move_ms})), turn)


def rival_lacks_hearts(**options):
    """The rival drew on a heart, and played what it drew. Our clubs outnumber our hearts."""
    story = [(1, "draw"), (1, "4H"), (0, "4D"), (1, "9D")]
    hand = ["2C", "3H", "5C", "9C", "9H"]
    return position(hand, ["9C", "9H", "draw"], story, hand_size=6, starter="KH", **options)


def rival_has_one_card(**options):
    """We hold a wild card and an ace."""
    story = [(1, "2D"), (0, "3D"), (1, "4D"), (0, "5D"), (1, "6D"), (0, "7D"), (1, "9D")]
    legal = ["AD", "8S:C", "8S:D", "8S:H", "8S:S", "draw"]
    return position(["AD", "8S"], legal, story, hand_size=5, starter="KD", **options)


@both
def test_it_steers_to_a_suit_the_rival_could_not_follow(bot):
    assert keeper.choose(rival_lacks_hearts()) == "9C"
    assert bot.choose(rival_lacks_hearts()) == "9H"


@both
def test_its_fallback_weights_are_those_that_it_declares(bot):
    declared = sample(bot.__name__.split(".")[1])
    assert dict(declared.params) == bot.WEIGHTS
    assert [name for name, *_ in declared.ranges] == list(bot.WEIGHTS)


@both
@pytest.mark.slow
def test_every_weight_changes_its_play(bot, monkeypatch):
    monkeypatch.setattr(search, "WORK", 60)
    options = {"going_out": {"scoring": "wins"}, "limited_draw": {"draw_limit": 1}}

    def plays_otherwise(name, value):
        changed = []

        def both_ways(view):
            state, moves = view.random.getstate(), []
            for params in ({name: value}, {}):
                view.random.setstate(state)
                monkeypatch.setattr(View, "params", params)
                moves.append(bot.choose(view))
            changed.append(moves[0] != moves[1])
            return moves[1]

        for seed in range(40):
            play_series([both_ways, keeper.choose], seed=seed, hands=1, **options.get(name, {}))
            if any(changed):
                return True
        return False

    for name in bot.WEIGHTS:
        assert plays_otherwise(name, -400) or plays_otherwise(name, 400), name


def test_tracker_sheds_a_wild_card_in_danger_only_if_points_count():
    assert tracker.choose(rival_has_one_card()).startswith("8S")
    assert tracker.choose(rival_has_one_card(scoring="wins")) == "AD"
    assert tracker.choose(rival_has_one_card(values={"8": 1})) == "AD"


def test_search_guesses_hands_that_agree_with_the_draws():
    guesser = search.Search(rival_lacks_hearts())
    guessed = set(chain(*(guesser.guess().hands[1] for _ in range(100))))
    assert guessed == {card for card in guesser.unseen if not set(card) & set("HK8")}


def test_search_with_no_time_makes_the_quick_move():
    assert search.choose(rival_lacks_hearts(move_ms=1)) == "9C"


def test_search_repeats_itself(monkeypatch):
    monkeypatch.setattr(search, "WORK", 300)
    one, other = (play_series([search.choose] * 2, seed=3, hands=3) for _ in range(2))
    assert one == other


@both
@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_it_plays_every_table_and_calls_last_card(bot, preset, players, monkeypatch):
    monkeypatch.setattr(search, "WORK", 50)
    moves = []

    def watched(view):
        moves.append(bot.choose(view))
        assert moves[-1] + "!" not in view.legal
        return moves[-1]

    shorter = {"hand_size": 4} if preset == "countdown" else {}
    (outcome,) = play_series([watched] * players, preset, seed=players, hands=1, **shorter).hands
    assert moves
    assert outcome.ending in ("won", "blocked")


@pytest.mark.parametrize("players", range(2, 9))
def test_the_whole_ladder_plays_with_jokers(players, monkeypatch):
    monkeypatch.setattr(search, "WORK", 50)
    ladder = [search.choose, tracker.choose, "sample:keeper", "sample:dump", "sample:random"] * 2
    for preset, options in [("uno", {}), ("switch", {"jokers": 4, "draw_four_jokers": 2})]:
        size = min(players, PRESETS[preset].players[-1])
        bots = (ladder[players % 5 :] + ladder)[:size]
        (outcome,) = play_series(bots, preset, seed=players, hands=1, **options).hands
        assert outcome.ending in ("won", "blocked")


def test_tracker_counts_the_cards_that_it_can_shed_in_one_go():
    again = set("JQKF")
    assert tracker.run_of("3H", ["3H", "JH", "JS"], again) == 0
    assert tracker.run_of("JH", ["2C", "JH"], again) < 0
    assert tracker.run_of("JH", ["2C", "3S", "JH", "JS"], again) == 2
    assert tracker.run_of("FC:S", ["3S", "KS", "FC"], again) == float("inf")
    assert tracker.run_of("JH", ["JH", "WC"], again) == float("inf")


@pytest.mark.slow
def test_tracker_takes_a_smaller_penalty_than_keeper():
    bots = [tracker.choose, keeper.choose]
    first = play_series(bots, seed="lead", hands=250).totals
    second = play_series(bots[::-1], seed="lead", hands=250).totals
    assert first[0] + second[1] < first[1] + second[0]


@pytest.mark.parametrize("scoring", ["penalty", "winner", "margin", "wins"])
def test_search_finds_the_sure_way_out_under_every_scoring(scoring):
    """The plain card first leaves a wild one, which always fits."""
    story = [(1, "2D"), (0, "3D"), (1, "draw"), (1, "4D")]
    legal = ["AD", "8S:C", "8S:D", "8S:H", "8S:S", "draw"]
    view = position(["AD", "8S"], legal, story, hand_size=3, starter="KD", scoring=scoring)
    assert search.choose(view) == "AD"


@both
def test_it_uses_only_the_public_library(bot):
    tree = ast.parse((ROOT / bot.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {node.module for node in imports} == {"math", "referee.bot"}


@pytest.mark.slow
def test_the_ladder_file_runs_without_a_fault(referee):
    text = (ROOT / "tournaments" / "ladder.toml").read_text(encoding="utf-8")
    referee.write("ladder.toml", text + "rules = {hands = 1}\n")
    league = referee.json("run", "ladder.toml", "--series=1", "--table-size=5", "--strict")
    faults = {row["bot"]: row["faults"] for row in league["standings"]}
    assert faults == dict.fromkeys(["random", "dump", "keeper", "tracker", "search"], 0)
