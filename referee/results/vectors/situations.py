"""The situations that an engine can get wrong: which the rules allow, and which a move reaches."""

from collections.abc import Iterator

from referee.game.cards import DRAW_FOUR, JOKER, rank_of, suit_of
from referee.game.hand import Hand
from referee.game.moves import Play, parse
from referee.game.rules import Rules

CAP = "the cap on moves"
_ENDINGS = {"blocked": "a blocked hand", "stock": "a hand ended by the stock", "max_moves": CAP}


def allowed(rules: Rules) -> list[str]:
    """Exact for the presets. A house rule, such as a tiny `max_moves`, may rule out a few more."""
    choice, reshuffles = rules.voluntary_draw != "never", rules.empty_stock == "reshuffle"
    limited = rules.draw_limit and rules.play_after_draw
    wild, call = rules.first_wild or rules.joker_ranks, rules.last_card_draw
    debt, stacking = rules.draw_two or rules.draw_four_jokers, rules.draw_two and rules.stack_draws
    refills = rules.countdown and rules.hand_size > 1
    # A seat that may not draw by choice cannot hold on to a wild card, so discards keep coming.
    empties = rules.empty_stock == "pass" or (reshuffles and choice)
    runs_short = empties or rules.empty_stock == "end"
    possible = {
        "following suit": True,
        "following rank": True,
        "two copies of a card that fits": rules.decks > 1,
        "a wild card": wild,
        "a wild card on a wild card": wild,
        "a named suit that bars the same rank": refills,
        "a forced draw": True,
        "a draw by choice": choice,
        "a second draw in a turn": rules.draw_limit != 1,
        "a play after a draw": rules.play_after_draw,
        "a card barred because it was not just drawn": (
            rules.play_drawn_only and rules.play_after_draw and choice
        ),
        "a forced pass after a draw": limited,
        "a pass by choice": limited and choice,
        "a play with an empty stock": empties,
        "a pass with an empty stock": empties,
        "a reshuffle after a draw": reshuffles,
        "a reshuffle after a play": reshuffles and empties,
        "a call": call,
        "a call with a wild card": call and wild,
        "a missed call": call,
        "a last-card draw": call,
        "a last-card draw larger than the stock": call > 1 and runs_short,
        "a last-card draw put off by a skip": call and rules.skip,
        "a last-card draw before a debt": call and debt,
        "a second reversal": rules.reverse,
        "a debt paid": debt,
        "a debt larger than the stock": debt and runs_short,
        "a reshuffle while a debt is paid": debt and reshuffles,
        "a debt with an empty stock": debt and empties and (call or not reshuffles),
        "stacked draws": stacking,
        "draws stacked twice": stacking,
        "a debt paid by choice": stacking,
        "going out by passing on a debt": stacking,
        "a draw four that cannot be passed on": stacking and rules.draw_four_jokers,
        "a draw four barred by a card of the suit": rules.draw_four_jokers,
        "a count lowered": refills,
        "a count lowered with a wild card": refills,
        "a count larger than the stock": refills and rules.hand_size > 2 and empties,
        "going out on a plain card": True,
        "going out on a wild card": rules.first_wild,
        "a wild starter": {rules.first_wild} - {"", *rules.buried_ranks},
        "a blocked hand": rules.empty_stock == "pass",
        "a hand ended by the stock": rules.empty_stock == "end",
        CAP: reshuffles or rules.max_moves <= len(rules.deck),
    }
    for rank, role in _roles(rules).items():
        possible[role] = possible[f"going out on {role}"] = True
        possible[f"{role} as the starter"] = rank not in rules.buried_ranks
    return [name for name, happens in possible.items() if happens]


def _roles(rules: Rules) -> dict[str, str]:
    roles = {rules.skip: "a skip", rules.reverse: "a reversal", rules.draw_two: "a draw two"}
    jokers = {JOKER: "a joker", DRAW_FOUR: "a draw four"}
    roles |= {rank: jokers[rank] for rank in rules.joker_ranks}
    return {rank: role for rank, role in roles.items() if rank}


