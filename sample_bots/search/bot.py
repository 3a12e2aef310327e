"""Guesses the hidden cards many times, and tries every move on each guess with the real engine.

Each try is played on for a few turns by a quick rule, and then judged. All the moves meet the
same guesses, so luck mostly cancels out when they are compared.
"""

from math import sqrt

from referee.bot import RANKS, Game, View, card_of, named_suit, run

JOKERS = "WF"  # the ranks that are always wild
WORK = 8000  # a decision's effort, in moves played. Counting it, not time, lets a run repeat
GUESS_WORK, TRY_WORK = 2, 2  # what it costs, in moves, to guess a card and to judge a hand
RESERVE_MS = 10  # stop early with this much left on the clock
TURNS = 4  # how far to look beyond one round of the table. Further adds more luck than insight
DOUBT = 50  # a move is dropped once its total trails by this many points times sqrt(guesses)

# What an unfinished hand is likely to cost its holder, in points.
# The referee sends those of bot.toml. These are the same, and stand in where it sends none.
WEIGHTS = {
    "size": 2.0,  # times sqrt(cards held)
    "suit": 1.5,  # for each suit held
    "wild": -8.0,  # for each wild card
    "point": 0.05,  # for each point in the other cards
    "point_in_danger": 0.32,  # on top of point, divided by the fewest cards that a rival holds
    "going_out": -25.0,  # where points do not count: under `wins` scoring, and in Countdown
}


class Search:
    def __init__(self, view: View) -> None:
        self.view, self.unseen, self.work = view, view.unseen, 0
        self.weights: dict[str, float] = {**WEIGHTS, **view.params}
        self.rivals = [seat for seat in range(view.players) if seat != view.seat]
        wilds = [RANKS[n - 1] for n in view.countdown or []] or [view.wild] * view.players
        self.wilds = [wild + JOKERS for wild in wilds]
        self.points_count = view.rules["scoring"] != "wins" and not view.countdown
        self.values = {rank: n * self.points_count for rank, n in view.rules["card_values"].items()}
        self.lacks = self.ruled_out()

    def ruled_out(self) -> list[list[set[str]]]:
        """For each card of each seat, oldest first, the ranks and suits it seems not to have."""
        view = self.view
        deal = view.history[0]  # which has "counts" in a position from `Game.at`
        counts = deal.get("counts") or [view.rules["hand_size"]] * view.players
        hands = [[set[str]() for _ in range(count)] for count in counts]
        wanted = deal["starter"]
        for event in view.history:
            kind, cards = event["kind"], hands[event.get("seat", 0)]
            if kind in ("draw", "pass") and "why" not in event:  # it probably had nothing to play
                for lacks in cards:
                    lacks.update(wanted, JOKERS, "" if view.countdown else view.wild)
            if kind == "draw":
                cards.append(set())
            elif kind == "play":
                cards.remove(next((c for c in cards if c.isdisjoint(event["card"])), cards[0]))
            wanted = event.get("suit") or (event["card"] if kind == "play" else wanted)
        return hands

    def guess(self) -> Game:
        """A game that agrees with the rivals' draws and passes, as far as the cards allow."""
        hands: dict[int, list[str]] = {seat: [] for seat in self.rivals}
        pool = self.unseen.copy()
        for seat, hand in hands.items():
            for lacks in self.lacks[seat]:
                hand.append(self.view.random.choice([*filter(lacks.isdisjoint, pool)] or pool))
                pool.remove(hand[-1])
            self.work += GUESS_WORK * len(hand)
        return self.view.sample_game(hands)

    def quick_move(self, legal: list[str], hand: list[str], wild: str) -> str:
        """Keeps wild cards for last, and plays high from the longest suit."""
        if len(legal) == 1 or legal[1] == "draw":
            return legal[0]
        suits = [card[1] for card in hand if card[0] not in wild]
        if plain := [move for move in legal if move[0] not in wild and move[0] in RANKS]:
            return max(plain, key=lambda move: (suits.count(move[1]), self.values[move[0]]))
        return max(legal, key=lambda move: suits.count(named_suit(move) or ""))

    def costs(self, game: Game, move: str) -> list[float]:
        """Makes a move, plays on, and says what the hand looks like costing each seat."""
        turns = self.view.players + TURNS + 1
        while turns > 0 or not game.stock:  # with no stock there is little luck left: play it out
            seat = game.seat
            if not self.points_count and len(game.hands[seat]) == 1 and card_of(move):
                going_out = self.weights["going_out"]
                return [going_out * (other == seat) for other in range(len(game.hands))]
            game.play(move)
            self.work += 1
            if game.outcome:
                sign = 1 if self.view.rules["scoring"] == "penalty" else -1
                return [sign * score for score in game.outcome.scores]
            turns -= move != "draw" or game.seat != seat
            move = self.quick_move(game.legal, game.hands[game.seat], self.wilds[game.seat])
        return [self.burden(game.hands, seat) for seat in range(len(game.hands))]

    def burden(self, hands: list[list[str]], seat: int) -> float:
        hand, wild = hands[seat], self.wilds[seat]
        plain = [card for card in hand if card[0] not in wild]
        fewest = min(map(len, hands[:seat] + hands[seat + 1 :])) or 1
        per_point = self.weights["point"] + self.weights["point_in_danger"] / fewest
        return (
            self.weights["size"] * sqrt(len(hand))
            + self.weights["suit"] * len({card[1] for card in plain})
            + self.weights["wild"] * (len(hand) - len(plain))
            + per_point * sum([self.values[card[0]] for card in plain])
        )


def choose(view: View) -> str:
    search = Search(view)
    # The quick rule's move goes first, to win ties and to stand if there is no time to think.
    quick = search.quick_move(view.legal, view.hand, search.wilds[view.seat])
    moves = [quick, *(view.plays or view.legal)]
    # For each move, our lead over the average rival, summed over the guesses.
    leads = {move: 0.0 for move in moves if move + "!" not in view.legal}
    guesses = 0
    while len(leads) > 1 and search.work < WORK and view.time_left_ms > RESERVE_MS:
        game = search.guess()
        for move in leads:
            costs = search.costs(game.copy(), move)
            ours = costs.pop(view.seat)
            leads[move] += sum(costs) / len(costs) - ours
            search.work += TRY_WORK * view.players
        if not view.stock and view.players == 2:
            break  # nothing is hidden, so one guess is enough
        guesses += 1
        floor = max(leads.values()) - DOUBT * sqrt(max(guesses, 10))
        leads = {move: lead for move, lead in leads.items() if lead >= floor}
    return max(leads, key=leads.__getitem__)


if __name__ == "__main__":
    run(choose, reuse=True)
