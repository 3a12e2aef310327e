//! Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

use crate::messages::{Hello, Turn};
use std::cmp::Reverse;

const RANKS: &str = "A23456789TJQK";

/// Returns one of `turn.legal`. This is the function to edit. Print with `eprintln!` only.
pub fn choose(hello: &Hello, turn: &Turn) -> String {
    let wild = match &turn.countdown {
        Some(counts) => &RANKS[counts[hello.seat] - 1..][..1],
        None => &hello.rules.wild,
    };
    let held = |suit: &str| {
        let plain = turn.hand.iter().filter(|card| &card[..1] != wild);
        plain.filter(|card| card.ends_with(suit)).count()
    };
    let merit = |play: &str| match (play.split_once(':'), RANKS.find(&play[..1])) {
        (Some((_, named)), _) => (1, held(&named[..1]), 0), // a wild card, or the dealer's suit
        (None, Some(rank)) => (2, held(&play[1..2]), rank),
        (None, None) => (0, 0, 0), // draw or pass
    };
    // Of equal moves this takes the first, which is the one that calls "last card".
    // `max_by_key` would take the last.
    let best = turn.legal.iter().min_by_key(|play| Reverse(merit(play)));
    best.expect("a turn has legal moves").clone()
}
