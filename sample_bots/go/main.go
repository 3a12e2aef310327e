// Speaks the protocol. The bot's play is in strategy.go.
package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"runtime"

	"github.com/vmihailenco/msgpack/v5"
)

func main() {
	// With only one, Go's scheduler keeps waking to take it back from each read.
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}

	// Stdout is for replies, so whatever the strategy prints goes to the log.
	replies := os.Stdout
	os.Stdout = os.Stderr
	send := func(reply any) {
		fmt.Fprintln(replies, base64.StdEncoding.EncodeToString(must(msgpack.Marshal(reply))))
	}

	var hello Hello
	var memory Memory
	input := bufio.NewReader(os.Stdin) // a Scanner would give up on a long line
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		var got message
		if err := msgpack.Unmarshal(must(base64.StdEncoding.DecodeString(line)), &got); err != nil {
			panic(err)
		}
		switch got.Type {
		case "hello":
			// Reuse promises that a hello starts the bot afresh: reset your own state here.
			hello = got.Hello
			memory = Memory{hello: hello}
			send(ready{Type: "ready", Reuse: true})
		case "turn":
			memory.see(got.Turn)
			send(answer{ID: got.ID, Move: choose(hello, got.Turn, &memory)})
		case "bye":
			if !got.Reuse {
				return
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
