// How the editor asks the site, and the pieces from which it builds an answer.

const [MS_AT_FIRST, MS_AT_MOST] = [250, 1500]; // between two asks
const MS_FOR_AN_ANSWER = 30_000;
const SAFE = "Your draft is still here.";
const NO_ANSWER = `The site does not answer. ${SAFE} Check your connection, and try again.`;
const SIGNED_OUT = `You are signed out. ${SAFE} Open your link again in this browser to go on.`;
const OLD_KEY = "A link has been opened since this page was. Reload the page, which keeps your draft.";

const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** With `fields`, it is a POST. What it throws has a message for the user, and any `status`. */
async function askSite(path, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields ?? {})) body.append(name, value);
  const address = `${path}?key=${byId("write").dataset.key}`;
  const request = fields
    ? fetch(address, { method: "POST", body })
    : fetch(address, { signal: AbortSignal.timeout(MS_FOR_AN_ANSWER) });
  const reply = await request.catch(() => null);
  if (reply?.ok) return reply;
  const { error } = (reply && (await answerIn(reply).catch(() => null))) ?? {};
  let said = reply?.status === 401 ? SIGNED_OUT : (error ?? NO_ANSWER);
  if (said.startsWith("That form came from elsewhere")) said = OLD_KEY;
  throw Object.assign(new Error(said), { status: error && reply.status });
}

const askForJson = async (path, fields) => (await askSite(path, fields)).json();

/** Asks until `look` returns something, and outlasts a lost connection. `msToWait` sets another pace. */
async function keepAsking(look, onSilence, msToWait) {
  for (let ms = MS_AT_FIRST; ; ms = Math.min(1.15 * ms, MS_AT_MOST)) {
    try {
      const found = await look();
      if (found) return found;
    } catch (error) {
      if (error.status < 500 && error.status !== 429) throw error;
      onSilence("The site does not answer. This page keeps asking…");
    }
    await pause(msToWait?.() ?? ms);
  }
}

function actionButton(label, act) {
  const button = element("button", "button", label);
  button.addEventListener("click", act);
  return button;
}

const outcome = (kind, words) => element("p", `outcome ${kind}`, words);
const refusal = (error) => element("p", "refusal", error.message);

/** Writing the same words again would undo a selection, and a screen reader might repeat them. */
function setText(node, words) {
  if (node.textContent !== words) node.textContent = words;
}

function showWait(box, words) {
  // A screen reader would say it again at each change.
  if (box.textContent !== words) box.replaceChildren(element("p", "wait", words));
}

function printout(title, text, open) {
  if (!text?.trim()) return "";
  const lines = filled(element("pre", "", text), { tabindex: 0 }, []);
  return Object.assign(element("details", "", element("summary", "", title), lines), { open });
}
