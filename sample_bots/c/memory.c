/* What the bot keeps from one turn to the next. Each hello makes a new one. */

#define _POSIX_C_SOURCE 200809L /* for clock_gettime */

#include <string.h>
#include <time.h>

#include "bot.h"

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void add(Cards *cards, const char *card) {
    memcpy(cards->card[cards->size++], (char[]){card[0], card[1], 0}, 3);
}

static void take_out(Cards *cards, const char *card) {
    for (size_t i = 0; i < cards->size; i++)
        if (memcmp(cards->card[i], card, 2) == 0) {
            memmove(cards->card + i, cards->card + i + 1, (--cards->size - i) * 3);
            return;
        }
}

/* Every card in play, sorted. */
static Cards full_deck(msgpack_object rules) {
    msgpack_object_str ranks = get(rules, "ranks").via.str;
    msgpack_object_str single = get(rules, "single_ranks").via.str;
    size_t decks = get(rules, "decks").via.u64;
    Cards cards = {0};
    for (const char *rank = RANKS; *rank; rank++) {
        if (!memchr(ranks.ptr, *rank, ranks.size)) continue;
        size_t copies = single.size && memchr(single.ptr, *rank, single.size) ? 1 : decks;
        for (const char *suit = "CDHS"; *suit; suit++)
            for (size_t i = 0; i < copies; i++) add(&cards, (char[]){*rank, *suit});
    }
    size_t jokers[] = {get(rules, "jokers").via.u64, get(rules, "draw_four_jokers").via.u64};
    for (size_t kind = 0; kind < 2; kind++)
        for (size_t i = 0; i < jokers[kind]; i++) add(&cards, (char[]){JOKERS[kind], "CDHS"[i]});
    return cards;
}

void see(Memory *memory, msgpack_object turn) {
    memory->asked_ms = now_ms();
    Cards *discards = &memory->discards;
    msgpack_object_array events = get(turn, "events").via.array;
    for (size_t i = 0; i < events.size; i++) {
        msgpack_object event = events.ptr[i], kind = get(event, "kind");
        if (is(kind, "deal")) {
            discards->size = 0;
            add(discards, get(event, "starter").via.str.ptr);
        } else if (is(kind, "play")) {
            add(discards, get(event, "card").via.str.ptr);
        } else if (is(kind, "reshuffle")) {
            const char *top = discards->card[discards->size - 1];
            discards->size = 0;
            add(discards, top);
        }
    }
}

Cards unseen(const Memory *memory, msgpack_object turn) {
    Cards cards = full_deck(get(memory->hello, "rules"));
    msgpack_object_array hand = get(turn, "hand").via.array;
    for (size_t i = 0; i < hand.size; i++) take_out(&cards, hand.ptr[i].via.str.ptr);
    for (size_t i = 0; i < memory->discards.size; i++) take_out(&cards, memory->discards.card[i]);
    return cards;
}

double time_left_ms(const Memory *memory) {
    return get(get(memory->hello, "limits"), "move_ms").via.u64 - (now_ms() - memory->asked_ms);
}
