// Speaks the protocol. The bot's play is in strategy.js.

// Stdout is for replies, so whatever the strategy prints goes to the log.
console.log = console.error;

const { createInterface } = require("node:readline");
const { decode, encode } = require("@msgpack/msgpack");
const { choose } = require("./strategy.js");

function send(message) {
  // Not encode(message).buffer, which is longer than the message.
  process.stdout.write(Buffer.from(encode(message)).toString("base64") + "\n");
}

let hello;
createInterface({ input: process.stdin }).on("line", (line) => {
  const message = decode(Buffer.from(line, "base64"));
  if (message.type === "hello") {
    hello = message;
    send({ type: "ready" });
  } else if (message.type === "turn") {
    send({ id: message.id, move: choose(hello, message) });
  } else if (message.type === "bye") {
    process.exit();
  }
});
