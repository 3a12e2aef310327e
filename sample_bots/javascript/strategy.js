// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

const { JOKERS, RANKS } = require("./memory.js");

/**
 * Returns one of `turn.legal`. This is the function to edit, and `console.log` is safe in it.
 * You can also ask for `memory.unseen(turn)` and `memory.timeLeftMs()`.
 */
function choose(hello, turn, memory) {
  const suitWeight = hello.params?.suit_weight ?? 13; // see bot.toml
  const wild = turn.countdown ? RANKS[turn.countdown[hello.seat] - 1] : hello.rules.wild;
  const isWild = (card) => card[0] === wild || JOKERS.includes(card[0]);
  const held = (suit) => turn.hand.filter((card) => !isWild(card) && card[1] === suit).length;

  function merit(move) {
    if (move === "draw" || move === "pass") return -1000;
    const named = move.split(":")[1]; // for a wild card, or the dealer naming a suit
    if (named) return held(named[0]) - 500;
    return suitWeight * held(move[1]) + RANKS.indexOf(move[0]);
  }

  // Of equal moves this takes the first, which is the one that calls "last card".
  return turn.legal.reduce((best, move) => (merit(move) > merit(best) ? move : best));
}

module.exports = { choose };
