// Signing out, which also empties every other tab that shows a private page.
//
// Once the site has ended the session, the form gets a "done" event, and each such page gets a
// "signed-out" event before it is left.

const signOuts = new BroadcastChannel("referee sign-outs");
const STILL_SIGNED_IN = "You are still signed in, since the site did not answer. Try again, or close the browser.";

function leaveFor(url) {
  dispatchEvent(new Event("signed-out"));
  document.body.hidden = true; // the next page may be slow to come
  location.replace(url);
}

/** The site is asked, since the page may be a public one, or another league's. */
async function leaveIfSignedOut() {
  const here = location.pathname + location.search;
  const reply = await fetch(byId("stale")?.dataset.source ?? here, { method: "HEAD" }).catch(() => null);
  if ([401, 403, 404].includes(reply?.status)) leaveFor(here);
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "sign-out" || event.defaultPrevented) return;
  event.preventDefault();
  const reply = await fetch(form.action, { method: "POST", redirect: "manual" }).catch(() => null);
  if (reply?.type !== "opaqueredirect") return alert(STILL_SIGNED_IN);
  form.dispatchEvent(new Event("done"));
  signOuts.postMessage("");
  leaveFor(new URL("./", form.action));
});
signOuts.addEventListener("message", leaveIfSignedOut);
// Back can bring a page out of the browser's memory as it was left.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.body.hidden) location.reload();
  else if (persisted) leaveIfSignedOut();
});
