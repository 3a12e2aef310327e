"""`View.sample_game` gives a real hand that agrees with all that the seat has seen."""

from collections import Counter
from itertools import chain

import pytest

from referee.bot import play_series
from referee.game.cards import card_order, full_deck
from referee.game.presets import PRESETS

TABLES = [
    (name, size)
    for name, preset in PRESETS.items()
    for size in sorted({preset.players[0], preset.players[-1]})
]


def views_of(preset="classic", players=2, **options):
    """Every decision of a series between bots that also draw by choice and forget to call."""
    views = []

    def careless(view):
        views.append(view)
        eager = view.plays and view.random.random() < 0.8
        return view.random.choice(view.plays if eager else view.legal)

    play_series([careless] * players, preset, seed="guess", **options)
    return views


def assert_agrees(game, view):
    assert (game.seat, game.top, game.suit) == (view.seat, view.top, view.suit)
    assert game.outcome is None
    assert game.legal == view.legal
    assert game.discards == view.discards
    assert game.hands[view.seat] == view.hand
    assert [len(hand) for hand in game.hands] == view.counts
    assert len(game.stock) == view.stock
    assert_whole_deck(game, view)


def assert_whole_deck(game, view):
    cards = sorted(chain(*game.hands, game.stock, game.discards), key=card_order)
    assert cards == full_deck(view.rules)


@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_a_sampled_game_agrees_with_the_view_and_plays_to_an_end(preset, players):
    views = views_of(preset, players, hands=1 if preset == "countdown" else 3)
    for view in views[:: len(views) // 30 + 1]:
        game = view.sample_game()
        assert_agrees(game, view)
        game.list_moves()
        assert game.legal == view.legal
        while not game.outcome:
            game.play(game.legal[0])
        assert len(game.outcome.scores) == players
        assert_whole_deck(game, view)
        assert_agrees(view.sample_game(), view)


@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_given_hands_are_kept_and_the_rest_is_dealt(preset, players):
    for view in views_of(preset, players, hands=1)[:10]:
        seat = (view.seat + 1) % players
        cards = view.random.sample(view.unseen, view.counts[seat])
        game = view.sample_game({seat: cards})
        assert_agrees(game, view)
        assert game.hands[seat] == sorted(cards, key=card_order)


def test_any_unseen_card_can_be_in_a_hand_or_on_top_of_the_stock():
    view = next(view for view in views_of() if not view.history[0]["buried"])
    games = [view.sample_game() for _ in range(600)]
    assert {card for game in games for card in game.hands[1 - view.seat]} == set(view.unseen)
    assert {game.stock[-1] for game in games} == set(view.unseen)


def test_a_reshuffled_stock_holds_the_old_discards():
    views = [v for v in views_of("mau-mau", 5) if v.history[-1]["kind"] == "reshuffle"]
    first = [v for v in views if [event["kind"] for event in v.history].count("reshuffle") == 1]
    assert first
    for view in first:
        plays = [event["card"] for event in view.history if event["kind"] == "play"]
        old = [view.history[0]["starter"], *plays][:-1]
        assert Counter(view.sample_game().stock) == Counter(old)


def test_a_buried_starter_is_in_the_stock_until_someone_draws():
    views = [
        view
        for view in views_of(ranks="789TJ", hands=20)
        if view.history[0]["buried"] and all(event["kind"] != "draw" for event in view.history)
    ]
    assert views
    for view in views:
        for _ in range(10):
            assert set(view.history[0]["buried"]) <= set(view.sample_game().stock)


def test_the_same_seed_samples_the_same_games():
    one, other = ([view.sample_game().stock for view in views_of(hands=1)] for _ in range(2))
    assert one == other


def played_out(game):
    while not game.outcome:
        game.play(game.legal[0])
    return [event.full for event in game.log]


@pytest.mark.parametrize(
    "other",
    [lambda view, game: game.copy(), lambda view, game: view.sample_game()],
    ids=["its copy", "another sample"],
)
def test_playing_another_game_out_does_not_change_how_a_sampled_one_ends(other):
    reshuffled = 0
    for view, twin in zip(*(views_of("mau-mau", 5, hands=1) for _ in range(2)), strict=True):
        control, game = twin.sample_game(), view.sample_game()
        other(twin, control)  # made but not played, since sampling draws on `view.random`
        alone = played_out(control)
        played_out(other(view, game))
        assert played_out(game) == alone
        reshuffled += {"kind": "reshuffle"} in alone
    assert reshuffled


@pytest.mark.parametrize(
    ("hands", "complaint"),
    [
        (lambda view, seat, cards: {view.seat: view.hand}, "not another seat"),
        (lambda view, seat, cards: {2: cards}, "not another seat"),
        (lambda view, seat, cards: {-1: cards}, "not another seat"),
        (lambda view, seat, cards: {seat: cards[1:]}, "not another seat that holds"),
        (lambda view, seat, cards: {seat: [view.top, *cards[1:]]}, "not among the unseen"),
        (lambda view, seat, cards: {seat: [view.hand[0], *cards[1:]]}, "not among the unseen"),
        (lambda view, seat, cards: {seat: [cards[1], *cards[1:]]}, "not among the unseen"),
        (lambda view, seat, cards: {seat: ["10H", *cards[1:]]}, "not among the unseen"),
    ],
)
def test_impossible_hands_are_refused(hands, complaint):
    view = views_of(hands=1)[0]
    seat = 1 - view.seat
    with pytest.raises(ValueError, match=complaint):
        view.sample_game(hands(view, seat, view.unseen[: view.counts[seat]]))
    assert_agrees(view.sample_game(), view)
