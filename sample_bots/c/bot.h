#pragma once

#include <msgpack.h>
#include <stdbool.h>

/* Whether a value is this string. Msgpack's strings have a size, and no NUL at the end. */
bool is(msgpack_object value, const char *text);

/* A map's value for a key, or nil if it has none. */
msgpack_object get(msgpack_object map, const char *key);

msgpack_object choose(msgpack_object hello, msgpack_object turn);
