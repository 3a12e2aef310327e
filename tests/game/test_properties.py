"""Random valid combinations of every option, at every table size, played at random."""

from collections import Counter
from copy import deepcopy
from random import Random

import pytest

from referee.game.cards import RANKS, card_order
from referee.game.match import Ask, Deals, Match
from referee.game.presets import PRESETS, resolve
from referee.game.rules import CHOICES, ROLES, Rules, RulesError
from referee.game.series import Series
from referee.game.view import SeatView
from referee.results.hands.stored_moves import follow
from referee.store.records import hand_row, unpack_events

SWITCHES = ["play_after_draw", "stack_draws", "countdown"]
SWITCHES += ["play_drawn_only", "reverse_skips", "bury_specials"]
LIMITS = {"faults_per_match": 1}


def random_rules(random):
    while True:
        ranks = "".join(random.sample(RANKS, random.choice([4, 8, 13, 13])))
        roles = zip(ROLES, random.sample(ranks, 4), strict=True)
        options = {role: rank if random.random() < 0.7 else "" for role, rank in roles}
        options |= {name: random.choice(choices) for name, choices in CHOICES.items()}
        options |= {name: random.random() < 0.5 for name in SWITCHES}
        options |= {"hand_size": random.randint(1, 9), "decks": random.randint(1, 2)}
        options |= {"draw_limit": random.choice([0, 1, 1, 3]), "ranks": ranks}
        options |= {"last_card_draw": random.randint(0, 2), "max_moves": random.choice([7, 300])}
        options |= {name: random.choice([0, 0, 1, 4]) for name in ("jokers", "draw_four_jokers")}
        options |= {"single_ranks": ranks[: random.choice([0, 2])]}
        try:
            return Rules("classic", random.randint(2, 8), values={ranks[0]: 33}, **options)
        except RulesError:
            pass


def games(seed, count):
    random = Random(seed)
    presets = [resolve(name, size) for name, preset in PRESETS.items() for size in preset.players]
    for rules in presets if seed == 0 else (random_rules(random) for _ in range(count)):
        yield Series(rules, str(seed), str(random.random())), random


@pytest.mark.parametrize("seed", range(3))
def test_cards_are_conserved_legal_is_never_empty_and_every_hand_ends(seed):
    for series, random in games(seed, 300):
        hand, rules = series.deal(), series.rules
        for _ in range(rules.max_moves):
            assert hand.legal
            assert len(set(hand.legal)) == len(hand.legal)
            hand.play(random.choice(hand.legal))
            everywhere = [
                card for pile in (*hand.hands, hand.stock, hand.discards) for card in pile
            ]
            assert sorted(everywhere, key=card_order) == rules.deck
            if hand.outcome:
                break
        assert hand.outcome
        assert not hand.legal


@pytest.mark.parametrize("seed", range(2))
def test_a_stored_hand_plays_back_to_itself(seed):
    for series, random in games(seed, 300):
        deals = Deals.casual(str(random.random()))
        match, again = (Match(series.rules, LIMITS, deals, every_move=True) for _ in "12")
        hand, _ = match.jump_to(0, 0), again.jump_to(0, 0)
        for step in match.hand_steps():
            if isinstance(step, Ask):
                match.answer(random.choice(hand.legal))
        row = hand_row(step)
        assert unpack_events(row.events) == [event.full for event in hand.log]
        *_, (last, _) = follow(again, row, [])
        assert hand_row(last) == row


def rearranged(hand, seat, random):
    """The same hand, with other cards wherever `seat` cannot see, in the past as well as now."""
    twin = hand.copy()
    piles = [twin.stock, *(cards for other, cards in enumerate(twin.hands) if other != seat)]
    hidden = [card for pile in piles for card in pile]
    random.shuffle(hidden)
    for pile in piles:
        pile[:] = [hidden.pop() for _ in pile]
    deck = hand.rules.deck
    twin.dealt = [
        cards if other == seat else random.sample(deck, len(cards))
        for other, cards in enumerate(hand.dealt)
    ]
    for place, event in enumerate(hand.log):
        if event.public["kind"] == "draw" and event.seat != seat:
            twin.log[place] = type(event)(
                event.public, event.public | {"card": random.choice(deck)}
            )
    twin.list_moves()
    return twin


def message(series, hand):
    view = SeatView(hand.seat)
    view.begin(series, hand)
    return deepcopy(view.turn(0))


@pytest.mark.parametrize("seed", range(3))
def test_a_seats_messages_stay_the_same_when_what_it_cannot_see_is_rearranged(seed):
    compared = 0
    for series, random in games(seed, 100):
        hand = series.deal()
        while hand.legal and len(hand.log) < 200:
            if hand.log and random.random() < 0.2:
                sent = message(series, hand)
                assert message(series, rearranged(hand, hand.seat, random)) == sent
                drawn = [event for event in sent["events"] if event["kind"] == "draw"]
                assert all(("card" in event) == (event["seat"] == hand.seat) for event in drawn)
                compared += 1
            hand.play(random.choice(hand.legal))
    assert compared > 100


def test_events_are_enough_to_rebuild_the_public_state():
    for series, random in games(5, 200):
        hand, rules = series.deal(), series.rules
        while hand.legal and len(hand.log) < 60:
            hand.play(random.choice(hand.legal))
        turn = message(series, hand)
        deal, *events = turn["events"]
        counts, mine, pile = [rules.hand_size] * rules.players, Counter(deal["cards"]), 1
        for event in events:
            step = {"draw": 1, "play": -1}.get(event["kind"], 0)
            pile = 1 if event["kind"] == "reshuffle" else pile + (step < 0)
            if step:
                counts[event["seat"]] += step
                mine[event.get("card")] += step * (event["seat"] == hand.seat)
        assert (counts, +mine) == (turn["counts"], Counter(turn["hand"]))
        assert turn["stock"] == len(rules.deck) - sum(counts) - pile
