// What the bot keeps from one turn to the next. Each hello makes a new one.

const RANKS = "A23456789TJQK";
const JOKERS = "WF";

/** Every card in play, sorted. */
function fullDeck(rules) {
  const cards = [];
  for (const rank of RANKS) {
    if (!rules.ranks.includes(rank)) continue;
    const copies = rules.single_ranks.includes(rank) ? 1 : rules.decks;
    for (const suit of "CDHS") cards.push(...Array(copies).fill(rank + suit));
  }
  for (const suit of "CDHS".slice(0, rules.jokers)) cards.push("W" + suit);
  for (const suit of "CDHS".slice(0, rules.draw_four_jokers)) cards.push("F" + suit);
  return cards;
}

class Memory {
  constructor(hello) {
    this.hello = hello;
    this.discards = [];
    this.asked = 0;
  }

  /** Takes in a turn as it arrives. */
  see(turn) {
    this.asked = performance.now();
    for (const event of turn.events) {
      if (event.kind === "deal") this.discards = [event.starter];
      else if (event.kind === "play") this.discards.push(event.card);
      else if (event.kind === "reshuffle") this.discards = this.discards.slice(-1);
    }
  }

  /** The cards in the stock and in other seats' hands, sorted. */
  unseen(turn) {
    const cards = fullDeck(this.hello.rules);
    for (const card of [...turn.hand, ...this.discards]) cards.splice(cards.indexOf(card), 1);
    return cards;
  }

  /** What is left of this move's time. Below 0, you are spending your bank. */
  timeLeftMs() {
    return this.hello.limits.move_ms - (performance.now() - this.asked);
  }
}

module.exports = { JOKERS, Memory, RANKS };
