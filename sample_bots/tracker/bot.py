"""Remembers the cards seen and what the next seat could not follow, and steers play there.

Each move gets a merit, which is a sum of the weights below. As another seat nears going out,
shedding points matters more and more, until it is worth giving up a wild card.
"""

from math import prod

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


def ruled_out(view: View, seat: int) -> list[set[str]]:
    """For each card that a seat holds, oldest first, the ranks and suits it seems not to have.

    A seat that draws or passes probably had nothing to play. That tells us about the cards it
    held then, and nothing about those it takes later.
    """
    cards: list[set[str]] = [set() for _ in range(view.rules["hand_size"])]
    wanted = view.history[0]["starter"]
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
    """In Countdown each seat's wild rank keeps changing, so we leave it out of account."""
    return "" if view.countdown else view.wild


def chance_of_none(answers: set[str], hand: list[list[str]]) -> float:
    """The chance that a hand holds none of `answers`, given what each of its cards could be."""
    return prod(sum(card not in answers for card in could) / len(could) for could in hand)


def choose(view: View) -> str:
    weights: dict[str, float] = {**WEIGHTS, **view.params}
    unseen = view.unseen
    next_seat = (view.seat + view.direction) % view.players
    next_hand = [
        [card for card in unseen if lacks.isdisjoint(card)] or unseen
        for lacks in ruled_out(view, next_seat)
    ]
    fewest = min(count for seat, count in enumerate(view.counts) if seat != view.seat)
    danger = weights["danger_fade"] ** max(fewest - 1, 0)
    points_count = view.rules["scoring"] != "wins" and not view.countdown

    def merit(move: str) -> float:
        card, named = card_of(move), named_suit(move)
        suit = named or suit_of(move)
        wanted = {*(named or move[:2]), wild_for_others(view)}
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
        return total

    # With a choice but no card to play, we are the dealer naming a suit.
    # Of equal moves `max` takes the first, which is the one that calls "last card".
    return max(view.plays or view.legal, key=merit)


if __name__ == "__main__":
    run(choose, reuse=True)
