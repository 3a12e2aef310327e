"""Remembers the cards seen and what the next seat could not follow, and steers play there.

Each move gets a merit, which is a sum of the weights below. As another seat nears going out,
shedding points matters more and more, until it is worth giving up a wild card.
"""

from math import inf, prod

from referee.bot import View, card_of, named_suit, run, suit_of

# The referee sends those of bot.toml. These are the same, and stand in where it sends none.
WEIGHTS = {
    "own_suit": 1.0,  # for each card we keep in the suit to be followed
    "answer": -0.6,  # for each unseen card that could be played on ours
    "stuck": 4.0,  # for leaving the next seat with nothing to play
    "limited_draw": 0.2,  # what is left of the last two if a stuck seat need not draw on and on
    "spend_wild": -24.0,  # a wild card kept is a turn on which we cannot be stuck
    # The next two count in full when another seat is down to one card.
    "stuck_in_danger": 7.0,  # on top of stuck
    "shed_in_danger": 0.7,  # for each point that the card would have cost us
    "danger_fade": 0.6,  # what is left of them with each further card that seat holds
}
# In Uno for two, an action card gives its player another turn.
RUN = 6.0  # for each further card that we can shed before the other seat moves


def ruled_out(view: View, seat: int) -> list[set[str]]:
    """For each card that a seat holds, oldest first, the ranks and suits it seems not to have.

    A seat that draws or passes probably had nothing to play. That tells us about the cards it
    held then, and nothing about those it takes later.
    """
    deal = view.history[0]  # which has "counts", and maybe "suit", in a position from `Game.at`
    held = deal["counts"][seat] if "counts" in deal else view.rules["hand_size"]
    cards: list[set[str]] = [set() for _ in range(held)]
    wanted = deal.get("suit") or deal["starter"]
    for event in view.history:
        kind = event["kind"]
        if kind in ("play", "suit"):
            wanted = event.get("suit") or event["card"]
        if event.get("seat") != seat:
            continue
        if kind in ("draw", "pass") and "why" not in event:
            for lacks in cards:
                lacks.update(wanted, wild_for_others(view))
        if kind == "draw":
            cards.append(set())
        elif kind == "play":
            # No card fits if we were fooled by a draw made by choice.
            cards.remove(next((c for c in cards if c.isdisjoint(event["card"])), cards[0]))
    return cards


def wild_for_others(view: View) -> str:
    """The jokers' ranks and the wild one, which we leave out in Countdown: it keeps changing."""
    return "WF" if view.countdown else "WF" + view.wild


def chance_of_none(answers: set[str], hand: list[list[str]]) -> float:
    """The chance that a hand holds none of `answers`, given what each of its cards could be."""
    return prod((len(could) - sum(map(answers.__contains__, could))) / len(could) for could in hand)


def run_of(move: str, hand: list[str], again: set[str], depth: int = 5) -> float:
    """How many more cards we can shed at once after a move, or infinity if that takes us out.

    The ranks in `again` give us another turn, which costs a card if we cannot follow.
    """
    rest = hand.copy()
    rest.remove(move[:2])
    if not rest:
        return inf
    if move[0] not in again or not depth:
        return 0
    wanted = set(named_suit(move) or move[:2])
    plain = {card for card in rest if card[0] not in "WF"}
    follows = [card for card in plain if not wanted.isdisjoint(card)]
    best = max((1 + run_of(card, rest, again, depth - 1) for card in follows), default=-0.5)
    return inf if not plain and sum(card[0] == "W" for card in rest) <= 1 else best


def choose(view: View) -> str:
    if len(view.plays) == 1:
        return view.plays[0]
    weights: dict[str, float] = {**WEIGHTS, **view.params}
    unseen = view.unseen
    next_seat = (view.seat + view.direction) % view.players
    next_hand = [
        [*filter(lacks.isdisjoint, unseen)] or unseen for lacks in ruled_out(view, next_seat)
    ]
    fewest = min(count for seat, count in enumerate(view.counts) if seat != view.seat)
    danger = weights["danger_fade"] ** max(fewest - 1, 0)
    points_count = view.rules["scoring"] != "wins" and not view.countdown
    again = set[str]()
    if view.players == 2 and view.rules.get("reverse_skips") and not view.rules["stack_draws"]:
        again = {"F", *(view.rules[role] for role in ("skip", "reverse", "draw_two"))}

    def merit(move: str) -> float:
        card, named = card_of(move), named_suit(move)
        suit = named or suit_of(move)
        wanted = {*(named or move[:2]), *wild_for_others(view)}
        answers = [other for other in unseen if not wanted.isdisjoint(other)]
        kept = [own for own in view.hand if own != card and not view.is_wild(own)]
        stuck = chance_of_none(set(answers), next_hand)

        total = weights["answer"] * len(answers)
        total += (weights["stuck"] + weights["stuck_in_danger"] * danger) * stuck
        if view.rules["draw_limit"]:
            total *= weights["limited_draw"]
        total += weights["own_suit"] * sum(suit_of(own) == suit for own in kept)
        if card and view.is_wild(card):
            total += weights["spend_wild"]
        if card and points_count:
            total += weights["shed_in_danger"] * danger * view.value(card)
        if card and again:
            total += RUN * run_of(move, view.hand, again)
        return total

    # With a choice but no card to play, we are the dealer naming a suit.
    # Of equal moves `max` takes the first, which is the one that calls "last card".
    return max(view.plays or view.legal, key=merit)


if __name__ == "__main__":
    run(choose, reuse=True)
