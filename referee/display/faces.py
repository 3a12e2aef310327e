"""What people see on the cards and call them. Bots get the same two letters in every game."""

from typing import NamedTuple

from referee.game.cards import DRAW_FOUR, JOKER, JOKERS, RANKS, SUITS, rank_of, suit_of
from referee.game.presets import PRESETS
from referee.game.rules import ROLES, Rules


class Faces(NamedTuple):
    game: str
    coloured: bool  # colours in place of suits
    suit_word: str
    call: str
    suits: dict[str, str]
    ranks: dict[str, str]  # their names, in the order that a hand is shown
    marks: dict[str, str]  # in short, where that is not the rank's own letter

    def mark(self, rank: str) -> str:
        return self.marks.get(rank, rank)

    def arranged(self, hand: list[str]) -> list[str]:
        """People hold coloured cards by colour, with the wild ones last."""
        if not self.coloured:
            return hand
        ranks = list(self.ranks)
        by_rank = sorted(hand, key=lambda card: ranks.index(rank_of(card)))
        return sorted(by_rank, key=lambda card: "Z" if rank_of(card) in JOKERS else suit_of(card))

    def written(self, card: str, symbols: bool) -> str:
        """A card in short, in a form that can be typed back."""
        rank, suit = rank_of(card), suit_of(card)
        if not (symbols or self.coloured):
            return card
        if rank in JOKERS:
            return self.mark(rank)
        if not self.coloured:
            return self.mark(rank) + PIPS[suit]
        sign = SIGNS.get(rank, "") if symbols else "-" * (rank in SIGNS)
        return self.suits[suit][0].upper() + sign + self.mark(rank)


PIPS = dict(zip(SUITS, "♣♦♥♠", strict=True))
SIGNS = {"J": "⊘", "Q": "⇄"}
_NUMBERS = "two three four five six seven eight nine"

ORDINARY = Faces(
    game="Crazy Eights",
    coloured=False,
    suit_word="suit",
    call="last card",
    suits=dict(zip(SUITS, ["clubs", "diamonds", "hearts", "spades"], strict=True)),
    ranks=dict(zip(RANKS, f"ace {_NUMBERS} ten jack queen king".split(), strict=True))
    | {JOKER: "joker", DRAW_FOUR: "draw-four joker"},
    marks={"T": "10", JOKER: "Joker", DRAW_FOUR: "Joker+4"},
)
UNO = Faces(
    game="Uno",
    coloured=True,
    suit_word="colour",
    call="Uno",
    suits=dict(zip(SUITS, ["green", "yellow", "red", "blue"], strict=True)),
    ranks=dict(zip("TA23456789", f"zero one {_NUMBERS}".split(), strict=True))
    | {"J": "skip", "Q": "reverse", "K": "draw two", JOKER: "wild", DRAW_FOUR: "wild draw four"},
    marks={"T": "0", "A": "1", "J": "skip", "Q": "rev", "K": "+2"}
    | {JOKER: "Wild", DRAW_FOUR: "Wild+4"},
)


def faces_for(rules: Rules) -> Faces:
    """Uno's faces say what a card does, so they would lie if a role had been moved."""
    unchanged = all(getattr(rules, role) == PRESETS["uno"].options[role] for role in ROLES)
    return UNO if rules.preset == "uno" and unchanged and not rules.countdown else ORDINARY
