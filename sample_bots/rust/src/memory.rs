//! What the bot keeps from one turn to the next. Each hello makes a new one.

#![allow(dead_code)] // a strategy need not ask for everything

use crate::messages::{Event, Hello, Rules, Turn};
use std::time::Instant;

pub const RANKS: &str = "A23456789TJQK";
pub const JOKERS: [char; 2] = ['W', 'F'];

pub struct Memory {
    deck: Vec<String>,
    discards: Vec<String>,
    move_ms: u64,
    asked: Instant,
}

impl Memory {
    pub fn new(hello: &Hello) -> Self {
        Self {
            deck: full_deck(&hello.rules),
            discards: Vec::new(),
            move_ms: hello.limits.move_ms,
            asked: Instant::now(),
        }
    }

    /// Takes in a turn as it arrives.
    pub fn see(&mut self, turn: &Turn) {
        self.asked = Instant::now();
        for event in &turn.events {
            match event {
                Event::Deal { starter, .. } => self.discards = vec![starter.clone()],
                Event::Play { card, .. } => self.discards.push(card.clone()),
                Event::Reshuffle => self.discards = self.discards.pop().into_iter().collect(),
                _ => {}
            }
        }
    }

    /// The cards in the stock and in other seats' hands, sorted.
    pub fn unseen(&self, turn: &Turn) -> Vec<String> {
        let mut cards = self.deck.clone();
        for seen in turn.hand.iter().chain(&self.discards) {
            let place = cards.iter().position(|card| card == seen);
            cards.remove(place.expect("every card is from the deck"));
        }
        cards
    }

    /// What is left of this move's time. Below 0, you are spending your bank.
    pub fn time_left_ms(&self) -> f64 {
        self.move_ms as f64 - self.asked.elapsed().as_secs_f64() * 1000.0
    }
}

/// Every card in play, sorted.
fn full_deck(rules: &Rules) -> Vec<String> {
    let mut cards = Vec::new();
    for rank in RANKS.chars().filter(|&rank| rules.ranks.contains(rank)) {
        let single = rules.single_ranks.contains(rank);
        let copies = if single { 1 } else { rules.decks };
        for suit in "CDHS".chars() {
            cards.extend(vec![format!("{rank}{suit}"); copies]);
        }
    }
    for (rank, count) in [('W', rules.jokers), ('F', rules.draw_four_jokers)] {
        for suit in "CDHS".chars().take(count) {
            cards.push(format!("{rank}{suit}"));
        }
    }
    cards
}
