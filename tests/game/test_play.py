import pytest

from referee.game.chance import Seeded
from referee.game.hand import IllegalMove
from referee.game.presets import resolve
from referee.game.series import Series, series_winners
from tests.game.rig import deal, events, play, rig

WILD = ["8C:C", "8C:D", "8C:H", "8C:S"]


def test_cards_go_out_singly_from_the_seat_after_the_dealer_which_moves_first():
    hand = deal("AC 2C 3C 4C 5C 6C 7C 9C", players=3, dealer=1)
    assert hand.hands == [["2C", "5C"], ["3C", "6C"], ["AC", "4C"]]
    assert (hand.seat, hand.top, hand.stock[-1]) == (2, "7C", "9C")


def test_the_first_dealer_is_random_and_the_deal_moves_one_seat_up():
    firsts = set()
    for place in range(30):
        series = Series(resolve("classic", 3), "seed", str(place))
        first = series.deal().dealer
        firsts.add(first)
        for number in range(4):
            assert series.deal().dealer == (first + number) % 3
            series.add([0, 0, 0])
    assert firsts == {0, 1, 2}


def test_a_card_fits_by_suit_or_rank_or_as_wild_in_the_protocols_order():
    hand = rig("KS 2H 8C 5D AD", "3C", top="KD", stock="4C")
    assert hand.legal == ["AD", "5D", *WILD, "KS", "draw"]
    with pytest.raises(IllegalMove):
        hand.play("2H")


def test_only_the_named_suit_or_a_wild_card_follows_a_wild_card():
    hand = play(rig("8S 3C", "2H KS 8C 4S", top="KD"), "8S:H")
    assert hand.legal == ["2H", *WILD]


def test_a_suit_is_named_even_when_going_out():
    hand = rig("8C", "3C", top="KD")
    assert hand.legal == WILD
    assert play(hand, "8C:S").outcome == ("won", 0, [0, 3], [0, 3])


def test_a_wild_starter_is_buried_below_the_top_as_often_as_needed():
    hand = deal("AC 2C 3C 4C 8D 5C 6C")
    assert (hand.buried, hand.starter, hand.stock[-2:]) == (["8D"], "5C", ["6C", "8D"])
    buried = [Series(resolve(), "seed", str(place)).deal() for place in range(1500)]
    assert max(len(hand.buried) for hand in buried) > 1
    assert all(hand.starter[0] != "8" for hand in buried)


def test_a_plain_wild_starter_is_followed_by_its_printed_suit():
    assert deal("AD 2C 3C 4C 8D", wild_starter="plain").legal == ["AD", "draw"]


def test_the_dealer_names_the_suit_for_a_wild_starter():
    hand = deal("AD 2C 3H 4C 8D", wild_starter="dealer_names")
    assert (hand.seat, hand.suit) == (1, "D")
    assert hand.legal == ["suit:C", "suit:D", "suit:H", "suit:S"]
    assert (play(hand, "suit:H").seat, hand.legal) == (0, ["3H", "draw"])


def test_in_classic_a_seat_may_take_one_card_by_choice_and_must_then_play():
    assert play(rig("5D 2C", "3C", top="KD", stock="4C 6C"), "draw").legal == ["5D"]


def test_in_classic_a_seat_draws_until_it_can_play_and_never_passes_while_it_can():
    hand = rig("2C", "3C", top="KD", stock="4C 6D")
    assert [hand.legal, play(hand, "draw").legal] == [["draw"], ["draw"]]
    assert play(hand, "draw").legal == ["6D"]


@pytest.mark.parametrize(
    ("choice", "at_first", "after_a_draw"),
    [("never", False, False), ("first", True, False), ("any", True, True)],
)
def test_voluntary_draw(choice, at_first, after_a_draw):
    able = rig("5D", "3C", top="KD", stock="4C 6C", voluntary_draw=choice)
    unable = rig("5C", "3C", top="KD", stock="4D 6C", voluntary_draw=choice)
    assert ("draw" in able.legal) == at_first
    assert ("draw" in play(unable, "draw").legal) == after_a_draw


@pytest.mark.parametrize(("choice", "legal"), [("never", ["6D"]), ("first", ["6D", "pass"])])
def test_at_the_draw_limit_a_seat_that_may_draw_by_choice_may_also_pass(choice, legal):
    hand = rig("2C", "3C", top="KD", stock="4C 6D 7D", draw_limit=2, voluntary_draw=choice)
    assert play(hand, "draw draw").legal == legal


def test_in_eight_card_a_seat_draws_once_and_then_plays_or_passes():
    hand = rig("2C", "3C", "4C", "5C", top="KD", stock="6C 7D 9S", preset="eight-card")
    assert play(hand, "draw").legal == ["pass"]
    assert play(hand, "pass draw").legal == ["7D"]


