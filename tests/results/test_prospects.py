"""A prospect must not know which cards came, or luck would be biased."""

from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.presets import resolve
from referee.results.luck.positions import Estimator, Prospect, draws_since, seed_of


def test_a_prospect_is_the_same_whichever_card_was_drawn():
    rules = resolve("uno", 3)  # in which only the card just drawn may be played
    dealt, estimator = Hand(rules, 0, Seeded("1", "")), Estimator(rules, 20, 2)
    before, after = set(), set()
    for place in range(10):
        hand = dealt.copy()
        hand.stock.append(hand.stock.pop(place))
        hand.play("draw")
        draws = draws_since(hand, 0)
        prospect = Prospect(hand, draws)
        seed = seed_of(hand, prospect)
        before.add((seed, *estimator.scores(prospect, seed)))
        after.add(tuple(estimator.scores(prospect, seed, [card for _, card in draws])))
    assert len(before) == 1
    assert len(after) > 5
