"""A seat's position in plain sentences. Cards and moves keep the names that a bot must use."""

from __future__ import annotations

from referee.game.cards import DRAW_FOUR, JOKER, RANKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from referee.bot import View

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


def describe(view: View) -> str:
    """A line each for the seat's cards, the pile, the table, the series and the moves."""
    parts = (_own, _pile, _table, _series, _moves)
    return "\n".join(" ".join(part(view)) for part in parts)


def counted(number: int) -> str:
    return f"{number or 'no'} card{'' if number == 1 else 's'}"


def _listed(items: Sequence[Any]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def _own(view: View) -> Iterator[str]:
    rules = view.rules
    yield f"You are seat {view.seat} of the seats 0 to {view.players - 1}."
    yield f"You hold {counted(len(view.hand))}: {_listed(view.hand)}."
    if view.wild and view.wild in rules["ranks"]:
        yield f"Cards of rank {view.wild} are wild{' for you' if view.countdown else ''}."
    if rules.get("jokers"):
        yield f"Cards of rank {JOKER} are jokers, which are wild."
    if rules.get("draw_four_jokers"):
        yield (
            f"Cards of rank {DRAW_FOUR} are wild jokers that make the next seat owe four cards, "
            "and you may play one only if you hold no card of the suit to follow, jokers aside."
        )


def _pile(view: View) -> Iterator[str]:
    suit = f"{SUIT_NAMES[view.suit]} ({view.suit})"
    last = next(e for e in reversed(view.history) if e["kind"] in ("deal", "play", "suit"))
    if view.legal[0].startswith("suit:"):
        yield f"The starter, {view.top}, is wild, so as the dealer you name the suit to follow."
    elif "suit" in last:
        yield f"The top card is {view.top}, a wild card, and the suit to follow is {suit}."
    else:
        yield f"The top card is {view.top}, so the suit to follow is {suit}."
        if not view.owed:
            yield f"A card of rank {view.top[0]} also fits."
    if view.owed:
        yield f"You owe {counted(view.owed)}."
        if view.plays:
            yield "You may pass the debt on, with two more, by playing the same rank."
    if view.drawn:
        yield f"You have drawn {counted(view.drawn)} in this turn."
        if view.rules.get("play_drawn_only"):
            yield "You may now play no card but the one that you drew last."


def _table(view: View) -> Iterator[str]:
    rivals = [(view.seat + n * view.direction) % view.players for n in range(1, view.players)]
    held = [f"seat {seat} holds {counted(view.counts[seat])}" for seat in rivals]
    yield f"In order of play after you, {_listed(held)}." if held[1:] else f"S{held[0][1:]}."
    for seat in rivals:
        if _missed_call(view, seat):
            due = counted(view.rules["last_card_draw"])
            yield f'Seat {seat} did not call "last card", and is due to take {due}.'
    yield f"The stock holds {counted(view.stock)}."
    if counts := view.countdown:
        wilds = [RANKS[count - 1] for count in counts]
        yield f"By seat, the counts are {_listed(counts)}, and the wild ranks {_listed(wilds)}."


def _missed_call(view: View, seat: int) -> bool:
    if not view.rules["last_card_draw"] or view.counts[seat] != 1:
        return False
    own = [e for e in view.history if e.get("seat") == seat and e["kind"] != "skip"]
    return bool(own) and own[-1]["kind"] == "play" and "called" not in own[-1]


def _series(view: View) -> Iterator[str]:
    best = "lowest" if view.rules["scoring"] == "penalty" else "highest"
    yield f"By seat, the totals before this hand are {_listed(view.totals)}, and the {best} wins."


def _moves(view: View) -> Iterator[str]:
    legal = view.legal
    yield f"Your {'legal moves are' if legal[1:] else 'only legal move is'} {_listed(legal)}."
    if any(":" in move for move in legal):
        yield "The letter after a colon is the suit that you name."
    if any(move.endswith("!") for move in legal):
        due = counted(view.rules["last_card_draw"])
        yield f'A move that ends in ! calls "last card", without which you are due to take {due}.'