class Watch:
    """Makes the moves of one hand, and notes the situations that they reach."""

    def __init__(self, hand: Hand) -> None:
        self.hand, self._roles = hand, _roles(hand.rules)
        self.reached = set[str]()
        if hand.starter[0] == hand.rules.first_wild:
            self.reached.add("a wild starter")
        elif role := self._roles.get(rank_of(hand.starter)):
            self.reached.add(f"{role} as the starter")

    def copy(self) -> "Watch":
        twin = Watch(self.hand.copy())
        twin.reached |= self.reached
        return twin

    def play(self, move: str) -> None:
        hand, made = self.hand, parse(move)
        self.reached.update(self._offered())
        if isinstance(made, Play):
            self.reached.update(self._playing(made))
        elif move in ("draw", "pass"):
            self.reached.update(self._not_playing(move))
        start, owed, count = len(hand.log), hand.owed, hand.countdown[hand.seat] - 1
        hand.play(move)
        self.reached.update(self._following(start, move, owed, count))

    def _offered(self) -> Iterator[str]:
        hand, rules = self.hand, self.hand.rules
        cards, offered = hand.hands[hand.seat], {move[:2] for move in hand.legal}
        if rules.decks > 1 and any(cards.count(card) > 1 for card in offered):
            yield "two copies of a card that fits"
        for card in cards:
            rank = rank_of(card)
            if card in offered:
                continue
            if hand.owed:
                if rules.stack_draws and rank == rules.draw_two and not hand.rank:
                    yield "a draw four that cannot be passed on"
            elif hand.drawn and rules.play_drawn_only:
                if rank == hand.rank:
                    yield "a card barred because it was not just drawn"
            elif rank == DRAW_FOUR:
                yield "a draw four barred by a card of the suit"
            elif not hand.rank and rank == rank_of(hand.top):
                yield "a named suit that bars the same rank"

    def _playing(self, play: Play) -> Iterator[str]:
        hand, rules = self.hand, self.hand.rules
        held, rank = len(hand.hands[hand.seat]), rank_of(play.card)
        role = "a wild card" if rank == hand.wilds[hand.seat] else self._roles.get(rank)
        if held == 1 and not (rules.countdown and hand.countdown[hand.seat] > 1):
            yield f"going out on {role or 'a plain card'}"
            if hand.owed:
                yield "going out by passing on a debt"
            return  # the last card has no effect
        if role:
            yield role
        if role == "a reversal" and hand.direction < 0:
            yield "a second reversal"
        if play.named:
            yield "a wild card" if hand.rank else "a wild card on a wild card"
        else:
            yield "following suit" if suit_of(play.card) == hand.suit else "following rank"
        if held == 1:
            yield "a count lowered with a wild card" if play.named else "a count lowered"
        elif play.called:
            yield "a call with a wild card" if play.named else "a call"
        elif held == 2 and rules.last_card_draw:
            yield "a missed call"
        if hand.owed:
            yield "stacked draws" if hand.owed == 2 else "draws stacked twice"
        if hand.drawn:
            yield "a play after a draw"
        if not hand.stock:
            yield "a play with an empty stock"

    def _not_playing(self, move: str) -> Iterator[str]:
        hand, forced = self.hand, len(self.hand.legal) == 1
        if hand.owed and move == "pass":
            yield "a debt with an empty stock"
        elif hand.owed:
            yield "a debt paid" if forced else "a debt paid by choice"
        elif move == "draw":
            yield "a forced draw" if forced else "a draw by choice"
            if hand.drawn:
                yield "a second draw in a turn"
        elif hand.drawn and hand.drawn == hand.rules.draw_limit:
            yield "a forced pass after a draw" if forced else "a pass by choice"
        else:
            yield "a pass with an empty stock"

    def _following(self, start: int, move: str, owed: int, count: int) -> Iterator[str]:
        """`owed` is the debt before the move, and `count` what emptying the hand would bring."""
        hand = self.hand
        events = [event.full for event in hand.log[start:]]
        whys = [event.get("why") for event in events]
        for place, event in enumerate(events):
            if event["kind"] == "skip" and event["seat"] in hand.uncalled:
                yield "a last-card draw put off by a skip"
            elif event["kind"] == "reshuffle":
                yield f"a reshuffle after a {events[place - 1]['kind']}"
                if "owed" in whys[place:]:
                    yield "a reshuffle while a debt is paid"
        if "last_card" in whys:
            yield "a last-card draw before a debt" if hand.owed else "a last-card draw"
        if 0 < whys.count("last_card") < hand.rules.last_card_draw:
            yield "a last-card draw larger than the stock"
        if move == "draw" and whys.count("owed") < owed:
            yield "a debt larger than the stock"
        if 0 < whys.count("countdown") < count:
            yield "a count larger than the stock"
        if hand.outcome and hand.outcome.ending != "won":
            yield _ENDINGS[hand.outcome.ending]
