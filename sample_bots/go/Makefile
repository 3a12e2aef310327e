# Go's cache does not outlast the sandbox, so `go build` alone would start afresh there every time.
ifeq ($(OS),Windows_NT)
.PHONY: bot.exe
bot.exe:
else
bot: $(shell find . -name '*.go') go.mod
	$(if $(shell command -v go),,$(error go was not found; install Go (Debian: golang)))
endif
	go build -buildvcs=false -o $@
