/* The C kit's library, which speaks the protocol. You need not change it.

   The fields are the keys of protocol.md, and lists of numbers are by seat. A key that was not sent
   is 0, "" or an empty list, unless a comment says otherwise. A Hello lasts for its match, but a
   Turn only until you have chosen, so copy whatever you keep of it. */

#ifndef REFEREE_H
#define REFEREE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RANKS "A23456789TJQKWF" /* W and F are jokers. */
#define SUITS "CDHS"

typedef struct { int size; const char **items; } Strings;
typedef struct { int size; int *items; } Numbers;

typedef struct {
    const char *preset, *wild_starter, *voluntary_draw, *empty_stock, *scoring;
    const char *ranks, *single_ranks, *wild, *skip, *reverse, *draw_two;
    int hand_size, decks, jokers, draw_four_jokers, draw_limit, last_card_draw;
    int hands, target, max_moves;
    bool play_after_draw, play_drawn_only, stack_draws, countdown, reverse_skips, bury_specials;
    int values[128], card_values[128]; /* These are by rank, as in card_values['K']. */
} Rules;

typedef struct {
    int move_ms, bank_ms, start_ms, build_ms, memory_mb, scratch_mb, build_mb;
    int fault_penalty, faults_per_match, processes;
} Limits;

typedef struct {
    int protocol, seat, players, seed, series;
    Rules rules;
    Limits limits;
    const struct referee_value *params; /* Read these with param and param_text. */
} Hello;

typedef struct {
    const char *kind, *card, *starter, *why, *ending;
    int seat, number, dealer;
    int winner; /* It is -1 if nobody won. */
    char suit;
    bool called;
    Strings cards, buried;
    Numbers totals, penalties, scores;
} Event;

typedef struct { int size; Event *items; } Events;

typedef struct {
    int id, stock, bank_left_ms, drawn, owed;
    int direction; /* It is 1 unless play has been reversed. */
    Strings hand, legal;
    const char *top;
    char suit;
    Numbers counts, countdown;
    Events events;
    bool new_match; /* Whether this is your first turn since the hello. */
    char wild;      /* The rank that is wild for you now, or 0 if none is. */
    struct referee_match *match;
} Turn;

/* A number from bot.toml's [params], or `fallback` if there is none. A boolean is 1 or 0. */
static inline double param(const Hello *hello, const char *name, double fallback);
static inline const char *param_text(const Hello *hello, const char *name, const char *fallback);

/* The cards in the stock and in other seats' hands, sorted. They last as long as the turn. */
static inline Strings unseen(const Turn *turn);

/* What is left of this move's time. Below 0, you are spending your bank. */
static inline double time_left_ms(const Turn *turn);

/* Plays until the referee says bye. At each hello it seeds rand() with the hello's seed.
   REUSE offers to stay for another match, and promises that the bot then starts afresh. */
enum { NO_REUSE, REUSE };
static inline int run(const char *(*choose)(const Hello *, const Turn *), bool reuse);

static inline bool is_wild(const Turn *turn, const char *card) {
    return card[0] == turn->wild || card[0] == 'W' || card[0] == 'F';
}

/* The place in RANKS of a card, or of the card that a move plays. An ace is 0. */
static inline int rank_order(const char *card) {
    return (int)strcspn(RANKS, (char[]){card[0], 0});
}

static inline bool plays_card(const char *move) { return rank_order(move) < (int)strlen(RANKS); }

/* The suit that a move such as "8C:H" or "suit:H" names, or 0 if it names none. */
static inline char named_suit(const char *move) {
    const char *colon = strchr(move, ':');
    return colon ? colon[1] : 0;
}

/* The rest is the library's own. */

/* All that is allocated for one message is chained together, and freed together. */
typedef struct referee_block {
    struct referee_block *next;
    double data[];
} referee_block;

