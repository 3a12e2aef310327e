// Speaks the protocol. The bot's play is in strategy.js.

// Reads and writes block, since Node's streams cost more than a move. No timer or promise runs.
const { readSync, writeSync } = require("node:fs");
const { format } = require("node:util");

// Stdout is for replies, so whatever the strategy prints goes to the log.
for (const name of ["log", "info", "debug", "warn", "error"]) {
  console[name] = (...values) => writeSync(2, format(...values) + "\n");
}

const { Decoder, Encoder } = require("@msgpack/msgpack");
const { Memory } = require("./memory.js");
const { choose } = require("./strategy.js");

const decoder = new Decoder();
const encoder = new Encoder();
const chunk = Buffer.alloc(65536);
let unread = "";

/** The next message, or null at the end of input. */
function receive() {
  let end;
  while ((end = unread.indexOf("\n")) < 0) {
    const size = readSync(0, chunk, 0, chunk.length, null);
    if (size === 0) return null;
    unread += chunk.toString("latin1", 0, size);
  }
  const line = unread.slice(0, end);
  unread = unread.slice(end + 1);
  return decoder.decode(Buffer.from(line, "base64"));
}

function send(message) {
  // Not the encoding's .buffer, which is longer than the message.
  writeSync(1, Buffer.from(encoder.encodeSharedRef(message)).toString("base64") + "\n");
}

let hello, memory;
for (let message; (message = receive()); ) {
  if (message.type === "hello") {
    // `reuse` promises that a hello starts the bot afresh: reset your own state here.
    hello = message;
    memory = new Memory(hello);
    send({ type: "ready", reuse: true });
  } else if (message.type === "turn") {
    memory.see(message);
    send({ id: message.id, move: choose(hello, message, memory) });
  } else if (message.type === "bye" && !message.reuse) {
    break;
  }
}
process.exit();
