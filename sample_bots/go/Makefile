# Go's cache does not outlast the sandbox, so `go build` alone would start afresh there every time.
bot: $(shell find . -name '*.go') go.mod
	$(if $(shell command -v go),,$(error go was not found; install Go (Debian: golang)))
	go build -buildvcs=false -o bot
