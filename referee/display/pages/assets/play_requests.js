// How the page for playing talks to its server, and what it keeps in the browser.

const setting = JSON.parse(byId("setting").textContent);
const MS_BETWEEN_TRIES = 1500;
const MS_FOR_AN_ANSWER = 30_000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** With a `body`, it is a POST. What it throws has a `status` only if the server itself refused. */
async function askServer(path, body) {
  const address = `api/games${path}${setting.key && `?key=${encodeURIComponent(setting.key)}`}`;
  const headers = { "Content-Type": "application/json" };
  const sent = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  // A new game may have to wait for a build, so only the other requests give up.
  const signal = path ? AbortSignal.timeout(MS_FOR_AN_ANSWER) : null;
  const reply = await fetch(address, { ...sent, signal }).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  if (reply?.ok && answer) return answer;
  if (answer?.error) throw Object.assign(new Error(answer.error), { status: reply.status });
  throw new Error("The server does not answer. Check your connection.");
}

/** A browser that refuses to store anything can still play. */
const kept = {
  read(name) {
    try {
      return JSON.parse(localStorage.getItem(`referee play ${name}`));
    } catch {
      return null;
    }
  },

  write(name, value) {
    try {
      localStorage.setItem(`referee play ${name}`, JSON.stringify(value));
    } catch {
      // Only the preferences and the place in the hand are lost.
    }
  },
};

// Somebody has signed out in another tab, and the server knows whether it was this player.
const signOuts = new BroadcastChannel("referee sign-outs");
signOuts.addEventListener("message", () => location.reload());
