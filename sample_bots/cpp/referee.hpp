// The C++ kit's library, which speaks the protocol. You need not change it.
//
// The fields are the keys of protocol.md, and lists of numbers are by seat. A key that was not sent
// is 0 or empty, unless a comment says otherwise.

#pragma once

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace referee {

inline constexpr std::string_view RANKS = "A23456789TJQKWF";  // W and F are jokers.
inline constexpr std::string_view SUITS = "CDHS";

// The place in RANKS of a card, or of the card that a move plays. An ace is 0.
inline int rank_order(const std::string &card) { return int(RANKS.find(card[0])); }

inline bool plays_card(const std::string &move) { return RANKS.find(move[0]) != RANKS.npos; }

// The suit that a move such as "8C:H" or "suit:H" names, or 0 if it names none.
inline char named_suit(const std::string &move) {
    size_t colon = move.find(':');
    return colon == move.npos ? 0 : move[colon + 1];
}

namespace detail {

using Clock = std::chrono::steady_clock;
using CardCounts = std::array<int, 4 * RANKS.size()>;  // Cards are numbered in their sorted order.

inline int number_of(const std::string &card) {
    return 4 * rank_order(card) + int(SUITS.find(card[1]));
}

// A msgpack value. A boolean is a number, and a map's items are its keys and values in turn.
struct Value {
    enum { OTHER, NUMBER, TEXT } kind = OTHER;
    double number = 0;
    std::string text;
    std::vector<Value> items;

    const Value &operator[](std::string_view key) const {
        static const Value nil;
        for (size_t i = 0; i + 1 < items.size(); i += 2)
            if (items[i].text == key) return items[i + 1];
        return nil;
    }
};

}  // namespace detail

// Those of bot.toml. Each method gives `fallback` if the hello has no such parameter.
struct Params {
    detail::Value all;

    double number(std::string_view name, double fallback) const {
        return all[name].kind == detail::Value::NUMBER ? all[name].number : fallback;
    }
    bool flag(std::string_view name, bool fallback) const { return number(name, fallback) != 0; }
    std::string text(std::string_view name, const std::string &fallback) const {
        return all[name].kind == detail::Value::TEXT ? all[name].text : fallback;
    }
};

struct Rules {
    std::string preset, wild_starter, voluntary_draw, empty_stock, scoring;
    std::string ranks, single_ranks, wild, skip, reverse, draw_two;
    int hand_size, decks, jokers, draw_four_jokers, draw_limit, last_card_draw;
    int hands, target, max_moves;
    bool play_after_draw, play_drawn_only, stack_draws, countdown, reverse_skips, bury_specials;
    std::map<char, int> values, card_values;  // These are by rank, as in card_values.at('K').
};

struct Limits {
    int move_ms, bank_ms, start_ms, build_ms, memory_mb, scratch_mb, build_mb;
    int fault_penalty, faults_per_match, processes;
};

struct Hello {
    int protocol, seat, players, seed, series;
    Rules rules;
    Limits limits;
    Params params;
};

struct Event {
    std::string kind, card, starter, why, ending;
    int seat, number, dealer;
    int winner = -1;  // It is -1 if nobody won.
    char suit;
    bool called;
    std::vector<std::string> cards, buried;
    std::vector<int> totals, penalties, scores;
};

struct Turn {
    int id, stock, bank_left_ms, drawn, owed;
    int direction = 1;  // It is 1 unless play has been reversed.
    std::vector<std::string> hand, legal;
    std::string top;
    char suit;
    std::vector<int> counts, countdown;
    std::vector<Event> events;
    bool new_match;  // Whether this is your first turn since the hello.
    char wild;       // The rank that is wild for you now, or 0 if none is.
    detail::CardCounts undiscarded;
    detail::Clock::time_point deadline;

    bool is_wild(const std::string &card) const {
        return card[0] == wild || card[0] == 'W' || card[0] == 'F';
    }

    // The cards in the stock and in other seats' hands, sorted.
    std::vector<std::string> unseen() const {
        detail::CardCounts left = undiscarded;
        for (const std::string &card : hand) left[detail::number_of(card)]--;
        std::vector<std::string> cards;
        for (size_t card = 0; card < left.size(); card++)
            while (left[card]-- > 0) cards.push_back({RANKS[card / 4], SUITS[card % 4]});
        return cards;
    }

    // What is left of this move's time. Below 0, you are spending your bank.
    double time_left_ms() const {
        return std::chrono::duration<double, std::milli>(deadline - detail::Clock::now()).count();
    }
};

namespace detail {

class Reader {
    std::string_view rest;

    [[noreturn]] static void fail() {
        std::fputs("the input is not the referee's msgpack\n", stderr);
        std::exit(1);
    }

    std::string_view take(size_t size) {
        if (size > rest.size()) fail();
        std::string_view taken = rest.substr(0, size);
        rest.remove_prefix(size);
        return taken;
    }

    uint64_t whole(int size) {
        uint64_t number = 0;
        for (unsigned char byte : take(size)) number = number << 8 | byte;
        return number;
    }

    double number(int tag) {
        if (tag < 0x80 || tag >= 0xe0) return int8_t(tag);
        switch (tag) {
        case 0xc2: case 0xc3: return tag & 1;
        case 0xcb: {
            uint64_t bits = whole(8);
            double fraction;
            std::memcpy(&fraction, &bits, sizeof fraction);
            return fraction;
        }
        case 0xcc: case 0xcd: case 0xce: case 0xcf: return whole(1 << (tag - 0xcc));
        case 0xd0: return int8_t(whole(1));
        case 0xd1: return int16_t(whole(2));
        case 0xd2: return int32_t(whole(4));
        case 0xd3: return int64_t(whole(8));
        default: fail();
        }
    }

    void read_text(Value &value, size_t size) {
        value.kind = Value::TEXT;
        value.text = take(size);
    }

    void read_items(Value &value, size_t size) {
        value.items = std::vector<Value>(size);
        for (Value &item : value.items) read(item);
    }

public:
    explicit Reader(std::string_view bytes) : rest(bytes) {}

    void read(Value &value) {
        int tag = whole(1);
        if (tag >> 4 == 0x8) return read_items(value, 2 * (tag & 15));
        if (tag >> 4 == 0x9) return read_items(value, tag & 15);
        if (tag >= 0xa0 && tag < 0xc0) return read_text(value, tag & 31);
        switch (tag) {
        case 0xc0: return;
        case 0xd9: case 0xda: case 0xdb: return read_text(value, whole(1 << (tag - 0xd9)));
        case 0xdc: case 0xdd: return read_items(value, whole(2 << (tag - 0xdc)));
        case 0xde: case 0xdf: return read_items(value, 2 * whole(2 << (tag - 0xde)));
        default:
            value.kind = Value::NUMBER;
            value.number = number(tag);
        }
    }
};

inline constexpr char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Reads the next message, and returns false at the end of the input.
inline bool receive(Value &message) {
    static constexpr auto digits = [] {
        std::array<unsigned char, 256> table{};
        for (int i = 0; i < 64; i++) table[BASE64[i]] = i;
        return table;
    }();
    // std::getline is many times slower, since std::cin has no buffer of its own.
    std::string line;
    for (char part[4096]; std::fgets(part, sizeof part, stdin);) {
        line += part;
        if (!line.empty() && line.back() == '\n') break;
    }
    if (line.empty()) return false;
    size_t size = 0, length = std::strcspn(line.c_str(), "=\r\n");
    for (size_t i = 0, bits = 0, count = 0; i < length; i++) {
        bits = bits << 6 | digits[uint8_t(line[i])];
        if ((count += 6) >= 8) line[size++] = char(bits >> (count -= 8));
    }
    message = Value();
    Reader({line.data(), size}).read(message);
    return true;
}

inline void send(std::FILE *out, const std::string &bytes) {
    std::string line;
    unsigned bits = 0, count = 0;
    for (unsigned char byte : bytes) {
        bits = bits << 8 | byte;
        for (count += 8; count >= 6;) line += BASE64[bits >> (count -= 6) & 63];
    }
    if (count) line += BASE64[bits << (6 - count) & 63];
    line += count == 2 ? "==\n" : count == 4 ? "=\n" : "\n";
    std::fputs(line.c_str(), out);
    std::fflush(out);
}

inline std::string four_bytes(size_t number) {
    return {char(number >> 24), char(number >> 16), char(number >> 8), char(number)};
}

inline void fill(int &field, const Value &value) {
    if (value.kind == Value::NUMBER) field = int(value.number);
}
inline void fill(bool &field, const Value &value) { field = value.number != 0; }
inline void fill(char &field, const Value &value) { field = value.text[0]; }
inline void fill(std::string &field, const Value &value) { field = value.text; }
inline void fill(std::map<char, int> &field, const Value &map) {
    for (size_t i = 0; i < map.items.size(); i += 2)
        fill(field[map.items[i].text[0]], map.items[i + 1]);
}
inline void fill(Event &to, const Value &map);

template <class Item>
void fill(std::vector<Item> &field, const Value &list) {
    field = std::vector<Item>(list.items.size());
    for (size_t i = 0; i < field.size(); i++) fill(field[i], list.items[i]);
}

// Inlining this for each field would slow every build.
template <class Field>
[[gnu::noinline]] void fill_key(Field &field, const Value &map, const char *key) {
    fill(field, map[key]);
}

#define REFEREE_FILL(key) fill_key(to.key, map, #key)

inline void fill(Rules &to, const Value &map) {
    REFEREE_FILL(preset), REFEREE_FILL(wild_starter), REFEREE_FILL(voluntary_draw);
    REFEREE_FILL(empty_stock), REFEREE_FILL(scoring), REFEREE_FILL(ranks);
    REFEREE_FILL(single_ranks), REFEREE_FILL(wild), REFEREE_FILL(skip), REFEREE_FILL(reverse);
    REFEREE_FILL(draw_two), REFEREE_FILL(hand_size), REFEREE_FILL(decks), REFEREE_FILL(jokers);
    REFEREE_FILL(draw_four_jokers), REFEREE_FILL(draw_limit), REFEREE_FILL(last_card_draw);
    REFEREE_FILL(hands), REFEREE_FILL(target), REFEREE_FILL(max_moves);
    REFEREE_FILL(play_after_draw), REFEREE_FILL(play_drawn_only), REFEREE_FILL(stack_draws);
    REFEREE_FILL(countdown), REFEREE_FILL(reverse_skips), REFEREE_FILL(bury_specials);
    REFEREE_FILL(values), REFEREE_FILL(card_values);
}

inline void fill(Limits &to, const Value &map) {
    REFEREE_FILL(move_ms), REFEREE_FILL(bank_ms), REFEREE_FILL(start_ms), REFEREE_FILL(build_ms);
    REFEREE_FILL(memory_mb), REFEREE_FILL(scratch_mb), REFEREE_FILL(build_mb);
    REFEREE_FILL(fault_penalty), REFEREE_FILL(faults_per_match), REFEREE_FILL(processes);
}

inline void fill(Hello &to, const Value &map) {
    REFEREE_FILL(protocol), REFEREE_FILL(seat), REFEREE_FILL(players), REFEREE_FILL(seed);
    REFEREE_FILL(series);
    fill(to.rules, map["rules"]);
    fill(to.limits, map["limits"]);
    to.params.all = Value(map["params"]);
}

inline void fill(Event &to, const Value &map) {
    REFEREE_FILL(kind), REFEREE_FILL(card), REFEREE_FILL(starter), REFEREE_FILL(why);
    REFEREE_FILL(ending), REFEREE_FILL(seat), REFEREE_FILL(number), REFEREE_FILL(dealer);
    REFEREE_FILL(winner), REFEREE_FILL(suit), REFEREE_FILL(called), REFEREE_FILL(cards);
    REFEREE_FILL(buried), REFEREE_FILL(totals), REFEREE_FILL(penalties), REFEREE_FILL(scores);
}

inline void fill(Turn &to, const Value &map) {
    REFEREE_FILL(id), REFEREE_FILL(stock), REFEREE_FILL(bank_left_ms), REFEREE_FILL(drawn);
    REFEREE_FILL(owed), REFEREE_FILL(direction), REFEREE_FILL(hand), REFEREE_FILL(legal);
    REFEREE_FILL(top), REFEREE_FILL(suit), REFEREE_FILL(counts), REFEREE_FILL(countdown);
    REFEREE_FILL(events);
}

#undef REFEREE_FILL

// How many of a card the whole deck has.
inline int copies(const Rules &rules, int card) {
    char rank = RANKS[card / 4];
    if (rank == 'W') return card % 4 < rules.jokers;
    if (rank == 'F') return card % 4 < rules.draw_four_jokers;
    if (rules.ranks.find(rank) == std::string::npos) return 0;
    return rules.single_ranks.find(rank) == std::string::npos ? rules.decks : 1;
}

class Match {
    CardCounts deck{}, undiscarded{};
    int top = 0, turns = 0;

    void follow(const Event &event) {
        std::string_view kind = event.kind;
        if (kind == "play") {
            top = number_of(event.card);
        } else if (kind == "deal") {
            undiscarded = deck;
            top = number_of(event.starter);
        } else if (kind == "reshuffle") {
            undiscarded = deck;
        } else {
            return;
        }
        undiscarded[top]--;
    }

public:
    Hello hello{};

    explicit Match(const Value &message) {
        fill(hello, message);
        for (size_t card = 0; card < deck.size(); card++) deck[card] = copies(hello.rules, card);
    }

    Turn see(const Value &message) {
        Turn turn{};
        turn.deadline = Clock::now() + std::chrono::milliseconds(hello.limits.move_ms);
        fill(turn, message);
        for (const Event &event : turn.events) follow(event);
        turn.undiscarded = undiscarded;
        turn.new_match = turns++ == 0;
        turn.wild =
            turn.countdown.empty() ? hello.rules.wild[0] : RANKS[turn.countdown[hello.seat] - 1];
        return turn;
    }
};

}  // namespace detail

// REUSE offers to stay for another match, and promises that the bot then starts afresh.
enum Reuse { NO_REUSE, REUSE };

// Plays until the referee says bye. At each hello it seeds rand() with the hello's seed.
template <class Choose>
int run(Choose choose, Reuse reuse) {
    // Replies keep the real stdout. Printing goes to the log, and at once, in case of a crash.
    std::FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::fflush(stdout);
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::cout << std::unitbuf << std::flush;

    detail::Value message;
    detail::Match match(message);
    while (detail::receive(message)) {
        std::string_view type = message["type"].text;
        if (type == "turn") {
            const Turn turn = match.see(message);
            std::string move = choose(match.hello, turn);
            detail::send(out, "\x82\xa2id\xce" + detail::four_bytes(turn.id) + "\xa4move\xdb" +
                                  detail::four_bytes(move.size()) + move);
        } else if (type == "hello") {
            match = detail::Match(message);
            std::srand(match.hello.seed);
            detail::send(out, reuse ? "\x82\xa4type\xa5ready\xa5reuse\xc3"
                                    : "\x81\xa4type\xa5ready");
        } else if (type == "bye" && !message["reuse"].number) {
            break;
        }
    }
    return 0;
}

}  // namespace referee
