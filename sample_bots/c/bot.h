#pragma once

#include <msgpack.h>
#include <stdbool.h>

#define RANKS "A23456789TJQK"
#define JOKERS "WF"

typedef struct {
    size_t size;
    char card[512][3]; /* strings such as "KD", with room for eight decks */
} Cards;

typedef struct {
    msgpack_object hello;
    Cards discards;
    double asked_ms;
} Memory;

/* Whether a value is this string. Msgpack's strings have a size, and no NUL at the end. */
bool is(msgpack_object value, const char *text);

/* A map's value for a key, or nil if it has none. */
msgpack_object get(msgpack_object map, const char *key);

/* A parameter from bot.toml, or `fallback` if there is none. A boolean is 1 or 0. */
double param(msgpack_object hello, const char *name, double fallback);

/* Takes in a turn as it arrives. */
void see(Memory *memory, msgpack_object turn);

/* The cards in the stock and in other seats' hands, sorted. */
Cards unseen(const Memory *memory, msgpack_object turn);

/* What is left of this move's time. Below 0, you are spending your bank. */
double time_left_ms(const Memory *memory);

msgpack_object choose(msgpack_object hello, msgpack_object turn, const Memory *memory);
