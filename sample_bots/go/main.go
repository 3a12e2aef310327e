// Speaks the protocol. The bot's play is in strategy.go.
package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"

	"github.com/vmihailenco/msgpack/v5"
)

func main() {
	// Stdout is for replies, so whatever the strategy prints goes to the log.
	replies := os.Stdout
	os.Stdout = os.Stderr
	send := func(reply map[string]any) {
		fmt.Fprintln(replies, base64.StdEncoding.EncodeToString(must(msgpack.Marshal(reply))))
	}

	var hello Hello
	input := bufio.NewReader(os.Stdin) // a Scanner would give up on a long line
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		packed := must(base64.StdEncoding.DecodeString(line))
		switch must(unpack[envelope](packed)).Type {
		case "hello":
			hello = must(unpack[Hello](packed))
			send(map[string]any{"type": "ready"})
		case "turn":
			turn := must(unpack[Turn](packed))
			send(map[string]any{"id": turn.ID, "move": choose(hello, turn)})
		case "bye":
			return
		}
	}
}

func unpack[T any](packed []byte) (message T, err error) {
	err = msgpack.Unmarshal(packed, &message)
	return message, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
