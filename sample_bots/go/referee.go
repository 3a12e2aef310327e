// Speaks the referee's protocol. Your bot's play is in the other file, and this one needs no edits.
//
// It shares the author's package, so its private names start with "referee" to keep out of the way.

package main

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"strings"
	"time"
)

// A card is a rank and then a suit, such as "5D". Jokers have the ranks W and F.
const (
	Ranks = "A23456789TJQK"
	Suits = "CDHS"
)

func RankOf(card string) string { return card[:1] }
func SuitOf(card string) string { return card[1:2] }

// CardOf returns the card that a move plays, or "" if it plays none.
func CardOf(move string) string {
	if move == "draw" || move == "pass" || strings.HasPrefix(move, "suit:") {
		return ""
	}
	return move[:2]
}

// NamedSuit returns the suit that a move names, or "" if it names none.
func NamedSuit(move string) string {
	if colon := strings.IndexByte(move, ':'); colon >= 0 {
		return move[colon+1 : colon+2]
	}
	return ""
}

// View is what a seat knows at its turn: the fields of Hello and of Turn, and a little more.
type View struct {
	Hello
	Turn
	NewMatch bool // true at the first turn of each match

	discards []string
	asked    time.Time
}

// IsWild says whether the card is wild for this seat now.
func (view *View) IsWild(card string) bool {
	wild := view.Rules.Wild
	if view.Countdown != nil {
		count := view.Countdown[view.Seat]
		wild = Ranks[count-1 : count]
	}
	rank := RankOf(card)
	return rank == wild || rank == "W" || rank == "F"
}

// Unseen returns the cards in the stock and in other seats' hands, sorted.
func (view *View) Unseen() (cards []string) {
	seen := map[string]int{}
	for _, pile := range [][]string{view.Hand, view.discards} {
		for _, card := range pile {
			seen[card]++
		}
	}
	for _, card := range view.Rules.Deck() {
		if seen[card]--; seen[card] < 0 {
			cards = append(cards, card)
		}
	}
	return cards
}

// TimeLeftMS returns what is left of this move's time. Below 0, you are spending your bank.
func (view *View) TimeLeftMS() float64 {
	return float64(view.Limits.MoveMS) - time.Since(view.asked).Seconds()*1000
}

// Deck returns every card in play, sorted.
func (rules Rules) Deck() (cards []string) {
	add := func(rank rune, suits string, copies int) {
		for _, suit := range suits {
			for i := 0; i < copies; i++ {
				cards = append(cards, string(rank)+string(suit))
			}
		}
	}
	for _, rank := range Ranks {
		if !strings.ContainsRune(rules.Ranks, rank) {
			continue
		}
		if strings.ContainsRune(rules.SingleRanks, rank) {
			add(rank, Suits, 1)
		} else {
			add(rank, Suits, rules.Decks)
		}
	}
	add('W', Suits[:rules.Jokers], 1)
	add('F', Suits[:rules.DrawFourJokers], 1)
	return cards
}

// Params are those of bot.toml. Each method returns the fallback if there is no such parameter.
type Params map[string]any

func (params Params) Number(name string, fallback float64) float64 {
	switch value := params[name].(type) {
	case nil:
		return fallback
	case int64:
		return float64(value)
	default:
		return value.(float64)
	}
}

func (params Params) Flag(name string, fallback bool) bool {
	if value, found := params[name]; found {
		return value.(bool)
	}
	return fallback
}

func (params Params) Text(name string, fallback string) string {
	if value, found := params[name]; found {
		return value.(string)
	}
	return fallback
}

// Hello begins a match. Here and in the other messages, lists of numbers are by seat.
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
	BuildMB        int `msgpack:"build_mb"`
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
	Direction  int      `msgpack:"direction"` // 1 up the seats, and -1 down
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

// Options are for Run.
type Options struct {
	// Reuse promises that the bot carries nothing from one match to the next.
	Reuse bool
}

// Run plays until the referee has no more matches, and calls choose at each turn.
func Run(choose func(*View) string, options Options) {
	// With only one, Go's scheduler keeps waking to take it back from each read.
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}

	// Stdout is for replies, so whatever the bot prints goes to the log.
	replies := os.Stdout
	os.Stdout = os.Stderr

	var match View
	input := bufio.NewReader(os.Stdin) // a Scanner would give up on a long line
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		asked := time.Now()
		packed, err := base64.StdEncoding.DecodeString(line)
		if err != nil {
			panic(`this library needs wire = "msgpack" in bot.toml`)
		}

		// This has the keys of every type, so that a line is decoded only once.
		var message struct {
			Type  string `msgpack:"type"`
			Reuse bool   `msgpack:"reuse"`
			Hello
			Turn
		}
		reader := refereeReader{string(packed)}
		reader.read(reflect.ValueOf(&message).Elem())

		var reply []byte
		switch message.Type {
		case "hello":
			match = View{Hello: message.Hello, NewMatch: true}
			reply = []byte("\x82\xa4type\xa5ready\xa5reuse\xc2")
			if options.Reuse {
				reply[len(reply)-1] = 0xc3
			}
		case "turn":
			match.see(message.Events)
			view := match
			view.Turn, view.asked = message.Turn, asked
			if view.Direction == 0 { // it is sent only if some rank reverses
				view.Direction = 1
			}
			match.NewMatch = false
			move := choose(&view)
			reply = binary.BigEndian.AppendUint32([]byte("\x82\xa2id\xce"), uint32(message.ID))
			reply = binary.BigEndian.AppendUint32(append(reply, "\xa4move\xdb"...), uint32(len(move)))
			reply = append(reply, move...)
		case "bye":
			if !message.Reuse {
				return
			}
		}
		if reply != nil {
			fmt.Fprintln(replies, base64.StdEncoding.EncodeToString(reply))
		}
	}
}

