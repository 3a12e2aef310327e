// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.
package main

import "strings"

// choose returns one of view.Legal. This is the function to edit, and fmt.Println is safe in it.
// You can also ask for view.Unseen() and view.TimeLeftMS().
func choose(view *View) string {
	suitWeight := view.Params.Number("suit_weight", 13) // 13 unless it is set
	held := map[string]float64{}
	for _, card := range view.Hand {
		if !view.IsWild(card) {
			held[SuitOf(card)]++
		}
	}
	merit := func(move string) float64 {
		if named := NamedSuit(move); named != "" { // a wild card, or the dealer naming a suit
			return held[named] - 500
		}
		if card := CardOf(move); card != "" {
			return suitWeight*held[SuitOf(card)] + float64(strings.Index(Ranks, RankOf(card)))
		}
		return -1000 // draw or pass
	}

	// Of equal moves this takes the first, which is the one that calls "last card".
	best := view.Legal[0]
	for _, move := range view.Legal {
		if merit(move) > merit(best) {
			best = move
		}
	}
	return best
}

func main() {
	// Reuse lets one process play many matches. Reset any globals when view.NewMatch is true.
	Run(choose, Options{Reuse: true})
}
