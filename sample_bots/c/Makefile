CFLAGS ?= -O2 -g -Wall -Wextra
# The library was renamed in version 6.
MSGPACK = $(shell (pkg-config --cflags --libs msgpack-c || pkg-config --cflags --libs msgpack) 2>/dev/null)

bot: $(wildcard *.c *.h) Makefile
	$(if $(shell command -v $(CC)),,$(error install a C compiler (Debian: build-essential)))
	$(if $(MSGPACK),,$(error install msgpack-c and pkg-config (Debian: libmsgpack-dev pkg-config)))
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) $(MSGPACK)
