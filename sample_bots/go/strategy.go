// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

package main

import "strings"

// choose returns one of turn.Legal. This is the function to edit, and fmt.Println is safe in it.
// You can also ask for memory.Unseen(turn) and memory.TimeLeftMS().
func choose(hello Hello, turn Turn, memory *Memory) string {
	suitWeight := hello.Params.Number("suit_weight", 13) // see bot.toml
	wild := hello.Rules.Wild
	if turn.Countdown != nil {
		wild = string(ranks[turn.Countdown[hello.Seat]-1])
	}
	held := map[byte]float64{}
	for _, card := range turn.Hand {
		if card[:1] != wild && !strings.Contains(jokers, card[:1]) {
			held[card[1]]++
		}
	}
	merit := func(move string) float64 {
		if move == "draw" || move == "pass" {
			return -1000
		}
		if _, named, found := strings.Cut(move, ":"); found { // a wild card, or the dealer's suit
			return held[named[0]] - 500
		}
		return suitWeight*held[move[1]] + float64(strings.IndexByte(ranks, move[0]))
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
