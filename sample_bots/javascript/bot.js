// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

const { RANKS, cardOf, namedSuit, rankOf, run, suitOf } = require("./referee.js");

/**
 * Returns one of `view.legal`. This is the function to edit, and `console.log` is safe in it.
 * You can also ask for `view.unseen()` and `view.timeLeftMs()`.
 * @param {import("./referee.js").View} view
 */
function choose(view) {
  const suitWeight = view.params.suit_weight ?? 13; // 13 unless it is set
  const held = { C: 0, D: 0, H: 0, S: 0 };
  for (const card of view.hand) {
    if (!view.isWild(card)) held[suitOf(card)] += 1;
  }

  function merit(move) {
    const named = namedSuit(move); // for a wild card, or the dealer naming a suit
    if (named) return held[named] - 500;
    const card = cardOf(move);
    if (card) return suitWeight * held[suitOf(card)] + RANKS.indexOf(rankOf(card));
    return -1000; // draw or pass
  }

  // Of equal moves this takes the first, which is the one that calls "last card".
  return view.legal.reduce((best, move) => (merit(move) > merit(best) ? move : best));
}

// `reuse` lets one process play many matches. Reset any globals when `view.newMatch` is true.
run(choose, { reuse: true });
