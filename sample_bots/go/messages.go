// The protocol's messages. Lists of numbers are by seat.

package main

import "reflect"

// message has the keys of every type, so that a line is decoded only once.
type message struct {
	Type  string `msgpack:"type"`
	Reuse bool   `msgpack:"reuse"` // in a bye: another hello may follow
	Hello `msgpack:",inline"`
	Turn  `msgpack:",inline"`
}

type ready struct {
	Type  string `msgpack:"type"`
	Reuse bool   `msgpack:"reuse"`
}

type answer struct {
	ID   int    `msgpack:"id"`
	Move string `msgpack:"move"`
}

type Hello struct {
	Protocol int    `msgpack:"protocol"`
	Seat     int    `msgpack:"seat"`
	Players  int    `msgpack:"players"`
	Seed     int64  `msgpack:"seed"`
	Series   int    `msgpack:"series"`
	Rules    Rules  `msgpack:"rules"`
	Limits   Limits `msgpack:"limits"`
	Params   Params `msgpack:"params"`
}

// Params are those of bot.toml.
type Params map[string]any

func (p Params) Number(name string, fallback float64) float64 {
	if value, found := p[name]; found { // a whole number comes as any of Go's integer types
		return reflect.ValueOf(value).Convert(reflect.TypeOf(fallback)).Float()
	}
	return fallback
}

func (p Params) Flag(name string, fallback bool) bool {
	if value, found := p[name]; found {
		return value.(bool)
	}
	return fallback
}

type Rules struct {
	Preset        string         `msgpack:"preset"`
	HandSize      int            `msgpack:"hand_size"`
	Decks         int            `msgpack:"decks"`
	WildStarter   string         `msgpack:"wild_starter"`
	DrawLimit     int            `msgpack:"draw_limit"`
	PlayAfterDraw bool           `msgpack:"play_after_draw"`
	VoluntaryDraw string         `msgpack:"voluntary_draw"`
	EmptyStock    string         `msgpack:"empty_stock"`
	LastCardDraw  int            `msgpack:"last_card_draw"`
	Scoring       string         `msgpack:"scoring"`
	Hands         int            `msgpack:"hands"`
	Target        int            `msgpack:"target"`
	MaxMoves      int            `msgpack:"max_moves"`
	Wild          string         `msgpack:"wild"`
	Skip          string         `msgpack:"skip"`
	Reverse       string         `msgpack:"reverse"`
	DrawTwo       string         `msgpack:"draw_two"`
	StackDraws    bool           `msgpack:"stack_draws"`
	Ranks         string         `msgpack:"ranks"`
	Values        map[string]int `msgpack:"values"`
	Countdown     bool           `msgpack:"countdown"`
	CardValues    map[string]int `msgpack:"card_values"`

	Jokers         int    `msgpack:"jokers"`
	DrawFourJokers int    `msgpack:"draw_four_jokers"`
	SingleRanks    string `msgpack:"single_ranks"`
	PlayDrawnOnly  bool   `msgpack:"play_drawn_only"`
	ReverseSkips   bool   `msgpack:"reverse_skips"`
	BurySpecials   bool   `msgpack:"bury_specials"`
}

type Limits struct {
	MoveMS         int `msgpack:"move_ms"`
	BankMS         int `msgpack:"bank_ms"`
	StartMS        int `msgpack:"start_ms"`
	BuildMS        int `msgpack:"build_ms"`
	MemoryMB       int `msgpack:"memory_mb"`
	FaultPenalty   int `msgpack:"fault_penalty"`
	FaultsPerMatch int `msgpack:"faults_per_match"`
	Processes      int `msgpack:"processes"`
	ScratchMB      int `msgpack:"scratch_mb"`
}

type Turn struct {
	ID         int      `msgpack:"id"`
	Hand       []string `msgpack:"hand"`
	Top        string   `msgpack:"top"`
	Suit       string   `msgpack:"suit"`
	Counts     []int    `msgpack:"counts"`
	Stock      int      `msgpack:"stock"`
	Legal      []string `msgpack:"legal"`
	BankLeftMS int      `msgpack:"bank_left_ms"`
	Events     []Event  `msgpack:"events"`
	Owed       int      `msgpack:"owed"`
	Drawn      int      `msgpack:"drawn"`     // cards drawn so far in this turn
	Direction  int      `msgpack:"direction"` // 0 if no rank reverses
	Countdown  []int    `msgpack:"countdown"` // nil except in Countdown
}

// Event has the keys of every kind. Those that its Kind lacks are zero.
type Event struct {
	Kind      string   `msgpack:"kind"`
	Seat      int      `msgpack:"seat"`
	Card      string   `msgpack:"card"`
	Suit      string   `msgpack:"suit"`
	Called    bool     `msgpack:"called"`
	Why       string   `msgpack:"why"`
	Number    int      `msgpack:"number"`
	Dealer    int      `msgpack:"dealer"`
	Cards     []string `msgpack:"cards"`
	Starter   string   `msgpack:"starter"`
	Buried    []string `msgpack:"buried"`
	Totals    []int    `msgpack:"totals"`
	Ending    string   `msgpack:"ending"`
	Winner    *int     `msgpack:"winner"`
	Penalties []int    `msgpack:"penalties"`
	Scores    []int    `msgpack:"scores"`
}
