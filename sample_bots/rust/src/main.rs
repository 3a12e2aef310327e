//! Speaks the protocol. The bot's play is in strategy.rs.

mod memory;
mod messages;
mod strategy;

use base64::prelude::{BASE64_STANDARD, Engine};
use memory::Memory;
use messages::{Message, Reply};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut state = None;
    for line in std::io::stdin().lines() {
        let reply = match rmp_serde::from_slice(&BASE64_STANDARD.decode(line?)?)? {
            Message::Hello(hello) => {
                // `reuse` promises that a hello starts the bot afresh: reset your own state here.
                state = Some((Memory::new(&hello), hello));
                Reply::Ready {
                    r#type: "ready",
                    reuse: true,
                }
            }
            Message::Turn(turn) => {
                let (memory, hello) = state.as_mut().ok_or("no hello")?;
                memory.see(&turn);
                Reply::Move {
                    id: turn.id,
                    r#move: strategy::choose(hello, &turn, memory),
                }
            }
            Message::Bye { reuse: false } => break,
            Message::Bye { reuse: true } | Message::Unknown => continue,
        };
        // Plain `to_vec` would write an array. Rust flushes stdout at each newline.
        let packed = rmp_serde::to_vec_named(&reply)?;
        println!("{}", BASE64_STANDARD.encode(packed));
    }
    Ok(())
}
