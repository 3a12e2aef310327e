"""`keeper` with the flaws that its parameter `flaw` names, such as `suit` or `suit-wild`."""

from referee.bot import RANKS, card_of, named_suit, rank_of, run, suit_of


def choose(view):
    flaws = view.params["flaw"].split("-")
    suits = [suit_of(card) for card in view.hand if not view.is_wild(card)]

    def merit(move):
        if named := named_suit(move):
            return 3 if "wild" in flaws else 1, suits.count(named) * (-1 if "suit" in flaws else 1)
        if card := card_of(move):
            worth = 13 * suits.count(suit_of(card)) + RANKS.index(rank_of(card))
            return 2, -worth if "card" in flaws else worth
        return 0, 0

    return max(view.legal, key=merit)


run(choose, reuse=True)
