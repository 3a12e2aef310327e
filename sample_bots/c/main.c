/* Speaks the protocol. The bot's play is in strategy.c. */

#define _POSIX_C_SOURCE 200809L /* for getline */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bot.h"

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool is(msgpack_object value, const char *text) {
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(text) &&
           memcmp(value.via.str.ptr, text, value.via.str.size) == 0;
}

msgpack_object get(msgpack_object map, const char *key) {
    for (size_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (is(map.via.map.ptr[i].key, key)) return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

double param(msgpack_object hello, const char *name, double fallback) {
    msgpack_object value = get(get(hello, "params"), name);
    switch (value.type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return value.via.f64;
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return value.via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return value.via.i64;
    case MSGPACK_OBJECT_BOOLEAN: return value.via.boolean;
    default: return fallback;
    }
}

/* Decodes in place. The message points into both the line and the zone. */
static msgpack_object decode(char *line, msgpack_zone *zone) {
    size_t size = 0, length = strcspn(line, "=\n");
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < length; i++) {
        bits = bits << 6 | (strchr(BASE64, line[i]) - BASE64);
        if ((count += 6) >= 8) line[size++] = bits >> (count -= 8);
    }
    msgpack_object message;
    if (msgpack_unpack(line, size, NULL, zone, &message) != MSGPACK_UNPACK_SUCCESS) abort();
    return message;
}

/* Writes out what has been packed as one line, and empties the buffer. */
static void send_line(msgpack_sbuffer *packed) {
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < packed->size; i++) {
        bits = bits << 8 | (unsigned char)packed->data[i];
        for (count += 8; count >= 6;) putchar(BASE64[bits >> (count -= 6) & 63]);
    }
    if (count) printf("%c%s", BASE64[bits << (6 - count) & 63], count == 2 ? "==" : "=");
    putchar('\n');
    fflush(stdout);
    msgpack_sbuffer_clear(packed);
}

static void pack_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str(packer, strlen(text));
    msgpack_pack_str_body(packer, text, strlen(text));
}

int main(void) {
    msgpack_sbuffer *reply = msgpack_sbuffer_new();
    msgpack_packer *packer = msgpack_packer_new(reply, msgpack_sbuffer_write);
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    msgpack_object hello = {0};
    Memory memory = {0};
    msgpack_zone *hello_zone = NULL;
    char *line = NULL, *hello_line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        msgpack_object message = decode(line, zone), type = get(message, "type");
        if (is(type, "hello")) {
            /* "reuse" promises that a hello starts the bot afresh: reset your own state here. */
            free(hello_line);
            msgpack_zone_free(hello_zone);
            hello = message; /* it keeps its line and zone until the next hello */
            memory = (Memory){.hello = hello};
            hello_line = line;
            hello_zone = zone;
            line = NULL;
            capacity = 0;
            zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
            msgpack_pack_map(packer, 2);
            pack_text(packer, "type");
            pack_text(packer, "ready");
            pack_text(packer, "reuse");
            msgpack_pack_true(packer);
            send_line(reply);
        } else if (is(type, "turn")) {
            see(&memory, message);
            msgpack_pack_map(packer, 2);
            pack_text(packer, "id");
            msgpack_pack_object(packer, get(message, "id"));
            pack_text(packer, "move");
            msgpack_pack_object(packer, choose(hello, message, &memory));
            send_line(reply);
        } else if (is(type, "bye") && get(message, "reuse").type == MSGPACK_OBJECT_NIL) {
            break;
        }
        msgpack_zone_clear(zone);
    }
}
