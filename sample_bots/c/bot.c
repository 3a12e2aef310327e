/* Keeps wild cards for last, plays high from its longest suit, and names its longest suit. */

#include "referee.h"

/* How many cards of a suit you hold, leaving out the wild ones. */
int held(const Turn *turn, char suit) {
    int count = 0;
    for (int i = 0; i < turn->hand.size; i++) {
        const char *card = turn->hand.items[i]; /* a rank and a suit, such as "KD" */
        if (card[1] == suit && !is_wild(turn, card)) count++;
    }
    return count;
}

double merit(const Turn *turn, const char *move, double suit_weight) {
    if (named_suit(move)) return held(turn, named_suit(move)) - 500; /* such as "8C:H" */
    if (plays_card(move)) return suit_weight * held(turn, move[1]) + rank_order(move);
    return -1000; /* "draw" or "pass" */
}

/* Returns one of turn->legal. This is the function to edit, and printf is safe in it.
   You can also ask for unseen(turn) and time_left_ms(turn). */
const char *choose(const Hello *hello, const Turn *turn) {
    double suit_weight = param(hello, "suit_weight", 13); /* 13 unless it is set */
    /* Of equal moves this takes the first, which is the one that calls "last card". */
    const char *best = turn->legal.items[0];
    for (int i = 1; i < turn->legal.size; i++) {
        const char *move = turn->legal.items[i];
        if (merit(turn, move, suit_weight) > merit(turn, best, suit_weight)) best = move;
    }
    return best;
}

/* One process may play many matches, so reset your own variables when turn->new_match is true. */
int main(void) {
    return run(choose, REUSE);
}