def test_without_play_after_draw_a_draw_ends_the_turn_with_no_pass():
    hand = play(rig("2C", "3C", top="KD", stock="4D 5D", preset="last-card"), "draw")
    assert (hand.seat, events(hand)) == (1, ["draw 0 4D"])


def test_discards_are_never_reused_and_a_round_of_passes_blocks_the_hand():
    hand = play(rig("2C", "3C", "4C", top="KD", under="5D 6D"), "pass pass")
    assert not hand.outcome
    assert play(hand, "pass").outcome == ("blocked", None, [2, 3, 4], [2, 3, 4])


def test_a_pass_after_taking_a_card_does_not_count_towards_blocking():
    hand = play(rig("2C", "3C", top="KD", stock="4C"), "draw pass pass")
    assert not hand.outcome
    assert play(hand, "pass").outcome.ending == "blocked"


def test_discards_are_reshuffled_after_a_draw_or_a_play_that_finds_the_stock_empty():
    hand = rig("2C 3D", "3C", top="KD", stock="4C", under="5H 6H", empty_stock="reshuffle")
    assert (sorted(play(hand, "draw").stock), hand.discards) == (["5H", "6H"], ["KD"])
    hand = play(rig("2C 3D", "3C", top="KD", empty_stock="reshuffle"), "3D")
    assert (hand.stock, events(hand)) == (["KD"], ["play 0 3D", "reshuffle"])


def test_taking_the_last_card_for_any_reason_can_end_the_hand():
    assert play(rig("2C", "3C", top="KD", stock="4D", empty_stock="end"), "draw").outcome[:2] == (
        "stock",
        None,
    )
    hand = rig("5D 2C", "6D 7D 9D", top="KD", stock="4C", empty_stock="end", last_card_draw=2)
    assert play(hand, "5D 6D").outcome.ending == "stock"


def test_a_play_that_leaves_one_card_has_a_calling_form_first():
    hand = rig("5D 8C", "3C", top="KD", last_card_draw=2)
    assert hand.legal[:4] == ["5D!", "5D", "8C:C!", "8C:C"]


@pytest.mark.parametrize(("move", "held"), [("5D!", ["2D"]), ("5D", ["2D", "3C", "4C"])])
def test_a_seat_that_did_not_call_takes_cards_and_then_its_turn_as_usual(move, held):
    hand = rig("5D 2D", "6D 7D 9D", top="KD", stock="3C 4C 5C", preset="last-card")
    assert play(hand, move).hands[0] == ["2D"]
    assert play(hand, "6D").hands[0] == held
    assert (hand.seat, hand.legal) == (0, ["2D", "draw"])


def test_a_hand_ends_with_no_winner_after_max_moves_forced_ones_included():
    hand = play(rig("2C", "3C", top="KD", stock="4C 5C 6C 7C", max_moves=3), "draw draw")
    assert not hand.outcome
    assert play(hand, "draw").outcome[:2] == ("max_moves", None)


@pytest.mark.parametrize(
    ("scoring", "won", "blocked"),
    [
        ("penalty", [0, 61, 12], [5, 61, 12]),
        ("winner", [73, 0, 0], [0, 0, 0]),
        ("margin", [61, 0, 49], [56, 0, 49]),
        ("wins", [1, 0, 0], [0, 0, 0]),
    ],
)
def test_scoring(scoring, won, blocked):
    others = "8C AC KC", "2C TC"
    hand = play(rig("5D", *others, top="KD", scoring=scoring), "5D")
    assert hand.outcome == ("won", 0, [0, 61, 12], won)
    hand = play(rig("5S", *others, top="QD", scoring=scoring, max_moves=1), "pass")
    assert hand.outcome[2:] == ([5, 61, 12], blocked)


def test_a_series_ends_at_its_hands_or_its_target():
    series = Series(resolve("target", 2, {"hands": 3}), "seed", "")
    series.add([99, 0])
    assert not series.over
    series.add([1, 0])
    assert series.over
    series = Series(resolve("target", 2, {"hands": 1}), "seed", "")
    series.add([0, 0])
    assert series.over


def test_the_best_total_with_no_fault_wins_the_series_and_equals_draw():
    assert series_winners(resolve("classic", 3), [5, 9, 5], [0, 0, 0]) == [0, 2]
    assert series_winners(resolve("target", 3), [5, 9, 6], [0, 0, 0]) == [1]
    assert series_winners(resolve("target", 3), [5, 9, 6], [0, 1, 0]) == [2]
    assert series_winners(resolve(), [5, 9], [1, 1]) == []


def test_shuffles_are_even():
    firsts = [Seeded("seed", str(place)).shuffled(range(4))[0] for place in range(4000)]
    assert all(900 < firsts.count(item) < 1100 for item in range(4))
