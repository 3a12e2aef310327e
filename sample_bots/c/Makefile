CFLAGS ?= -O2 -g -Wall -Wextra
# The library was renamed in version 6.
MSGPACK = $(shell for name in msgpack-c msgpack; do \
	pkg-config --cflags --libs $$name 2>/dev/null && break; done)

bot$(if $(filter Windows_NT,$(OS)),.exe): $(wildcard *.c *.h) Makefile
	$(if $(shell command -v $(CC)),,$(error $(CC) was not found; install a C compiler \
		(Debian: build-essential)))
	$(if $(MSGPACK),,$(error msgpack.h was not found; install msgpack-c and pkg-config \
		(Debian: libmsgpack-dev pkg-config)))
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) $(MSGPACK)
