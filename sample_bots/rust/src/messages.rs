//! The protocol's messages. Lists of numbers are by seat.

#![allow(dead_code)] // a strategy need not read every field

use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Hello(Box<Hello>),
    Turn(Turn),
    Bye {
        #[serde(default)]
        reuse: bool,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Ready { r#type: &'static str, reuse: bool },
    Move { id: u32, r#move: String },
}

#[derive(Debug, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub seat: usize,
    pub players: usize,
    pub seed: u64,
    pub series: usize,
    pub rules: Rules,
    pub limits: Limits,
    #[serde(default)]
    pub params: Params,
}

/// Those of bot.toml.
#[derive(Debug, Default, Deserialize)]
pub struct Params(HashMap<String, Param>);

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Param {
    Flag(bool),
    Number(f64),
    Text(String),
}

impl Params {
    pub fn number(&self, name: &str, fallback: f64) -> f64 {
        match self.0.get(name) {
            Some(Param::Number(value)) => *value,
            Some(other) => panic!("{name} is {other:?}, not a number"),
            None => fallback,
        }
    }

    pub fn flag(&self, name: &str, fallback: bool) -> bool {
        match self.0.get(name) {
            Some(Param::Flag(value)) => *value,
            Some(other) => panic!("{name} is {other:?}, not true or false"),
            None => fallback,
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct Rules {
    pub preset: String,
    pub hand_size: usize,
    pub decks: usize,
    pub wild_starter: String,
    pub draw_limit: usize,
    pub play_after_draw: bool,
    pub voluntary_draw: String,
    pub empty_stock: String,
    pub last_card_draw: usize,
    pub scoring: String,
    pub hands: usize,
    pub target: i32,
    pub max_moves: usize,
    pub wild: String,
    pub skip: String,
    pub reverse: String,
    pub draw_two: String,
    pub stack_draws: bool,
    pub ranks: String,
    pub values: HashMap<char, i32>,
    pub countdown: bool,
    pub jokers: usize,
    pub draw_four_jokers: usize,
    pub single_ranks: String,
    pub play_drawn_only: bool,
    pub reverse_skips: bool,
    pub bury_specials: bool,
    pub card_values: HashMap<char, i32>,
}

#[derive(Debug, Deserialize)]
pub struct Limits {
    pub move_ms: u64,
    pub bank_ms: u64,
    pub start_ms: u64,
    pub build_ms: u64,
    pub memory_mb: u64,
    pub fault_penalty: i32,
    pub faults_per_match: u32,
    pub processes: u32,
    pub scratch_mb: u64,
}

#[derive(Debug, Deserialize)]
pub struct Turn {
    pub id: u32,
    pub hand: Vec<String>,
    pub top: String,
    pub suit: char,
    pub counts: Vec<usize>,
    pub stock: usize,
    pub legal: Vec<String>,
    pub bank_left_ms: u64,
    pub events: Vec<Event>,
    pub owed: Option<usize>,
    pub drawn: Option<usize>,
    pub direction: Option<i32>,
    pub countdown: Option<Vec<usize>>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Deal {
        number: usize,
        dealer: usize,
        cards: Vec<String>,
        starter: String,
        buried: Vec<String>,
        totals: Vec<i32>,
    },
    Play {
        seat: usize,
        card: String,
        suit: Option<char>,
        #[serde(default)]
        called: bool,
    },
    Draw {
        seat: usize,
        card: Option<String>,
        why: Option<String>,
    },
    Pass {
        seat: usize,
    },
    Skip {
        seat: usize,
    },
    Suit {
        seat: usize,
        suit: char,
    },
    Reshuffle,
    End {
        ending: String,
        winner: Option<usize>,
        penalties: Vec<i32>,
        scores: Vec<i32>,
    },
    #[serde(other)]
    Unknown,
}