func (view *View) see(events []Event) {
	for i := range events {
		switch event := &events[i]; event.Kind {
		case "deal":
			view.discards = []string{event.Starter}
		case "play":
			view.discards = append(view.discards, event.Card)
		case "reshuffle":
			view.discards = view.discards[len(view.discards)-1:]
		}
	}
}

// refereeReader reads the part of msgpack that the protocol uses.
type refereeReader struct{ rest string }

func (reader *refereeReader) take(size int) (taken string) {
	taken, reader.rest = reader.rest[:size], reader.rest[size:]
	return taken
}

func (reader *refereeReader) unsigned(size int) (value uint64) {
	for _, part := range []byte(reader.take(size)) {
		value = value<<8 | uint64(part)
	}
	return value
}

// head reads the start of a value. The number is the value itself, its bits or its length.
func (reader *refereeReader) head() (kind reflect.Kind, number uint64) {
	switch tag := reader.take(1)[0]; {
	case tag < 0x80 || tag >= 0xe0:
		return reflect.Int64, uint64(int8(tag))
	case tag < 0x90:
		return reflect.Map, uint64(tag - 0x80)
	case tag < 0xa0:
		return reflect.Slice, uint64(tag - 0x90)
	case tag < 0xc0:
		return reflect.String, uint64(tag - 0xa0)
	case tag == 0xc0:
		return reflect.Invalid, 0
	case tag == 0xc2 || tag == 0xc3:
		return reflect.Bool, uint64(tag - 0xc2)
	case tag == 0xcb:
		return reflect.Float64, reader.unsigned(8)
	case tag >= 0xcc && tag <= 0xcf:
		return reflect.Int64, reader.unsigned(1 << (tag - 0xcc))
	case tag >= 0xd0 && tag <= 0xd3:
		size := 1 << (tag - 0xd0)
		spare := 64 - 8*size
		return reflect.Int64, uint64(int64(reader.unsigned(size)) << spare >> spare)
	case tag >= 0xd9 && tag <= 0xdb:
		return reflect.String, reader.unsigned(1 << (tag - 0xd9))
	case tag == 0xdc || tag == 0xdd:
		return reflect.Slice, reader.unsigned(2 << (tag - 0xdc))
	case tag == 0xde || tag == 0xdf:
		return reflect.Map, reader.unsigned(2 << (tag - 0xde))
	default:
		panic(fmt.Sprintf("the protocol has no msgpack type %#x", tag))
	}
}

func (reader *refereeReader) key() string {
	_, size := reader.head()
	return reader.take(int(size))
}

// read stores the next value in target. One that does not fit, from a later release, is skipped.
func (reader *refereeReader) read(target reflect.Value) {
	kind, number := reader.head()
	size, wanted := int(number), target.Kind()
	switch {
	case kind == reflect.String && wanted == reflect.String:
		target.SetString(reader.take(size))
	case kind == reflect.Int64 && target.CanInt():
		target.SetInt(int64(number))
	case kind == reflect.Int64 && wanted == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		target.Elem().SetInt(int64(number))
	case kind == reflect.Bool && wanted == reflect.Bool:
		target.SetBool(number == 1)
	case kind == reflect.Slice && wanted == reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), size, size))
		for i := 0; i < size; i++ {
			reader.read(target.Index(i))
		}
	case kind == reflect.Map && wanted == reflect.Struct:
		fields := refereeFieldsOf(target.Type())
		for i := 0; i < size; i++ {
			if index, known := fields[reader.key()]; known {
				reader.read(target.FieldByIndex(index))
			} else {
				reader.read(reflect.Value{})
			}
		}
	case kind == reflect.Map && wanted == reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for i := 0; i < size; i++ {
			key, value := reader.key(), reflect.New(target.Type().Elem()).Elem()
			reader.read(value)
			target.SetMapIndex(reflect.ValueOf(key), value)
		}
	default:
		if value := reader.scalar(kind, number); value != nil && wanted == reflect.Interface {
			target.Set(reflect.ValueOf(value))
		}
	}
}

// scalar finishes reading a value whose head has been read. It skips a list or a map.
func (reader *refereeReader) scalar(kind reflect.Kind, number uint64) any {
	switch kind {
	case reflect.String:
		return reader.take(int(number))
	case reflect.Int64:
		return int64(number)
	case reflect.Float64:
		return math.Float64frombits(number)
	case reflect.Bool:
		return number == 1
	case reflect.Map:
		number *= 2
	}
	for ; number > 0; number-- {
		reader.read(reflect.Value{})
	}
	return nil
}

var refereeFields = map[reflect.Type]map[string][]int{}

// refereeFieldsOf says where each key goes in a struct.
func refereeFieldsOf(message reflect.Type) map[string][]int {
	fields, found := refereeFields[message]
	if !found {
		fields = map[string][]int{}
		for _, field := range reflect.VisibleFields(message) {
			if key, tagged := field.Tag.Lookup("msgpack"); tagged {
				fields[key] = field.Index
			}
		}
		refereeFields[message] = fields
	}
	return fields
}
