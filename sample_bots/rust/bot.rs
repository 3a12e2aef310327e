//! Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

mod referee;
use referee::*;

/// How many cards of a suit you hold, leaving out the wild ones. A card is a string such as "KD".
fn held(turn: &Turn, suit: char) -> f64 {
    let plain = turn.hand.iter().filter(|card| !turn.is_wild(card));
    plain.filter(|card| suit_of(card) == suit).count() as f64
}

fn merit(turn: &Turn, play: &str, suit_weight: f64) -> f64 {
    if let Some(suit) = named_suit(play) {
        held(turn, suit) - 500.0 // such as "8C:H"
    } else if let Some(card) = card_of(play) {
        suit_weight * held(turn, suit_of(card)) + rank_order(card) as f64
    } else {
        -1000.0 // "draw" or "pass"
    }
}

/// Returns one of `turn.legal`. This is the function to edit, and `println!` is safe in it.
/// You can also ask for `turn.unseen()` and `turn.time_left_ms()`.
fn choose(hello: &Hello, turn: &Turn) -> String {
    let suit_weight = hello.params.number("suit_weight", 13.0); // 13 unless it is set

    // Of equal moves this takes the first, which is the one that calls "last card".
    let mut best = &turn.legal[0];
    for play in &turn.legal {
        if merit(turn, play, suit_weight) > merit(turn, best, suit_weight) {
            best = play;
        }
    }
    best.clone()
}

/// One process may play many matches, so reset your own variables when `turn.new_match` is true.
fn main() {
    run(choose, Reuse::Yes);
}
