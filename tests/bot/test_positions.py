"""Positions that are set up, and how views and games are described and drawn."""

import subprocess
import sys
from random import Random

import pytest

from referee.bot import Game
from referee.bot.samples import load_sample
from referee.game.presets import PRESETS

FIELDS = "hand legal top suit counts stock owed direction countdown wild seat discards unseen"
HANDS = [["2H", "KH", "4S"], ["QC"]]


def positions(preset, seeds):
    """Real games stopped at the start of a turn, each with its twin from `Game.at`."""
    for seed in seeds:
        random = Random(f"{preset}/{seed}")
        real = Game.new(preset, random.choice(PRESETS[preset].players), seed)
        for _ in range(random.randrange(1, 400 if real.rules.countdown else 70)):
            after = real.copy()
            after.play(random.choice(real.legal))
            while after.legal and after.drawn:
                after.play(random.choice(after.legal))
            if after.outcome:
                break
            real = after
        given = {name: getattr(real, name) for name in ("suit", "seat", "owed", "direction")}
        given |= {"countdown": real.countdown} if real.rules.countdown else {}
        given |= {"stock": real.stock} if seed % 2 else {}
        yield real, Game.at(preset, real.hands, real.top, discards=real.discards[:-1], **given)


def fields(view):
    return {name: getattr(view, name) for name in FIELDS.split()}


def cards_in(game):
    return sorted([card for pile in (*game.hands, game.stock, game.discards) for card in pile])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_position_is_the_real_one_and_can_be_sampled_and_played_on(preset):
    for real, game in positions(preset, range(6)):
        assert fields(game.view()) == fields(real.view())
        assert [event["kind"] for event in game.view().history] == ["deal"]
        for move in range(24):
            if game.outcome:
                break
            view = game.view()
            assert (view.discards, view.drawn) == (game.discards, game.drawn)
            assert f"The stock holds {len(game.stock) or 'no'} card" in view.describe()
            if move % 4 == 0:
                sample = view.sample_game()
                assert fields(sample.view()) == fields(view)
                assert cards_in(sample) == sorted(game.rules.deck)
                if move % 8 == 4:  # from another seat's made-up past
                    game = sample
            game.play(view.random.choice(view.legal))


@pytest.mark.parametrize("preset", PRESETS)
def test_every_python_sample_plays_from_a_position(preset):
    bots = [load_sample(f"sample:{name}")[0] for name in ("random", "dump", "keeper", "tracker")]
    search = load_sample("sample:search")[0]
    for _, game in positions(preset, range(2)):
        for choose in [search, *bots * 3, search]:
            while len(game.legal) == 1:
                game.play(game.legal[0])
            if game.legal:
                view = game.view()
                view._asked -= 0.08  # which leaves the search a few guesses
                move = choose(view)
                assert move in game.legal
                game.play(move)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_position_encodes_as_the_real_one_less_its_past(preset):
    from referee.env.observation import FIELDS, encode

    for real, game in positions(preset, range(3)):
        found, wanted = encode(game.view()), encode(real.view())
        for name in FIELDS.keys() - {"played", "declined"}:
            assert found[FIELDS[name]].tolist() == wanted[FIELDS[name]].tolist(), name


def test_the_cards_not_placed_go_to_the_stock_or_under_the_discards():
    assert len(Game.at("classic", HANDS, "9H", discards=["3C"]).stock) == 46
    game = Game.at("classic", HANDS, "9H", stock=["AC", "5D"], discards=["3C"])
    assert (len(game.discards), game.discards[-2:]) == (46, ["3C", "9H"])
    game.play("draw")
    assert (game.view().hand, game.view().drawn) == (["2H", "4S", "5D", "KH"], 1)


@pytest.mark.parametrize(
    ("preset", "hands", "top", "given", "said"),
    [
        ("classic", HANDS, "KH", {}, "KH is placed 2 times, but the deck has only 1"),
        ("uno", HANDS, "KH", {"stock": ["KH"]}, "KH is placed 3 times"),
        ("uno", HANDS, "TH", {"discards": ["TH"]}, "TH is placed 2 times"),
        ("mau-mau", HANDS, "9H", {}, "'2H' is not in this game's deck"),
        ("classic", HANDS, "10H", {}, "'10H' is not in"),
        ("classic", ["2H", "QC"], "9H", {}, "seat 0 must be a list of cards"),
        ("classic", {0: ["2H"], 1: ["QC"]}, "9H", {}, "a list for each seat"),
        ("classic", [["2H"], []], "9H", {}, "seat 1 holds no cards"),
        ("classic", HANDS, "9H", {"seat": 2}, "no seat 2"),
        ("classic", HANDS, "9H", {"suit": "S"}, "9H is not wild"),
        ("classic", HANDS, "8H", {"suit": "spades"}, "not 'spades'"),
        ("uno", HANDS, "WH", {}, "WH is a joker"),
        ("switch", HANDS, "9H", {"owed": 2}, "9H on top leaves a seat owing nothing"),
        ("switch", HANDS, "2C", {"owed": 3}, "2C on top leaves a seat owing an even"),
        ("uno", HANDS, "KC", {"owed": 4}, "KC on top leaves a seat owing 2"),
        ("classic", HANDS, "9H", {"direction": -1}, "no rank reverses"),
        ("switch", HANDS, "9H", {"stock": []}, "would have shuffled"),
        ("classic", HANDS, "9H", {"stock": [], "empty_stock": "end"}, "would have ended"),
        ("countdown", HANDS, "9H", {"countdown": [9, 1]}, "a count from 1 to 8"),
    ],
)
def test_an_impossible_position_is_refused(preset, hands, top, given, said):
    with pytest.raises(ValueError, match=said):
        Game.at(preset, hands, top, **given)


def test_a_description_says_what_is_special():
    game = Game.at("switch", [["2H", "4S"], ["QC"], ["5C", "6C"]], "2C", owed=4, direction=-1)
    said = game.view().describe()
    assert "You owe 4 cards. You may pass the debt on" in said
    assert "after you, seat 2 holds 2 cards and seat 1 holds 1 card." in said
    assert "also fits" not in said
    game.play("2H")
    assert 'Seat 0 did not call "last card"' in game.view().describe()
    named = Game.at("classic", HANDS, "8D", suit="H").view().describe()
    assert "8D, a wild card, and the suit to follow is hearts" in named
    dealers = Game.new("last-card", starter="8D").view().describe()
    assert "as the dealer you name the suit" in dealers


def test_a_game_shows_every_hand_and_a_view_only_its_own():
    game = Game.at("classic", HANDS, "8D", suit="C")
    assert repr(game.view()).splitlines()[1:4] == [
        "  seat 0 2H 4S KH",
        "  seat 1 1 card",
        "  top    8D (clubs to follow)",
    ]
    assert ">QC<" in game._repr_html_()
    assert "QC" not in game.view()._repr_html_()
    game = Game.at("classic", HANDS, "9C", seat=1)
    game.play("QC")
    assert str(game).startswith("Game of classic, won by seat 1\n")


def test_run_at_a_prompt_says_what_to_do_and_leaves_print_alone():
    typed = "from referee.bot import run\nrun(min)\nprint('still here')\n"
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert "api.duel(choose" in done.stderr
    assert done.stdout == "still here\n"
