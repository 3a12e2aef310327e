from tests.game.rig import deal, events, play, rig

COUNTDOWN = {"preset": "countdown", "hand_size": 3}


def cards_in(moves):
    return list(dict.fromkeys(move[:2] if move[0] not in "dp" else move for move in moves))


def test_another_wild_rank_is_wild_and_costs_fifty_in_place_of_eight():
    hand = rig("7C", "7S 8S", top="KD", wild="7")
    assert play(hand, "7C:H").outcome.penalties == [0, 58]


def test_other_values_apply_wild_or_not():
    hand = rig("5D", "8S JS AS", top="KD", values={"8": 20, "A": 11})
    assert play(hand, "5D").outcome.penalties == [0, 41]


def test_a_shorter_deck_has_only_its_ranks():
    hand = deal("", preset="mau-mau")
    cards = [*hand.stock, *hand.hands[0], *hand.hands[1], hand.top]
    assert (len(cards), {card[0] for card in cards}) == (32, set("789TJQKA"))


def test_a_skip_costs_the_next_seat_its_turn():
    hand = play(rig("QD 2C", "3C", "4C", top="KD", skip="Q"), "QD")
    assert (hand.seat, events(hand)) == (2, ["play 0 QD", "skip 1"])


def test_a_reverse_turns_play_round():
    hand = play(rig("AD 2C", "3C", "4D 5C", top="KD", reverse="A"), "AD")
    assert (hand.seat, play(hand, "4D").seat) == (2, 1)


def test_with_two_players_the_other_seat_is_still_next_after_a_reverse():
    assert play(rig("AD 2C", "3C", top="KD", reverse="A"), "AD").seat == 1


def test_a_seat_that_owes_takes_it_all_in_one_move_which_ends_its_turn():
    hand = play(rig("2D 3C", "2S 5D 8C", top="KD", stock="6D 7D 9D", draw_two="2"), "2D")
    assert (hand.owed, hand.legal) == (2, ["draw"])
    assert events(play(hand, "draw"))[1:] == ["draw 1 owed 6D", "draw 1 owed 7D"]
    assert (hand.seat, hand.owed) == (0, 0)


def test_a_seat_takes_all_there_are_and_passes_if_there_are_none():
    hand = play(rig("2D 3C", "5D", top="KD", stock="6D", draw_two="2"), "2D draw")
    assert (hand.hands[1], hand.owed) == (["5D", "6D"], 0)
    hand = play(rig("2D 3C", "5D", top="KD", draw_two="2"), "2D")
    assert (hand.legal, play(hand, "pass").owed) == (["pass"], 0)


def test_a_pass_while_owing_does_not_count_towards_blocking():
    hand = play(rig("2D 3C", "5S", top="KD", draw_two="2"), "2D pass pass")
    assert not hand.outcome
    assert play(hand, "pass").outcome.ending == "blocked"


def test_a_debt_is_answered_by_the_draw_two_rank_alone_and_passes_on_plus_two():
    hand = rig(
        "2D 3C", "2S 5D 8C", top="KD", stock="AC 4C 5C 6C 7C", draw_two="2", stack_draws=True
    )
    assert play(hand, "2D").legal == ["2S", "draw"]
    assert play(hand, "2S").owed == 4
    assert len(play(hand, "draw").hands[0]) == 5


def test_a_special_starter_has_no_effect():
    for role in ("skip", "reverse", "draw_two"):
        hand = deal("AC 2C 3C 4C 5C 6C QC", players=3, dealer=2, **{role: "Q"})
        assert (hand.seat, hand.direction, hand.owed, hand.log) == (0, 1, 0, [])


def test_the_winning_card_has_no_effect():
    for role in ("skip", "draw_two"):
        hand = play(rig("QD", "3C", top="KD", stock="4C 5C", **{role: "Q"}), "QD")
        assert (events(hand), hand.outcome.penalties) == (["play 0 QD"], [0, 3])


def test_a_skipped_seat_takes_no_last_card_draw_until_a_turn_of_its_own():
    hand = rig("5D 2C", "QD 6D 7D 9D", top="KD", stock="3C 4C", skip="Q", last_card_draw=1)
    assert play(hand, "5D QD").hands[0] == ["2C"]
    assert play(hand, "6D").hands[0] == ["2C", "3C"]


def test_a_seat_that_owes_both_takes_the_last_card_draw_first():
    options = {"draw_two": "2", "stack_draws": True, "last_card_draw": 1}
    hand = play(rig("5D 3C", "2D 6D 7D", top="KD", stock="2S 4C 5C", **options), "5D 2D")
    assert events(hand)[-1] == "draw 0 last_card 2S"
    assert hand.legal == ["2S!", "2S", "draw"]


def test_in_countdown_a_seats_count_is_its_wild_rank_in_place_of_eight():
    assert cards_in(rig("3C 8C 2C", "4C", top="KD", **COUNTDOWN).legal) == ["3C"]


def test_emptying_a_hand_lowers_the_count_and_takes_that_many_and_play_goes_on():
    hand = play(rig("5D", "6D 3S", top="KD", stock="2C 3C 4C", **COUNTDOWN), "5D")
    assert (hand.countdown, hand.hands[0], hand.seat) == ([2, 3], ["2C", "3C"], 1)
    assert events(hand)[1] == "draw 0 countdown 2C"
    assert cards_in(play(hand, "6D").legal) == ["2C", "draw"]


def test_the_first_to_reach_zero_wins_and_a_penalty_is_a_count():
    hand = rig("5D", "6D KS", top="KD", stock="AC 4C", preset="countdown", hand_size=2)
    assert play(hand, "5D 6D AC:S").outcome == ("won", 0, [0, 2], [0, 2])


def test_only_the_named_suit_or_ones_own_wild_rank_follows_a_card_played_as_wild():
    hand = rig("5D", "3S 9C", top="KD", stock="2C 3C 4C", **COUNTDOWN)
    assert cards_in(play(hand, "5D 3S:H").legal) == ["2C", "draw"]


def test_a_card_played_as_wild_has_no_other_effect():
    for role in ("skip", "reverse", "draw_two"):
        hand = play(rig("3C 9C", "4C", "5C", top="KD", **COUNTDOWN, **{role: "3"}), "3C:H")
        assert (hand.seat, hand.owed, hand.direction) == (1, 0, 1)


def test_a_wild_card_cannot_answer_a_debt():
    options = COUNTDOWN | {"draw_two": "3", "stack_draws": True}
    hand = rig("5D", "6D 3S 9C", top="KD", stock="3D 9S 4C 5C 6C", **options)
    assert (play(hand, "5D 6D 3D").owed, hand.legal) == (2, ["draw"])


def test_in_countdown_the_card_that_empties_a_hand_keeps_its_effect():
    hand = play(rig("QD", "4C", "5C", top="KD", stock="2C 6C 7C", skip="Q", **COUNTDOWN), "QD")
    assert (hand.seat, events(hand)[-1]) == (2, "skip 1")
