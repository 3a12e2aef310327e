"""One hand, from the deal to its outcome. This is the only rules engine.

Between calls, either `outcome` is set and `legal` is empty, or `legal` holds every move open
to `seat`, in the protocol's order. Cards only ever move between hands, stock and discards.
"""

from __future__ import annotations

from bisect import insort
from functools import cache
from typing import Literal, NamedTuple, Self

from referee.game import events
from referee.game.cards import DECK, DRAW_FOUR, JOKERS, RANKS, SUITS, card_order, rank_of, suit_of
from referee.game.chance import Chance
from referee.game.moves import Draw, NameSuit, Play, parse
from referee.game.rules import Rules

Ending = Literal["won", "blocked", "stock", "max_moves"]


class IllegalMove(ValueError):
    """A move that is not in `legal`."""


class Outcome(NamedTuple):
    ending: Ending
    winner: int | None
    penalties: list[int]
    scores: list[int]


class Hand:
    setup: events.Setup | None = None  # only for a position that was set up
    rank: str
    legal: list[str]

    def __init__(self, rules: Rules, dealer: int, chance: Chance) -> None:
        players = rules.players
        deck = chance.shuffled(rules.deck)
        out = players * rules.hand_size
        self.rules = rules
        self.chance = chance
        self.dealer = dealer
        self.dealt = [
            sorted(deck[(seat - dealer - 1) % players : out : players], key=card_order)
            for seat in range(players)
        ]
        self.stock = deck[: out - 1 : -1]  # the top card is last
        self.buried: list[str] = []
        self.starter = self._turn_starter()
        self._begin()
        if rules.wild_starter == "dealer_names" and self.rank == rules.first_wild:
            self.seat = dealer
            self.legal = [NameSuit(suit).text for suit in SUITS]
        else:
            self.list_moves()

    @classmethod
    def _set_up(
        cls,
        rules: Rules,
        dealer: int,
        chance: Chance,
        hands: list[list[str]],
        stock: list[str],
        top: str,
        setup: events.Setup,
    ) -> Self:
        """A hand that begins in mid-play, with the seat after the dealer. Nothing is checked."""
        hand = object.__new__(cls)
        hand.rules, hand.dealer, hand.chance, hand.setup = rules, dealer, chance, setup
        hand.dealt, hand.stock, hand.starter, hand.buried = hands, stock, top, []
        hand._begin()
        hand.discards[:0] = setup.get("discards", ())
        hand.owed, hand.direction = setup.get("owed", 0), setup.get("direction", 1)
        if "suit" in setup:
            hand.rank, hand.suit = "", setup["suit"]
        if "countdown" in setup:
            hand.countdown = setup["countdown"].copy()
            hand.wilds = [RANKS[count - 1] for count in hand.countdown]
        hand.list_moves()
        return hand

    def _begin(self) -> None:
        rules, players = self.rules, self.rules.players
        self.seat = (self.dealer + 1) % players
        self.hands = [cards.copy() for cards in self.dealt]
        self.discards = [self.starter]  # the top card is last
        self.rank = rank_of(self.starter)  # the rank to match; "" after a wild card
        self.suit = suit_of(self.starter)  # the suit to follow
        self.direction = 1
        self.owed = 0
        self.countdown = [rules.hand_size] * players
        self.log: list[events.Event] = []
        self.outcome: Outcome | None = None
        self.legal = []
        self.wilds = [rules.first_wild] * players
        self.uncalled: frozenset[int] = frozenset()  # seats due a last-card draw
        self._moves = 0
        self.drawn = 0  # by choice or need, this turn
        self._newest = ""  # the card drawn last
        # Passes in a row by seats that took and owed nothing. Taking or owing a card sets it
        # to -1, so that a pass later in the same turn only brings it back to 0.
        self._passes = 0

    @property
    def top(self) -> str:
        return self.discards[-1]

    def copy(self) -> Self:
        """A hand that can be played on without touching this one."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value.copy() if type(value) is list else value)
        twin.hands = [cards.copy() for cards in self.hands]
        twin.chance = self.chance.copy()
        return twin

    def play(self, move: str) -> None:
        """Makes a move for `seat`, and carries out everything that follows from it."""
        if move not in self.legal:
            raise IllegalMove(f"{move!r} is not among the legal moves {self.legal}")
        made = parse(move)
        if type(made) is Play:
            turn_over = self._play_card(made)
        elif type(made) is Draw:
            turn_over = self._draw()
        elif type(made) is NameSuit:
            turn_over = self._name_suit(made.suit)
        else:
            turn_over = self._pass()
        if self.outcome:
            return
        rules = self.rules
        self._moves += 1
        if self._moves == rules.max_moves:
            self._end("max_moves")
            return
        if turn_over:
            self.seat = (self.seat + self.direction) % rules.players
            self.drawn = 0
            if self.seat in self.uncalled:
                self.uncalled -= {self.seat}
                self._take(rules.last_card_draw, "last_card")
                if self.outcome:
                    return
        self.list_moves()

    def list_moves(self) -> None:
        """Sets `legal` for the cards that `seat` holds now."""
        rules = self.rules
        cards = self.hands[self.seat]
        wild = self.wilds[self.seat]
        calling = rules.last_card_draw > 0 and len(cards) == 2
        if not self.owed:
            fits = _fitting(wild, self.rank, self.suit, calling)
        elif rules.stack_draws and self.rank and wild != rules.draw_two:  # a joker leaves no rank
            fits = _fitting("", rules.draw_two, "", calling)
        else:
            fits = {}
        legal: list[str] = []
        drawn = self.drawn
        if drawn and rules.play_drawn_only:
            legal += fits.get(self._newest, ())
        else:
            for card in cards if rules.decks == 1 else dict.fromkeys(cards):
                if card in fits:
                    legal += fits[card]
        if rules.draw_four_jokers and self._can_follow_suit():
            legal = [move for move in legal if rank_of(move) != DRAW_FOUR]

        if drawn and drawn == rules.draw_limit:
            if not legal or rules.voluntary_draw != "never":
                legal.append("pass")
        elif not legal or self.owed:
            legal.append("draw" if self.stock else "pass")
        elif self.stock and (
            rules.voluntary_draw == "any" or (not drawn and rules.voluntary_draw == "first")
        ):
            legal.append("draw")
        self.legal = legal

    def _can_follow_suit(self) -> bool:
        cards = self.hands[self.seat]
        return any(suit_of(card) == self.suit and rank_of(card) not in JOKERS for card in cards)

    # Each of the four kinds of move says whether it ends the turn.

    def _play_card(self, play: Play) -> bool:
        rules = self.rules
        seat = self.seat
        cards = self.hands[seat]
        card, self.rank, self.suit = play.card, play.rank, play.suit
        cards.remove(card)
        self.discards.append(card)
        self.log.append(events.played(seat, play))
        self._passes = 0
        if not cards:
            self.countdown[seat] -= 1
            if not (rules.countdown and self.countdown[seat]):
                self._end("won", seat)
                return True
        if not self.stock:
            self._restock()
        if not cards:
            self.wilds[seat] = RANKS[self.countdown[seat] - 1]
            self._take(self.countdown[seat], "countdown")
            self._passes = 0
        elif rules.last_card_draw and len(cards) == 1 and not play.called:
            self.uncalled |= {seat}

        if not self.rank:
            if rank_of(card) == DRAW_FOUR:  # any other card played as wild has no more effect
                self.owed += 4
        elif self.rank == rules.draw_two:
            self.owed += 2
        elif self.rank == rules.reverse:
            self.direction = -self.direction
            if rules.reverse_skips and rules.players == 2:
                self._skip()
        elif self.rank == rules.skip:
            self._skip()
        return True

    def _skip(self) -> None:
        self.seat = (self.seat + self.direction) % self.rules.players
        self.log.append(events.skipped(self.seat))

    def _draw(self) -> bool:
        if self.owed:
            self._take(self.owed, "owed")
            self.owed = 0
        else:
            self._take_one(None)
            if self.rules.play_after_draw:
                self.drawn += 1
                self._passes = -1
                return False
        self._passes = 0
        return True

    def _pass(self) -> bool:
        self.log.append(events.passed(self.seat))
        self._passes = 0 if self.owed else self._passes + 1
        self.owed = 0
        if self._passes == self.rules.players:
            self._end("blocked")
        return True

    def _name_suit(self, suit: str) -> bool:
        self.rank, self.suit = "", suit
        self.log.append(events.named(self.seat, suit))
        return True

    def _take(self, count: int, why: events.Why) -> None:
        """Takes cards that are due, or all there are."""
        self._passes = -1
        for _ in range(count):
            if self.stock:
                self._take_one(why)

    def _take_one(self, why: events.Why | None) -> None:
        card = self._newest = self.stock.pop()
        insort(self.hands[self.seat], card, key=card_order)
        self.log.append(events.drew(self.seat, card, why))
        if not self.stock:
            if self.rules.empty_stock == "end":
                self._end("stock")
            else:
                self._restock()

    def _restock(self) -> None:
        if self.rules.empty_stock == "reshuffle" and len(self.discards) > 1:
            self.stock = self.chance.shuffled(self.discards[:-1])
            del self.discards[:-1]
            self.log.append(events.RESHUFFLE)

    def _turn_starter(self) -> str:
        card = self.stock.pop()
        while rank_of(card) in self.rules.buried_ranks:
            self.buried.append(card)
            self.stock.insert(self.chance.below(len(self.stock)), card)
            card = self.stock.pop()
        return card

    def _end(self, ending: Ending, winner: int | None = None) -> None:
        if self.rules.countdown:
            penalties = self.countdown.copy()
        else:
            values = self.rules.card_values
            penalties = [sum([values[rank_of(card)] for card in cards]) for cards in self.hands]
        self.outcome = Outcome(ending, winner, penalties, _scores(self.rules, winner, penalties))
        self.legal = []


def _scores(rules: Rules, winner: int | None, penalties: list[int]) -> list[int]:
    if rules.scoring == "penalty":
        return penalties.copy()
    if rules.scoring == "margin":
        return [max(penalties) - penalty for penalty in penalties]
    prize = sum(penalties) if rules.scoring == "winner" else 1
    return [prize if seat == winner else 0 for seat in range(rules.players)]


@cache
def _fitting(wild: str, rank: str, suit: str, calling: bool) -> dict[str, tuple[str, ...]]:
    """For each card that may be played, the moves that play it. A debt leaves no `suit`."""
    calls = (True, False) if calling else (False,)
    fits = {}
    for card in DECK:
        if rank_of(card) == wild or (suit and rank_of(card) in JOKERS):
            fits[card] = tuple(Play(card, named, call).text for named in SUITS for call in calls)
        elif rank_of(card) == rank or suit_of(card) == suit:
            fits[card] = tuple(Play(card, None, call).text for call in calls)
    return fits
