"""`keeper` with the one flaw that its parameter `flaw` names."""

from referee.bot import RANKS, card_of, named_suit, rank_of, run, suit_of


def choose(view):
    flaw = view.params["flaw"]
    suits = [suit_of(card) for card in view.hand if not view.is_wild(card)]

    def merit(move):
        if named := named_suit(move):
            return 3 if flaw == "wild" else 1, suits.count(named) * (-1 if flaw == "suit" else 1)
        if card := card_of(move):
            worth = 13 * suits.count(suit_of(card)) + RANKS.index(rank_of(card))
            return 2, -worth if flaw == "card" else worth
        return 0, 0

    return max(view.legal, key=merit)


run(choose, reuse=True)
