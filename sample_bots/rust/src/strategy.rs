//! Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

use crate::memory::{JOKERS, Memory, RANKS};
use crate::messages::{Hello, Turn};

/// Returns one of `turn.legal`. This is the function to edit. Print with `eprintln!` only.
/// You can also ask for `_memory.unseen(turn)` and `_memory.time_left_ms()`.
pub fn choose(hello: &Hello, turn: &Turn, _memory: &Memory) -> String {
    let suit_weight = hello.params.number("suit_weight", 13.0); // see bot.toml
    let wild = match &turn.countdown {
        Some(counts) => &RANKS[counts[hello.seat] - 1..][..1],
        None => &hello.rules.wild,
    };
    let is_wild = |card: &str| &card[..1] == wild || card.starts_with(JOKERS);
    let held = |suit: &str| {
        let plain = turn.hand.iter().filter(|card| !is_wild(card));
        plain.filter(|card| card.ends_with(suit)).count() as f64
    };
    let merit = |play: &str| match (play.split_once(':'), RANKS.find(&play[..1])) {
        (Some((_, named)), _) => held(&named[..1]) - 500.0, // a wild card, or the dealer's suit
        (None, Some(rank)) => suit_weight * held(&play[1..2]) + rank as f64,
        (None, None) => -1000.0, // draw or pass
    };
    // Of equal moves this takes the first, which is the one that calls "last card".
    // `max_by` would take the last.
    let rated = turn.legal.iter().map(|play| (merit(play), play));
    let best = rated.min_by(|a, b| b.0.total_cmp(&a.0));
    best.expect("a turn has legal moves").1.clone()
}
