package main

import (
	"strings"
	"time"
)

const ranks = "A23456789TJQK"
const jokers = "WF"

// Memory is what the bot keeps from one turn to the next. Each hello makes a new one.
type Memory struct {
	hello    Hello
	discards []string
	asked    time.Time
}

// see takes in a turn as it arrives.
func (m *Memory) see(turn Turn) {
	m.asked = time.Now()
	for i := range turn.Events {
		switch event := &turn.Events[i]; event.Kind {
		case "deal":
			m.discards = append(m.discards[:0], event.Starter)
		case "play":
			m.discards = append(m.discards, event.Card)
		case "reshuffle":
			m.discards = m.discards[len(m.discards)-1:]
		}
	}
}

// Unseen returns the cards in the stock and in other seats' hands, sorted.
func (m *Memory) Unseen(turn Turn) (cards []string) {
	seen := map[string]int{}
	for _, pile := range [][]string{turn.Hand, m.discards} {
		for _, card := range pile {
			seen[card]++
		}
	}
	for _, card := range fullDeck(m.hello.Rules) {
		if seen[card]--; seen[card] < 0 {
			cards = append(cards, card)
		}
	}
	return cards
}

// TimeLeftMS returns what is left of this move's time. Below 0, you are spending your bank.
func (m *Memory) TimeLeftMS() float64 {
	return float64(m.hello.Limits.MoveMS) - time.Since(m.asked).Seconds()*1000
}

// fullDeck returns every card in play, sorted.
func fullDeck(rules Rules) (cards []string) {
	for _, rank := range ranks {
		copies := rules.Decks
		if strings.ContainsRune(rules.SingleRanks, rank) {
			copies = 1
		}
		for _, suit := range "CDHS" {
			for i := 0; i < copies && strings.ContainsRune(rules.Ranks, rank); i++ {
				cards = append(cards, string(rank)+string(suit))
			}
		}
	}
	for i, count := range []int{rules.Jokers, rules.DrawFourJokers} {
		for _, suit := range "CDHS"[:count] {
			cards = append(cards, string(jokers[i])+string(suit))
		}
	}
	return cards
}
