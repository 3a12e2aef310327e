// Speaks the referee's protocol. Your bot's play is in the other file, and this one needs no edits.

"use strict";

// Reads and writes block, since Node's streams cost more than a move. No timer runs between turns.
const { readSync, writeSync } = require("node:fs");

// A card is a rank and then a suit, such as "5D". Jokers have the ranks W and F.
const RANKS = "A23456789TJQK";
const SUITS = "CDHS";

const rankOf = (card) => card[0];
const suitOf = (card) => card[1];

/** The card that a move plays, or null if it plays none. */
function cardOf(move) {
  return move === "draw" || move === "pass" || move.startsWith("suit:") ? null : move.slice(0, 2);
}

/** The suit that a move names, or null if it names none. */
function namedSuit(move) {
  const colon = move.indexOf(":");
  return colon < 0 ? null : move[colon + 1];
}

/** Every card in play, sorted. */
function deck(rules) {
  const cards = [];
  for (const rank of RANKS) {
    if (!rules.ranks.includes(rank)) continue;
    const copies = rules.single_ranks.includes(rank) ? 1 : rules.decks;
    for (const suit of SUITS) cards.push(...Array(copies).fill(rank + suit));
  }
  for (const suit of SUITS.slice(0, rules.jokers)) cards.push("W" + suit);
  for (const suit of SUITS.slice(0, rules.draw_four_jokers)) cards.push("F" + suit);
  return cards;
}

/** What a seat knows at its turn: the keys of the protocol's hello and turn, and a little more. */
class View {
  #discards;
  #asked = process.hrtime.bigint();

  constructor(hello, turn, discards, newMatch) {
    this.seat = hello.seat;
    this.players = hello.players;
    this.seed = hello.seed;
    this.series = hello.series;
    this.rules = hello.rules;
    this.limits = hello.limits;
    this.params = hello.params ?? {};

    this.id = turn.id;
    /** @type {string[]} */
    this.hand = turn.hand;
    this.top = turn.top;
    this.suit = turn.suit;
    /** @type {number[]} */
    this.counts = turn.counts;
    this.stock = turn.stock;
    /** @type {string[]} */
    this.legal = turn.legal;
    this.bank_left_ms = turn.bank_left_ms;
    this.events = turn.events;
    this.drawn = turn.drawn ?? 0;
    this.owed = turn.owed ?? 0;
    this.direction = turn.direction ?? 1;
    this.countdown = turn.countdown ?? null;

    /** True at the first turn of each match. */
    this.newMatch = newMatch;
    this.#discards = discards;
  }

  /** Whether the card is wild for this seat now. */
  isWild(card) {
    const wild = this.countdown ? RANKS[this.countdown[this.seat] - 1] : this.rules.wild;
    const rank = rankOf(card);
    return rank === wild || rank === "W" || rank === "F";
  }

  /** The cards in the stock and in other seats' hands, sorted. */
  unseen() {
    const cards = deck(this.rules);
    for (const card of [...this.hand, ...this.#discards]) cards.splice(cards.indexOf(card), 1);
    return cards;
  }

  /** What is left of this move's time. Below 0, you are spending your bank. */
  timeLeftMs() {
    return this.limits.move_ms - Number(process.hrtime.bigint() - this.#asked) / 1e6;
  }
}

// Stdout is for replies, so whatever the bot prints goes to the log. The stream is made on first
// use, which spares a silent bot the time that it takes to load.
let log;
function logStream() {
  const { Writable } = require("node:stream");
  log ??= new Writable({
    write(bytes, _encoding, done) {
      for (let written = 0; written < bytes.length; ) written += writeSync(2, bytes, written);
      done();
    },
  });
  return log;
}
for (const name of ["stdout", "stderr"]) Object.defineProperty(process, name, { get: logStream });

const chunk = Buffer.alloc(65536);
let unread = "";

/** The next message, or null at the end of input. */
function receive() {
  let end;
  while ((end = unread.indexOf("\n")) < 0) {
    const size = readSync(0, chunk, 0, chunk.length, null);
    if (size === 0) return null;
    unread += chunk.toString("latin1", 0, size);
  }
  const line = unread.slice(0, end);
  unread = unread.slice(end + 1);
  if (line[0] !== "{") throw new Error('this library needs wire = "json" in bot.toml');
  return JSON.parse(line);
}

function send(reply) {
  writeSync(1, JSON.stringify(reply) + "\n");
}

/**
 * Plays until the referee has no more matches, and calls `choose`, which may be async, at each
 * turn. `reuse` promises that the bot carries nothing from one match to the next.
 * @param {(view: View) => string | Promise<string>} choose
 */
async function run(choose, { reuse = false } = {}) {
  // This lets the rest of the author's file run first, since it may define what `choose` uses.
  await null;

  let hello, discards, newMatch;
  for (let message; (message = receive()); ) {
    if (message.type === "hello") {
      hello = message;
      discards = [];
      newMatch = true;
      send({ type: "ready", reuse });
    } else if (message.type === "turn") {
      for (const event of message.events) {
        if (event.kind === "deal") discards = [event.starter];
        else if (event.kind === "play") discards.push(event.card);
        else if (event.kind === "reshuffle") discards = discards.slice(-1);
      }
      const move = choose(new View(hello, message, discards, newMatch));
      newMatch = false;
      send({ id: message.id, move: move instanceof Promise ? await move : move });
    } else if (message.type === "bye" && !message.reuse) {
      break;
    }
  }
  process.exit();
}

module.exports = { RANKS, SUITS, View, cardOf, deck, namedSuit, rankOf, run, suitOf };
