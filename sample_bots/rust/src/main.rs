//! Speaks the protocol. The bot's play is in strategy.rs.

mod messages;
mod strategy;

use base64::prelude::{BASE64_STANDARD, Engine};
use messages::{Message, Reply};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hello = None;
    for line in std::io::stdin().lines() {
        let reply = match rmp_serde::from_slice(&BASE64_STANDARD.decode(line?)?)? {
            Message::Hello(greeting) => {
                // `reuse` promises that a hello starts the bot afresh: reset your own state here.
                hello = Some(greeting);
                Reply::Ready {
                    r#type: "ready",
                    reuse: true,
                }
            }
            Message::Turn(turn) => Reply::Move {
                id: turn.id,
                r#move: strategy::choose(hello.as_ref().ok_or("no hello")?, &turn),
            },
            Message::Bye { reuse: false } => break,
            Message::Bye { reuse: true } | Message::Unknown => continue,
        };
        // Plain `to_vec` would write an array. Rust flushes stdout at each newline.
        let packed = rmp_serde::to_vec_named(&reply)?;
        println!("{}", BASE64_STANDARD.encode(packed));
    }
    Ok(())
}
