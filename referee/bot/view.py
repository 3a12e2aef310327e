"""What a Python bot is given on its turn. Anything derived is worked out only when asked for."""

from __future__ import annotations

from time import monotonic

from referee.game.cards import JOKERS, RANKS, card_of, full_deck

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from random import Random
    from typing import Any

    from referee.bot import Game
    from referee.bot.sampling import Sampler
    from referee.game.view import Hello, Turn


class Memory:
    """What a bot keeps from one turn to the next."""

    def __init__(self, hello: Hello) -> None:
        self.hello = hello
        self.events: list[Any] = []  # a later referee may send kinds that we do not know
        self.random: Random | None = None


class View:
    """Everything one seat knows at one decision. Cards are strings such as `KD` and `TS`."""

    _sampler: Sampler[Game] | None = None

    def __init__(self, memory: Memory, turn: Turn) -> None:
        self._asked = monotonic()
        self._memory = memory
        self._turn = turn
        self.hand: list[str] = turn["hand"]
        """Your cards, sorted."""
        self.legal: list[str] = turn["legal"]
        """The moves you may return. In a match there are always at least two."""
        hello, counts = memory.hello, turn.get("countdown")
        self.wild: str = RANKS[counts[hello["seat"]] - 1] if counts else hello["rules"]["wild"]
        """The rank that is wild for you now, or "" if none is."""
        # A new list at each deal, so that a view kept from an earlier hand stays true.
        for event in turn["events"]:
            if event["kind"] == "deal":
                memory.events = []
            memory.events.append(event)
        self._events = memory.events
        self._seen = len(memory.events)

    @property
    def plays(self) -> list[str]:
        """The legal moves that play a card."""
        return [move for move in self.legal if card_of(move)]

    @property
    def top(self) -> str:
        """The top card of the discards."""
        return self._turn["top"]

    @property
    def suit(self) -> str:
        """The suit to follow, which after a wild card is the one that was named."""
        return self._turn["suit"]

    @property
    def counts(self) -> list[int]:
        """How many cards each seat holds."""
        return list(self._turn["counts"])

    @property
    def stock(self) -> int:
        """How many cards are in the stock."""
        return self._turn["stock"]

    @property
    def owed(self) -> int:
        """How many cards you owe for a draw-two or draw-four card."""
        return self._turn.get("owed", 0)

    @property
    def drawn(self) -> int:
        """How many cards you have drawn so far in this turn, a last-card draw aside."""
        return self._turn.get("drawn", 0)

    @property
    def direction(self) -> int:
        """1 while play goes up the seats, and -1 while it is reversed."""
        return self._turn.get("direction", 1)

    @property
    def countdown(self) -> list[int] | None:
        """Each seat's count in Countdown, and None in other games."""
        return self._turn.get("countdown")

    @property
    def seat(self) -> int:
        """Your seat, from 0."""
        return self._memory.hello["seat"]

    @property
    def players(self) -> int:
        """How many seats the table has."""
        return self._memory.hello["players"]

    @property
    def rules(self) -> Mapping[str, Any]:
        """Every rule option by name, as in `hello`."""
        return self._memory.hello["rules"]

    @property
    def params(self) -> Mapping[str, Any]:
        """Your parameters by name, with any overrides. Empty if you have none."""
        hello: Mapping[str, Any] = self._memory.hello
        return hello.get("params") or {}

    @property
    def history(self) -> list[dict[str, Any]]:
        """The events of this hand as you saw them, starting with its `deal`."""
        from referee.game.events import KINDS

        return [event for event in self._events[: self._seen] if event["kind"] in KINDS]

    @property
    def totals(self) -> list[int]:
        """Each seat's total in the series before this hand."""
        return list(self._events[0]["totals"])

    @property
    def discards(self) -> list[str]:
        """The discard pile, with the top card last."""
        from referee.game.events import first_pile

        pile = first_pile(self._events[0])
        for event in self.history:
            if event["kind"] == "play":
                pile.append(event["card"])
            elif event["kind"] == "reshuffle":
                del pile[:-1]
        return pile

    @property
    def unseen(self) -> list[str]:
        """The cards in the stock and in other seats' hands, sorted."""
        cards = full_deck(self.rules)
        for card in self.hand + self.discards:
            cards.remove(card)
        return cards

    @property
    def time_left_ms(self) -> float:
        """What is left of this move's time. Below 0, you are spending your bank."""
        return float(self._memory.hello["limits"]["move_ms"] - (monotonic() - self._asked) * 1000)

    @property
    def bank_left_ms(self) -> int:
        """What was in your bank when this turn began."""
        return self._turn["bank_left_ms"]

    @property
    def random(self) -> Random:
        """A `random.Random` seeded by the referee, so that a run can be repeated."""
        if self._memory.random is None:
            from random import Random

            self._memory.random = Random(self._memory.hello["seed"])
        return self._memory.random

    def is_wild(self, card: str) -> bool:
        """Whether a card, or the card that a move plays, is wild for you."""
        return card[0] == self.wild or card[0] in JOKERS

    def value(self, card: str) -> int:
        """What a card, or the card that a move plays, costs if you are left with it."""
        return int(self.rules["card_values"][card[0]])

    def describe(self) -> str:
        """The position in plain sentences, for a log or a language model."""
        from referee.bot.words import describe

        return describe(self)

    def __repr__(self) -> str:
        from referee.bot.drawing import of_view

        return of_view(self).text()

    def _repr_html_(self) -> str:
        from referee.bot.drawing import of_view

        return of_view(self).html()

    def sample_game(self, hands: Mapping[int, Sequence[str]] | None = None) -> Game:
        """One way the whole hand could stand now, to be played forward with the real rules.

        Unseen cards are placed at random, with `view.random`, wherever they could be.
        `hands` fixes the cards of some other seats instead.
        """
        if self._sampler is None:
            from referee.bot import Game  # on demand: a game gives views, as a view gives games

            hello = self._memory.hello
            self._sampler = Game._sampler(hello, self._turn, self.history, self.unseen, self._asked)
        return self._sampler.sample(hands or {}, self.random)
