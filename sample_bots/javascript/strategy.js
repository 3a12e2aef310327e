// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

const RANKS = "A23456789TJQK";

/** Returns one of `turn.legal`. This is the function to edit, and `console.log` is safe in it. */
function choose(hello, turn) {
  const wild = turn.countdown ? RANKS[turn.countdown[hello.seat] - 1] : hello.rules.wild;
  const held = (suit) => turn.hand.filter((card) => card[0] !== wild && card[1] === suit).length;

  function merit(move) {
    if (move === "draw" || move === "pass") return 0;
    const named = move.split(":")[1]; // for a wild card, or the dealer naming a suit
    if (named) return 1 + held(named[0]);
    return 100 * held(move[1]) + RANKS.indexOf(move[0]);
  }

  // Of equal moves this takes the first, which is the one that calls "last card".
  return turn.legal.reduce((best, move) => (merit(move) > merit(best) ? move : best));
}

module.exports = { choose };
