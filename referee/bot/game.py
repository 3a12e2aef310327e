"""The engine as a bot's author has it: dealt or sampled, and seen from the seat to move."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from referee.bot.sampling import Sampler
from referee.bot.view import Memory, View
from referee.game import events
from referee.game.cards import card_order
from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.rules import Rules, plain
from referee.game.series import Series
from referee.game.view import Hello, SeatView, Turn, Value, hello

if TYPE_CHECKING:
    from referee.game.events import SeenEvent

MOVE_MS = 100  # as in a tournament
LIMITS = {"move_ms": MOVE_MS, "bank_ms": 0, "fault_penalty": 0, "faults_per_match": 1}


class _Origin(NamedTuple):
    """What a game's views need and the engine does not hold. Its copies share it."""

    hello: Hello
    series: Series
    bank_left_ms: int = 0
    # For a sampled game, whose own log starts empty:
    history: Sequence[Any] = ()  # of the view that it came from
    asked: float | None = None  # when that view's clock started


class Game(Hand):
    """One hand under the real rules, from `Game.new`, `Game.at` or `view.sample_game`."""

    _origin: _Origin

    @classmethod
    def new(
        cls,
        preset: str = "classic",
        players: int | None = None,
        seed: int | str = 0,
        *,
        dealt: Mapping[int, Sequence[str]] | None = None,
        starter: str | None = None,
        dealer: int | None = None,
        **options: Any,
    ) -> Self:
        """The first hand that `play_series` deals for this seed. `options` override the preset.

        `dealt` (cards by seat), `starter` and `dealer` fix those parts of the deal.
        """
        from referee.game.presets import resolve

        rules = resolve(preset, players, options)
        series = Series(rules, str(seed), "practice")
        dealer = series.deal().dealer if dealer is None else plain(dealer)
        for seat in (dealer, *(dealt or ())):
            if seat not in range(rules.players):
                raise ValueError(f"there is no seat {seat!r}, only 0 to {rules.players - 1}")
        chance = _Stacked(str(seed), "deal/practice/0")
        chance.fixed = _places(rules, dealer, dealt or {}, starter)
        game = cls(rules, dealer, chance)
        if starter not in (None, game.starter):
            raise ValueError(f"{starter} cannot be the starter, since these rules bury it")
        game._origin = _Origin(hello(rules, 0, 0, LIMITS), series)
        return game

    @classmethod
    def at(
        cls,
        preset: str,
        hands: Sequence[Sequence[str]],
        top: str,
        *,
        suit: str | None = None,
        seat: int = 0,
        stock: Sequence[str] | None = None,
        discards: Sequence[str] = (),
        owed: int = 0,
        direction: int = 1,
        seed: int | str = 0,
        **options: Any,
    ) -> Self:
        """Any position, with `seat` to move. `hands` is by seat, and the top of a pile is last.

        Cards that are not placed are shuffled into the stock or, if `stock` is given, go to the
        bottom of the discards. `options` override the preset, and `countdown` may list the counts.
        """
        from referee.game import position
        from referee.game.presets import resolve

        if not isinstance(hands, Sequence) or isinstance(hands, str):
            raise ValueError('hands must have a list for each seat, as in [["2H", "KH"], ["4S"]]')
        counts = None
        if isinstance(options.get("countdown"), list | tuple):
            counts, options["countdown"] = [*map(plain, options["countdown"])], True
        seat, owed, direction = plain(seat), plain(owed), plain(direction)
        rules = resolve(preset, len(hands), options)
        if seat not in range(rules.players):
            raise ValueError(f"there is no seat {seat!r}, only 0 to {rules.players - 1}")
        chance = Seeded(str(seed), "position")
        held, stocked, under = position.piles(rules, hands, top, stock, discards, chance)
        setup = position.state(rules, top, suit, owed, direction, counts)
        setup["counts"] = [*map(len, held)]
        if under:
            setup["discards"] = under
        game = cls._set_up(rules, (seat - 1) % rules.players, chance, held, stocked, top, setup)
        game._origin = _Origin(hello(rules, 0, 0, LIMITS), Series(rules, str(seed), "practice"))
        return game

    @classmethod
    def _of(cls, hand: Hand, greeting: Hello, series: Series, bank_left_ms: int) -> Self:
        """A copy of a hand from a match, which must go no further."""
        game = object.__new__(cls)
        vars(game).update(vars(hand.copy()))
        game._origin = _Origin(greeting, series, bank_left_ms)
        return game

    @classmethod
    def _sampler(
        cls, greeting: Hello, turn: Turn, history: list[Any], unseen: list[str], asked: float
    ) -> Sampler[Self]:
        sampler = Sampler(cls, greeting, turn, history[0], history[1:], unseen)
        series = Series(sampler.public.rules, "", "")
        series.number, series.totals = history[0]["number"], history[0]["totals"]
        sampler.public._origin = _Origin(greeting, series, turn["bank_left_ms"], history, asked)
        return sampler

    def view(self, params: Mapping[str, Value] | None = None) -> View:
        """What the seat to move knows. `params` replaces what it has as `view.params`."""
        if self.outcome:
            raise ValueError("the hand is over, so no seat is to move")
        origin, seat = self._origin, self.seat
        whole = self.copy()  # whose lists the view may keep
        cards, earlier = self._past()
        whole.dealt = [cards] * self.rules.players  # only this seat's is read
        whole.log[:0] = earlier
        seen = SeatView(seat)
        seen.begin(origin.series, whole)
        turn = seen.turn(origin.bank_left_ms)
        turn["events"] = [event.copy() for event in turn["events"]]

        lot = whole.chance.below(2**62)  # so that each position has its own `view.random`
        seed = Seeded(str(lot), f"view/{len(self.log)}").below(2**31)
        greeting: Hello = {**origin.hello, "seat": seat, "seed": seed}
        if params is not None:
            greeting["params"] = dict(params)
        view = View(Memory(greeting), turn)
        if origin.asked is not None:
            view._asked = origin.asked
        return view

    def __repr__(self) -> str:
        from referee.bot.drawing import of_game

        return of_game(self).text()

    def _repr_html_(self) -> str:
        from referee.bot.drawing import of_game

        return of_game(self).html()

    def _past(self) -> tuple[list[str], list[events.Event]]:
        """What the seat to move was dealt, and the events that came before `log`."""
        seat, history = self.seat, self._origin.history
        if not history:
            return self.dealt[seat].copy(), []
        if seat == self._origin.hello["seat"]:
            return list(history[0]["cards"]), [events.Event(_public(e), e) for e in history[1:]]
        held = self.hands[seat].copy()
        for event in reversed(self.log):
            if event.seat == seat and event.full["kind"] == "play":
                held.append(event.full["card"])
            elif event.seat == seat and event.full["kind"] == "draw":
                held.remove(event.full["card"])
        return _invent_past(seat, held, history)


