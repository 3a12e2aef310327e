/* Keeps wild cards for last, plays high from its longest suit, and names its longest suit. */

#include <string.h>

#include "bot.h"

/* The rank that is wild for you now, or 0 if none is. */
static char wild_rank(msgpack_object hello, msgpack_object turn) {
    msgpack_object countdown = get(turn, "countdown");
    if (countdown.type != MSGPACK_OBJECT_NIL)
        return RANKS[countdown.via.array.ptr[get(hello, "seat").via.u64].via.u64 - 1];
    msgpack_object_str wild = get(get(hello, "rules"), "wild").via.str;
    return wild.size ? wild.ptr[0] : 0;
}

static int held(msgpack_object_array hand, char wild, char suit) {
    int count = 0;
    for (size_t i = 0; i < hand.size; i++) {
        const char *card = hand.ptr[i].via.str.ptr;
        count += card[0] != wild && !strchr(JOKERS, card[0]) && card[1] == suit;
    }
    return count;
}

static double merit(msgpack_object move, msgpack_object_array hand, char wild, double suit_weight) {
    if (is(move, "draw") || is(move, "pass")) return -1000;
    const char *text = move.via.str.ptr, *colon = memchr(text, ':', move.via.str.size);
    if (colon) return held(hand, wild, colon[1]) - 500; /* a wild card, or the dealer's suit */
    return suit_weight * held(hand, wild, text[1]) + strcspn(RANKS, (char[]){text[0], 0});
}

/* Returns one of the turn's "legal". This is the function to edit. Print to stderr only, and copy
   whatever you keep of `turn`: its memory is reused. */
msgpack_object choose(msgpack_object hello, msgpack_object turn, const Memory *memory) {
    (void)memory; /* for unseen(memory, turn) and time_left_ms(memory) */
    double suit_weight = param(hello, "suit_weight", 13); /* see bot.toml */
    msgpack_object_array hand = get(turn, "hand").via.array, legal = get(turn, "legal").via.array;
    char wild = wild_rank(hello, turn);
    /* Of equal moves this takes the first, which is the one that calls "last card". */
    msgpack_object best = legal.ptr[0];
    for (size_t i = 1; i < legal.size; i++)
        if (merit(legal.ptr[i], hand, wild, suit_weight) > merit(best, hand, wild, suit_weight))
            best = legal.ptr[i];
    return best;
}
