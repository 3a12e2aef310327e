"""Keeps wild cards for last, plays high from its longest suit, and names its longest suit."""

from referee.bot import RANKS, View, card_of, named_suit, rank_of, run, suit_of


def choose(view: View) -> str:
    """Returns one of `view.legal`. This is the function to edit, and `print` is safe in it."""
    suits = [suit_of(card) for card in view.hand if not view.is_wild(card)]
    suit_weight = view.params.get("suit_weight", 13.0)  # see bot.toml

    def merit(move: str) -> tuple[int, float]:
        if named := named_suit(move):  # a wild card, or the dealer naming a suit
            return 1, suits.count(named)
        if card := card_of(move):
            return 2, suit_weight * suits.count(suit_of(card)) + RANKS.index(rank_of(card))
        return 0, 0  # draw or pass

    # Of equal moves `max` takes the first, which is the one that calls "last card".
    return max(view.legal, key=merit)


if __name__ == "__main__":
    run(choose, reuse=True)
