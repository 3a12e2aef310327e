// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

package main

import "strings"

const ranks = "A23456789TJQK"

// choose returns one of turn.Legal. This is the function to edit, and fmt.Println is safe in it.
func choose(hello Hello, turn Turn) string {
	wild := hello.Rules.Wild
	if turn.Countdown != nil {
		wild = string(ranks[turn.Countdown[hello.Seat]-1])
	}
	held := map[byte]int{}
	for _, card := range turn.Hand {
		if card[:1] != wild {
			held[card[1]]++
		}
	}
	merit := func(move string) int {
		if move == "draw" || move == "pass" {
			return 0
		}
		if _, named, found := strings.Cut(move, ":"); found { // a wild card, or the dealer's suit
			return 1 + held[named[0]]
		}
		return 100*held[move[1]] + strings.IndexByte(ranks, move[0])
	}

	// Of equal moves this takes the first, which is the one that calls "last card".
	best := turn.Legal[0]
	for _, move := range turn.Legal {
		if merit(move) > merit(best) {
			best = move
		}
	}
	return best
}