def _invent_past(
    seat: int, held: list[str], history: Sequence[Any]
) -> tuple[list[str], list[events.Event]]:
    """A deal and draws that leave a seat with `held`, found by undoing another seat's history."""
    # Cards that it can only have drawn: buried starters, and then each reshuffled pile.
    stocked, pile = [history[0]["buried"]], events.first_pile(history[0])
    for event in history:
        if event["kind"] == "play":
            pile.append(event["card"])
        elif event["kind"] == "reshuffle":
            stocked.append(pile[:-1])
            del pile[:-1]
    past = []
    for event in history[:0:-1]:
        kind, own = event["kind"], event.get("seat") == seat
        if kind == "draw" and own:
            card = next((card for card in reversed(held) if card in stocked[-1]), held[-1])
            held.remove(card)
            past.append(events.drew(seat, card, event.get("why")))
            continue
        if kind == "play" and own:
            held.append(event["card"])
        elif kind == "reshuffle":
            stocked.pop()
        past.append(events.Event(_public(event)))
    return sorted(held, key=card_order), past[::-1]


def _public(event: SeenEvent) -> SeenEvent:
    return (
        events.drew(event["seat"], "", event.get("why")).public
        if event["kind"] == "draw"
        else event
    )


def _places(
    rules: Rules, dealer: int, dealt: Mapping[int, Sequence[str]], starter: str | None
) -> dict[int, str]:
    """The cards that were asked for, by their place in the shuffled deck."""
    places = {} if starter is None else {rules.players * rules.hand_size: starter}
    for seat, cards in dealt.items():
        if len(cards) != rules.hand_size:
            raise ValueError(
                f"seat {seat} is dealt {len(cards)} cards, not {rules.hand_size}; "
                "give it a list of that many, or set hand_size"
            )
        first = (seat - dealer - 1) % rules.players
        places |= {first + n * rules.players: card for n, card in enumerate(cards)}
    wanted = [*places.values()]
    for card in wanted:
        if card not in rules.deck:
            raise ValueError(f"{card!r} is not in the deck; cards are written as KD and TS")
        if wanted.count(card) > rules.deck.count(card):
            raise ValueError(f"{card} is asked for more often than the deck holds it")
    return places


class _Stacked(Seeded):
    """Its first shuffle puts some cards in fixed places."""

    fixed: dict[int, str]

    def shuffled(self, items: Sequence[Any]) -> list[Any]:
        deck = super().shuffled(items)
        fixed, self.fixed = self.fixed, {}
        for card in fixed.values():
            deck.remove(card)
        for place in sorted(fixed):
            deck.insert(place, fixed[place])
        return deck