static inline void referee_fail(const char *reason) {
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static inline void *referee_allocate(referee_block **blocks, size_t size) {
    referee_block *block = malloc(sizeof *block + size);
    if (!block) referee_fail("out of memory");
    block->next = *blocks;
    *blocks = block;
    return block->data;
}

static inline void referee_free(referee_block **blocks) {
    while (*blocks) {
        referee_block *next = (*blocks)->next;
        free(*blocks);
        *blocks = next;
    }
}

/* A msgpack value. A boolean is a number, and a map's items are its keys and values in turn. */
typedef struct referee_value {
    bool is_number;
    double number;
    const char *text;
    int size;
    struct referee_value *items;
} referee_value;

typedef struct {
    unsigned char *at, *end;
    referee_block **blocks;
} referee_reader;

static inline unsigned char *referee_take(referee_reader *in, size_t size) {
    if (size > (size_t)(in->end - in->at)) referee_fail("the input is not the referee's msgpack");
    in->at += size;
    return in->at - size;
}

static inline uint64_t referee_unsigned(referee_reader *in, int size) {
    uint64_t number = 0;
    while (size--) number = number << 8 | *referee_take(in, 1);
    return number;
}

static inline referee_value referee_read(referee_reader *in);

static inline referee_value referee_read_items(referee_reader *in, size_t size) {
    referee_value *items = referee_allocate(in->blocks, size * sizeof *items);
    for (size_t i = 0; i < size; i++) items[i] = referee_read(in);
    return (referee_value){.size = (int)size, .items = items};
}

/* The text moves back over its header, which makes room for a NUL. */
static inline referee_value referee_read_text(referee_reader *in, size_t size) {
    char *text = (char *)referee_take(in, size) - 1;
    memmove(text, text + 1, size);
    text[size] = 0;
    return (referee_value){.text = text};
}

static inline referee_value referee_of_number(double number) {
    return (referee_value){.is_number = true, .number = number};
}

static inline referee_value referee_read(referee_reader *in) {
    int tag = *referee_take(in, 1);
    if (tag < 0x80 || tag >= 0xe0) return referee_of_number((int8_t)tag);
    if (tag < 0x90) return referee_read_items(in, 2 * (tag & 15));
    if (tag < 0xa0) return referee_read_items(in, tag & 15);
    if (tag < 0xc0) return referee_read_text(in, tag & 31);
    switch (tag) {
    case 0xc0: break;
    case 0xc2: case 0xc3: return referee_of_number(tag & 1);
    case 0xcb: {
        union { uint64_t bits; double number; } both = {referee_unsigned(in, 8)};
        return referee_of_number(both.number);
    }
    case 0xcc: case 0xcd: case 0xce: case 0xcf:
        return referee_of_number(referee_unsigned(in, 1 << (tag - 0xcc)));
    case 0xd0: return referee_of_number((int8_t)referee_unsigned(in, 1));
    case 0xd1: return referee_of_number((int16_t)referee_unsigned(in, 2));
    case 0xd2: return referee_of_number((int32_t)referee_unsigned(in, 4));
    case 0xd3: return referee_of_number((int64_t)referee_unsigned(in, 8));
    case 0xd9: case 0xda: case 0xdb:
        return referee_read_text(in, referee_unsigned(in, 1 << (tag - 0xd9)));
    case 0xdc: case 0xdd: return referee_read_items(in, referee_unsigned(in, 2 << (tag - 0xdc)));
    case 0xde: case 0xdf:
        return referee_read_items(in, 2 * referee_unsigned(in, 2 << (tag - 0xde)));
    default: referee_fail("the input is not the referee's msgpack");
    }
    return (referee_value){0};
}

static const char referee_base64[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* The next message, or NULL at the end of the input. */
static inline const referee_value *referee_receive(referee_block **blocks) {
    static unsigned char digits[256];
    if (!digits['B'])
        for (int i = 0; i < 64; i++) digits[(int)referee_base64[i]] = i;
    size_t room = 1000, length = 0;
    char *line = referee_allocate(blocks, room);
    while (fgets(line + length, room - length, stdin)) {
        length += strlen(line + length);
        if (length + 1 < room || line[length - 1] == '\n') break;
        line = memcpy(referee_allocate(blocks, room *= 2), line, length + 1);
    }
    if (!length) return NULL;
    length = strcspn(line, "=\r\n");
    referee_reader in = {(unsigned char *)line, (unsigned char *)line, blocks};
    for (size_t i = 0, bits = 0, count = 0; i < length; i++) {
        bits = bits << 6 | digits[(unsigned char)line[i]];
        if ((count += 6) >= 8) *in.end++ = bits >> (count -= 8);
    }
    return referee_read_items(&in, 1).items;
}

static inline void referee_send(FILE *out, const char *bytes, size_t size) {
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | (unsigned char)bytes[i];
        for (count += 8; count >= 6;) putc(referee_base64[bits >> (count -= 6) & 63], out);
    }
    if (count) putc(referee_base64[bits << (6 - count) & 63], out);
    fputs(count == 2 ? "==\n" : count == 4 ? "=\n" : "\n", out);
    fflush(out);
}

static inline void referee_send_move(FILE *out, int id, const char *move, referee_block **blocks) {
    if (!move) referee_fail("choose returned NULL, and not one of turn->legal");
    /* The dots stand for the id and for the move's length. */
    static const char head[] = "\x82\xa2id\xce....\xa4move\xdb....";
    size_t length = strlen(move), start = sizeof head - 1;
    char *reply = memcpy(referee_allocate(blocks, start + length), head, start);
    for (int i = 0; i < 4; i++) {
        reply[8 - i] = id >> 8 * i;
        reply[start - 1 - i] = length >> 8 * i;
    }
    memcpy(reply + start, move, length);
    referee_send(out, reply, start + length);
}

static inline const referee_value *referee_get(const referee_value *map, const char *key) {
    static const referee_value nil = {0};
    for (int i = 0; i + 1 < map->size; i += 2) {
        const char *name = map->items[i].text;
        if (name && name[0] == key[0] && !strcmp(name, key)) return &map->items[i + 1];
    }
    return &nil;
}

static inline double referee_number(const referee_value *value, double fallback) {
    return value->is_number ? value->number : fallback;
}

static inline const char *referee_text(const referee_value *value, const char *fallback) {
    return value->text ? value->text : fallback;
}

static inline Strings referee_strings(const referee_value *list, referee_block **blocks) {
    Strings strings = {list->size, NULL};
    if (list->size) strings.items = referee_allocate(blocks, list->size * sizeof(char *));
    for (int i = 0; i < list->size; i++) strings.items[i] = list->items[i].text;
    return strings;
}

static inline Numbers referee_numbers(const referee_value *list, referee_block **blocks) {
    Numbers numbers = {list->size, NULL};
    if (list->size) numbers.items = referee_allocate(blocks, list->size * sizeof(int));
    for (int i = 0; i < list->size; i++) numbers.items[i] = list->items[i].number;
    return numbers;
}

/* Each of these fills a field from the key of the same name in `map`. */
#define REFEREE_NUMBER(key) .key = referee_get(map, #key)->number
#define REFEREE_NUMBER_OR(key, fallback) .key = referee_number(referee_get(map, #key), fallback)
#define REFEREE_TEXT(key) .key = referee_text(referee_get(map, #key), "")
#define REFEREE_STRINGS(key) .key = referee_strings(referee_get(map, #key), blocks)
#define REFEREE_NUMBERS(key) .key = referee_numbers(referee_get(map, #key), blocks)

static inline void referee_by_rank(int *costs, const referee_value *map) {
    for (int i = 0; i < map->size; i += 2)
        costs[(int)map->items[i].text[0]] = map->items[i + 1].number;
}

static inline Rules referee_rules(const referee_value *map) {
    Rules rules = {
        REFEREE_TEXT(preset), REFEREE_TEXT(wild_starter), REFEREE_TEXT(voluntary_draw),
        REFEREE_TEXT(empty_stock), REFEREE_TEXT(scoring), REFEREE_TEXT(ranks),
        REFEREE_TEXT(single_ranks), REFEREE_TEXT(wild), REFEREE_TEXT(skip), REFEREE_TEXT(reverse),
        REFEREE_TEXT(draw_two), REFEREE_NUMBER(hand_size), REFEREE_NUMBER(decks),
        REFEREE_NUMBER(jokers), REFEREE_NUMBER(draw_four_jokers), REFEREE_NUMBER(draw_limit),
        REFEREE_NUMBER(last_card_draw), REFEREE_NUMBER(hands), REFEREE_NUMBER(target),
        REFEREE_NUMBER(max_moves), REFEREE_NUMBER(play_after_draw), REFEREE_NUMBER(play_drawn_only),
        REFEREE_NUMBER(stack_draws), REFEREE_NUMBER(countdown), REFEREE_NUMBER(reverse_skips),
        REFEREE_NUMBER(bury_specials),
    };
    referee_by_rank(rules.values, referee_get(map, "values"));
    referee_by_rank(rules.card_values, referee_get(map, "card_values"));
    return rules;
}

static inline Limits referee_limits(const referee_value *map) {
    return (Limits){
        REFEREE_NUMBER(move_ms), REFEREE_NUMBER(bank_ms), REFEREE_NUMBER(start_ms),
        REFEREE_NUMBER(build_ms), REFEREE_NUMBER(memory_mb), REFEREE_NUMBER(scratch_mb),
        REFEREE_NUMBER(build_mb), REFEREE_NUMBER(fault_penalty), REFEREE_NUMBER(faults_per_match),
        REFEREE_NUMBER(processes),
    };
}

static inline Hello referee_hello(const referee_value *map) {
    return (Hello){
        REFEREE_NUMBER(protocol), REFEREE_NUMBER(seat), REFEREE_NUMBER(players),
        REFEREE_NUMBER(seed), REFEREE_NUMBER(series),
        .rules = referee_rules(referee_get(map, "rules")),
        .limits = referee_limits(referee_get(map, "limits")),
        .params = referee_get(map, "params"),
    };
}

static inline Event referee_event(const referee_value *map, referee_block **blocks) {
    return (Event){
        REFEREE_TEXT(kind), REFEREE_TEXT(card), REFEREE_TEXT(starter), REFEREE_TEXT(why),
        REFEREE_TEXT(ending), REFEREE_NUMBER(seat), REFEREE_NUMBER(number), REFEREE_NUMBER(dealer),
        REFEREE_NUMBER_OR(winner, -1), REFEREE_TEXT(suit)[0], REFEREE_NUMBER(called),
        REFEREE_STRINGS(cards), REFEREE_STRINGS(buried), REFEREE_NUMBERS(totals),
        REFEREE_NUMBERS(penalties), REFEREE_NUMBERS(scores),
    };
}

static inline Turn referee_turn(const referee_value *map, referee_block **blocks) {
    const referee_value *list = referee_get(map, "events");
    Events events = {list->size, referee_allocate(blocks, list->size * sizeof(Event))};
    for (int i = 0; i < list->size; i++) events.items[i] = referee_event(&list->items[i], blocks);
    return (Turn){
        REFEREE_NUMBER(id), REFEREE_NUMBER(stock), REFEREE_NUMBER(bank_left_ms),
        REFEREE_NUMBER(drawn), REFEREE_NUMBER(owed), REFEREE_NUMBER_OR(direction, 1),
        REFEREE_STRINGS(hand), REFEREE_STRINGS(legal), REFEREE_TEXT(top), REFEREE_TEXT(suit)[0],
        REFEREE_NUMBERS(counts), REFEREE_NUMBERS(countdown), .events = events,
    };
}

enum { REFEREE_CARDS = 4 * (sizeof RANKS - 1) };

typedef struct referee_match {
    Hello hello;
    referee_block *hello_blocks, *turn_blocks;
    int turns, top, discards[REFEREE_CARDS]; /* Cards are numbered in their sorted order. */
    double asked_ms;
} referee_match;

static inline int referee_card(const char *card) {
    return 4 * rank_order(card) + (int)strcspn(SUITS, card + 1);
}

static inline double referee_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Follows the discards, and fills in the fields of a turn that the referee does not send. */
static inline void referee_see(referee_match *match, Turn *turn) {
    for (int i = 0; i < turn->events.size; i++) {
        const Event *event = &turn->events.items[i];
        if (!strcmp(event->kind, "play")) {
            match->top = referee_card(event->card);
        } else if (!strcmp(event->kind, "deal")) {
            memset(match->discards, 0, sizeof match->discards);
            match->top = referee_card(event->starter);
        } else if (!strcmp(event->kind, "reshuffle")) {
            memset(match->discards, 0, sizeof match->discards);
        } else {
            continue;
        }
        match->discards[match->top]++;
    }
    turn->match = match;
    turn->new_match = match->turns++ == 0;
    turn->wild = turn->countdown.size ? RANKS[turn->countdown.items[match->hello.seat] - 1]
                                      : match->hello.rules.wild[0];
}

/* How many of a card the whole deck has. */
static inline int referee_copies(const Rules *rules, int card) {
    char rank = RANKS[card / 4];
    if (rank == 'W') return card % 4 < rules->jokers;
    if (rank == 'F') return card % 4 < rules->draw_four_jokers;
    if (!strchr(rules->ranks, rank)) return 0;
    return strchr(rules->single_ranks, rank) ? 1 : rules->decks;
}

static inline Strings unseen(const Turn *turn) {
    static char names[REFEREE_CARDS][3];
    referee_match *match = turn->match;
    const Rules *rules = &match->hello.rules;
    int held[REFEREE_CARDS] = {0};
    for (int i = 0; i < turn->hand.size; i++) held[referee_card(turn->hand.items[i])]++;
    size_t room = REFEREE_CARDS * rules->decks * sizeof(char *);
    Strings cards = {0, referee_allocate(&match->turn_blocks, room)};
    for (int card = 0; card < REFEREE_CARDS; card++) {
        names[card][0] = RANKS[card / 4];
        names[card][1] = SUITS[card % 4];
        int left = referee_copies(rules, card) - held[card] - match->discards[card];
        while (left-- > 0) cards.items[cards.size++] = names[card];
    }
    return cards;
}

static inline double time_left_ms(const Turn *turn) {
    return turn->match->hello.limits.move_ms - (referee_now_ms() - turn->match->asked_ms);
}

static inline double param(const Hello *hello, const char *name, double fallback) {
    return referee_number(referee_get(hello->params, name), fallback);
}

static inline const char *param_text(const Hello *hello, const char *name, const char *fallback) {
    return referee_text(referee_get(hello->params, name), fallback);
}

static inline int run(const char *(*choose)(const Hello *, const Turn *), bool reuse) {
    /* Replies keep the real stdout. Printing goes to the log, and at once, in case of a crash. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);

    referee_match match = {0};
    for (const referee_value *message; (message = referee_receive(&match.turn_blocks));) {
        const char *type = referee_text(referee_get(message, "type"), "");
        if (!strcmp(type, "turn")) {
            match.asked_ms = referee_now_ms();
            Turn turn = referee_turn(message, &match.turn_blocks);
            referee_see(&match, &turn);
            referee_send_move(out, turn.id, choose(&match.hello, &turn), &match.turn_blocks);
        } else if (!strcmp(type, "hello")) {
            referee_block *blocks = match.turn_blocks;
            referee_free(&match.hello_blocks);
            match = (referee_match){.hello = referee_hello(message), .hello_blocks = blocks};
            srand(match.hello.seed);
            const char *ready =
                reuse ? "\x82\xa4type\xa5ready\xa5reuse\xc3" : "\x81\xa4type\xa5ready";
            referee_send(out, ready, strlen(ready));
        } else if (!strcmp(type, "bye") && !referee_get(message, "reuse")->number) {
            break;
        }
        referee_free(&match.turn_blocks);
    }
    referee_free(&match.turn_blocks);
    referee_free(&match.hello_blocks);
    return 0;
}

#endif
