//! The Rust kit's library, which speaks the protocol. You need not change it.
//!
//! The fields are the keys of protocol.md, and lists of numbers are by seat.

#![allow(dead_code)] // A bot need not use everything.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::time::Instant;

/// `W` and `F` are jokers.
pub const RANKS: &str = "A23456789TJQKWF";
pub const SUITS: &str = "CDHS";

pub fn rank_of(card: &str) -> char {
    card.as_bytes()[0] as char
}

pub fn suit_of(card: &str) -> char {
    card.as_bytes()[1] as char
}

/// The place of a card's rank in `RANKS`. An ace is 0.
pub fn rank_order(card: &str) -> usize {
    RANKS.find(rank_of(card)).expect("this is not a card")
}

/// The card that a move plays, if it plays one.
pub fn card_of(play: &str) -> Option<&str> {
    RANKS.contains(rank_of(play)).then(|| &play[..2])
}

/// The suit that a move such as "8C:H" or "suit:H" names.
pub fn named_suit(play: &str) -> Option<char> {
    play.split_once(':')?.1.chars().next()
}

/// Declares a struct whose public fields are read from the keys of the same names.
/// The fields after a semicolon are the library's, and start as their defaults.
macro_rules! message {
    ($name:ident {
        $($key:ident: $kind:ty),*
        $(; $($(#[$doc:meta])* $seen:vis $own:ident: $of:ty),*)?
    }) => {
        #[derive(Clone, Debug)]
        pub struct $name {
            $(pub $key: $kind,)*
            $($($(#[$doc])* $seen $own: $of,)*)?
        }

        impl Field for $name {
            fn from_value(map: &Value) -> Self {
                Self {
                    $($key: map.field(stringify!($key)),)*
                    $($($own: Default::default(),)*)?
                }
            }
        }
    };
}

message!(Hello {
    protocol: u32,
    seat: usize,
    players: usize,
    seed: u64,
    series: usize,
    rules: Rules,
    limits: Limits,
    params: Params
});

message!(Rules {
    preset: String,
    hand_size: usize,
    decks: usize,
    wild_starter: String,
    draw_limit: usize,
    play_after_draw: bool,
    voluntary_draw: String,
    empty_stock: String,
    last_card_draw: usize,
    scoring: String,
    hands: usize,
    target: i32,
    max_moves: usize,
    wild: String,
    skip: String,
    reverse: String,
    draw_two: String,
    stack_draws: bool,
    ranks: String,
    values: BTreeMap<char, i32>,
    countdown: bool,
    jokers: usize,
    draw_four_jokers: usize,
    single_ranks: String,
    play_drawn_only: bool,
    reverse_skips: bool,
    bury_specials: bool,
    card_values: BTreeMap<char, i32>
});

message!(Limits {
    move_ms: u64,
    bank_ms: u64,
    start_ms: u64,
    build_ms: u64,
    memory_mb: u64,
    fault_penalty: i32,
    faults_per_match: u32,
    processes: u32,
    scratch_mb: u64,
    build_mb: u64
});

message!(Turn {
    id: u32,
    hand: Vec<String>,
    top: String,
    suit: char,
    counts: Vec<usize>,
    stock: usize,
    legal: Vec<String>,
    bank_left_ms: u64,
    events: Vec<Event>,
    drawn: usize,
    owed: usize,
    direction: Option<i32>,
    countdown: Option<Vec<usize>>;
    /// Whether this is your first turn since the hello.
    pub new_match: bool,
    /// The rank that is wild for you now.
    pub wild: Option<char>,
    undiscarded: Vec<u8>,
    move_ms: u64,
    asked: Option<Instant>
});

impl Turn {
    pub fn is_wild(&self, card: &str) -> bool {
        Some(rank_of(card)) == self.wild || matches!(rank_of(card), 'W' | 'F')
    }

    /// The cards in the stock and in other seats' hands, sorted.
    pub fn unseen(&self) -> Vec<String> {
        let mut left = self.undiscarded.clone();
        for card in &self.hand {
            left[number_of(card)] -= 1;
        }
        let mut cards = Vec::new();
        for (card, &count) in left.iter().enumerate() {
            for _ in 0..count {
                cards.push([&RANKS[card / 4..][..1], &SUITS[card % 4..][..1]].concat());
            }
        }
        cards
    }

    /// What is left of this move's time. Below 0, you are spending your bank.
    pub fn time_left_ms(&self) -> f64 {
        let spent = self.asked.map_or(0.0, |at| at.elapsed().as_secs_f64());
        self.move_ms as f64 - spent * 1000.0
    }
}

/// Declares `Event`, each of whose variants is read from a map of the given `kind`.
macro_rules! events {
    ($($kind:literal => $name:ident $({ $($key:ident: $of:ty),* })?,)*) => {
        #[derive(Clone, Debug)]
        pub enum Event {
            $($name $({ $($key: $of),* })?,)*
            Unknown,
        }

        impl Field for Event {
            fn from_value(map: &Value) -> Self {
                match map.get("kind").text() {
                    $($kind => Event::$name $({ $($key: map.field(stringify!($key))),* })?,)*
                    _ => Event::Unknown,
                }
            }
        }
    };
}

events! {
    "deal" => Deal {
        number: usize, dealer: usize, cards: Vec<String>, starter: String, buried: Vec<String>,
        totals: Vec<i32>
    },
    "play" => Play { seat: usize, card: String, suit: Option<char>, called: bool },
    "draw" => Draw { seat: usize, card: Option<String>, why: Option<String> },
    "pass" => Pass { seat: usize },
    "skip" => Skip { seat: usize },
    "suit" => Suit { seat: usize, suit: char },
    "reshuffle" => Reshuffle,
    "end" => End { ending: String, winner: Option<usize>, penalties: Vec<i32>, scores: Vec<i32> },
}

/// Those of bot.toml. Each method gives `fallback` if the hello has no such parameter.
#[derive(Clone, Debug)]
pub struct Params(Vec<(String, Option<f64>, String)>);

impl Params {
    pub fn number(&self, name: &str, fallback: f64) -> f64 {
        let found = self.0.iter().find(|(key, ..)| key == name);
        found.and_then(|(_, number, _)| *number).unwrap_or(fallback)
    }

    pub fn flag(&self, name: &str, fallback: bool) -> bool {
        self.number(name, u8::from(fallback).into()) != 0.0
    }

    pub fn text<'a>(&'a self, name: &str, fallback: &'a str) -> &'a str {
        match self.0.iter().find(|(key, ..)| key == name) {
            Some((_, None, text)) => text,
            _ => fallback,
        }
    }
}

/// `Yes` offers to stay for another match, and promises that the bot then starts afresh.
pub enum Reuse {
    Yes,
    No,
}

/// Plays until the referee says bye.
pub fn run(mut choose: impl FnMut(&Hello, &Turn) -> String, reuse: Reuse) {
    let (mut input, mut out) = (io::stdin().lock(), take_stdout());
    let (mut line, mut game) = (Vec::new(), None);
    while input.read_until(b'\n', &mut line).expect("no input") > 0 {
        decode_base64(&mut line);
        let message = Reader(&line).read();
        match message.get("type").text() {
            "hello" => {
                game = Some(Match::new(Field::from_value(&message)));
                let ready: &[u8] = match reuse {
                    Reuse::Yes => b"\x82\xa4type\xa5ready\xa5reuse\xc3",
                    Reuse::No => b"\x81\xa4type\xa5ready",
                };
                send(&mut out, ready);
            }
            "turn" => {
                let game = game.as_mut().expect("a turn came before the hello");
                let turn = game.see(&message);
                let play = choose(&game.hello, &turn);
                io::stdout().flush().ok();
                let reply: [&[u8]; 5] = [
                    b"\x82\xa2id\xce",
                    &turn.id.to_be_bytes(),
                    b"\xa4move\xdb",
                    &(play.len() as u32).to_be_bytes(),
                    play.as_bytes(),
                ];
                send(&mut out, &reply.concat());
            }
            "bye" if !message.field::<bool>("reuse") => break,
            _ => {}
        }
        line.clear();
    }
}

struct Match {
    hello: Hello,
    /// How many there are of each card, in their sorted order.
    deck: Vec<u8>,
    undiscarded: Vec<u8>,
    top: usize,
    new_match: bool,
}

impl Match {
    fn new(hello: Hello) -> Self {
        let cards = 0..4 * RANKS.len();
        let deck: Vec<u8> = cards.map(|card| copies(&hello.rules, card)).collect();
        Self {
            hello,
            undiscarded: deck.clone(),
            deck,
            top: 0,
            new_match: true,
        }
    }

    fn see(&mut self, message: &Value) -> Turn {
        let asked = Some(Instant::now());
        let turn = Turn::from_value(message);
        for event in &turn.events {
            match event {
                Event::Play { card, .. } => self.top = number_of(card),
                Event::Deal { starter, .. } => {
                    self.undiscarded.copy_from_slice(&self.deck);
                    self.top = number_of(starter);
                }
                Event::Reshuffle => self.undiscarded.copy_from_slice(&self.deck),
                _ => continue,
            }
            self.undiscarded[self.top] -= 1;
        }
        let wild = match &turn.countdown {
            Some(counts) => RANKS.chars().nth(counts[self.hello.seat] - 1),
            None => self.hello.rules.wild.chars().next(),
        };
        Turn {
            new_match: std::mem::take(&mut self.new_match),
            wild,
            undiscarded: self.undiscarded.clone(),
            move_ms: self.hello.limits.move_ms,
            asked,
            ..turn
        }
    }
}

fn number_of(card: &str) -> usize {
    4 * rank_order(card) + SUITS.find(suit_of(card)).expect("this is not a card")
}

/// How many of a card the whole deck has.
fn copies(rules: &Rules, card: usize) -> u8 {
    match rank_of(&RANKS[card / 4..]) {
        'W' => u8::from(card % 4 < rules.jokers),
        'F' => u8::from(card % 4 < rules.draw_four_jokers),
        rank if !rules.ranks.contains(rank) => 0,
        rank if rules.single_ranks.contains(rank) => 1,
        _ => rules.decks as u8,
    }
}

/// A msgpack value. A boolean is a number, and a map's items are its keys and values in turn.
enum Value<'a> {
    Nil,
    Number(f64),
    Text(&'a str),
    Items(Vec<Value<'a>>),
}

impl Value<'_> {
    fn number(&self) -> Option<f64> {
        match self {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }

    fn text(&self) -> &str {
        match self {
            Value::Text(text) => text,
            _ => "",
        }
    }

    fn items(&self) -> &[Self] {
        match self {
            Value::Items(items) => items,
            _ => &[],
        }
    }

    fn get(&self, key: &str) -> &Self {
        let found = self.items().chunks(2).find(|pair| pair[0].text() == key);
        found.map_or(&Value::Nil, |pair| &pair[1])
    }

    #[inline(never)] // Inlining this for each field would slow every build.
    fn field<T: Field>(&self, key: &str) -> T {
        T::from_value(self.get(key))
    }
}

/// A key that was not sent is read as `None`, 0, false or empty.
trait Field {
    fn from_value(value: &Value) -> Self;
}

macro_rules! whole_numbers {
    ($($kind:ty),*) => {$(
        impl Field for $kind {
            fn from_value(value: &Value) -> Self {
                value.number().unwrap_or(0.0) as Self
            }
        }
    )*};
}

whole_numbers!(i32, u32, u64, usize);

impl Field for bool {
    fn from_value(value: &Value) -> Self {
        value.number() == Some(1.0)
    }
}

impl Field for char {
    fn from_value(value: &Value) -> Self {
        value.text().chars().next().unwrap_or_default()
    }
}

impl Field for String {
    fn from_value(value: &Value) -> Self {
        value.text().to_owned()
    }
}

impl<T: Field> Field for Option<T> {
    fn from_value(value: &Value) -> Self {
        (!matches!(value, Value::Nil)).then(|| T::from_value(value))
    }
}

impl<T: Field> Field for Vec<T> {
    fn from_value(list: &Value) -> Self {
        list.items().iter().map(T::from_value).collect()
    }
}

impl Field for BTreeMap<char, i32> {
    fn from_value(map: &Value) -> Self {
        let mut costs = Self::new();
        for pair in map.items().chunks(2) {
            costs.insert(char::from_value(&pair[0]), i32::from_value(&pair[1]));
        }
        costs
    }
}

impl Field for Params {
    fn from_value(map: &Value) -> Self {
        let mut params = Vec::new();
        for pair in map.items().chunks(2) {
            let (name, value) = (pair[0].text(), &pair[1]);
            params.push((name.into(), value.number(), value.text().into()));
        }
        Self(params)
    }
}

const NOT_MSGPACK: &str = "the input is not the referee's msgpack";

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> &'a [u8] {
        assert!(size <= self.0.len(), "{}", NOT_MSGPACK);
        let (taken, rest) = self.0.split_at(size);
        self.0 = rest;
        taken
    }

    fn whole(&mut self, size: usize) -> u64 {
        let bytes = self.take(size).iter();
        bytes.fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn read(&mut self) -> Value<'a> {
        let tag = self.take(1)[0];
        let size = match tag {
            0x80..=0x9f => usize::from(tag & 15),
            0xa0..=0xbf => usize::from(tag & 31),
            0xd9..=0xdb => self.whole(1 << (tag - 0xd9)) as usize,
            0xdc..=0xdf => self.whole(2 << (tag & 1)) as usize,
            _ => 0,
        };
        match tag {
            0x00..=0x7f | 0xe0..=0xff => Value::Number((tag as i8).into()),
            0x80..=0x8f | 0xde | 0xdf => self.items(2 * size),
            0x90..=0x9f | 0xdc | 0xdd => self.items(size),
            0xa0..=0xbf | 0xd9..=0xdb => {
                Value::Text(std::str::from_utf8(self.take(size)).expect(NOT_MSGPACK))
            }
            0xc0 => Value::Nil,
            0xc2 | 0xc3 => Value::Number((tag & 1).into()),
            0xcb => Value::Number(f64::from_bits(self.whole(8))),
            0xcc..=0xcf => Value::Number(self.whole(1 << (tag - 0xcc)) as f64),
            0xd0 => Value::Number(self.whole(1) as i8 as f64),
            0xd1 => Value::Number(self.whole(2) as i16 as f64),
            0xd2 => Value::Number(self.whole(4) as i32 as f64),
            0xd3 => Value::Number(self.whole(8) as i64 as f64),
            _ => panic!("{}", NOT_MSGPACK),
        }
    }

    fn items(&mut self, size: usize) -> Value<'a> {
        Value::Items((0..size).map(|_| self.read()).collect())
    }
}

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The value of each base64 digit, and 64 for any other byte.
static DIGITS: [u8; 256] = {
    let (mut digits, mut i) = ([64; 256], 0);
    while i < 64 {
        digits[BASE64[i] as usize] = i as u8;
        i += 1;
    }
    digits
};

fn decode_base64(line: &mut Vec<u8>) {
    let (mut size, mut bits, mut count) = (0, 0u32, 0);
    for i in 0..line.len() {
        let digit = DIGITS[usize::from(line[i])];
        if digit == 64 {
            break;
        }
        bits = bits << 6 | u32::from(digit);
        count += 6;
        if count >= 8 {
            count -= 8;
            line[size] = (bits >> count) as u8;
            size += 1;
        }
    }
    line.truncate(size);
}

fn send(out: &mut File, bytes: &[u8]) {
    let mut line = Vec::with_capacity(2 * bytes.len());
    for group in bytes.chunks(3) {
        let byte = |i| usize::from(group.get(i).copied().unwrap_or(0u8));
        let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
        for i in 0..4 {
            let digit = BASE64[bits >> (18 - 6 * i) & 63];
            line.push(if i <= group.len() { digit } else { b'=' });
        }
    }
    line.push(b'\n');
    out.write_all(&line).expect("the referee has gone");
}

/// Keeps the real stdout for replies, and sends ordinary printing to the log.
#[cfg(unix)]
fn take_stdout() -> File {
    use std::os::unix::io::FromRawFd;
    extern "C" {
        fn dup(from: i32) -> i32;
        fn dup2(from: i32, to: i32) -> i32;
    }
    // This is safe because nothing else owns the new descriptor.
    unsafe {
        let replies = File::from_raw_fd(dup(1));
        dup2(2, 1);
        replies
    }
}

#[cfg(windows)]
fn take_stdout() -> File {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
    const STD_OUTPUT_HANDLE: i32 = -11;
    extern "system" {
        fn SetStdHandle(which: i32, handle: RawHandle) -> i32;
    }
    // This is safe because nothing else uses the handle once it has been replaced.
    unsafe {
        let replies = File::from_raw_handle(io::stdout().as_raw_handle());
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        replies
    }
}
