// What each tap and key does on the page for playing.

const presses = {
  "to-start": () => reviewMove(0),
  back: () => reviewMove(byId("scrub").valueAsNumber - 1),
  forward: () => reviewMove(byId("scrub").valueAsNumber + 1),
  "to-end": () => reviewMove(Number(byId("scrub").max)),
  "end-review"() {
    byId("felt").focus({ preventScroll: true });
    resume();
  },
  draw: () => tapAction("draw"),
  pass: () => tapAction("pass"),
  "go-on": resume,
  "new-game": showLobby,
  "show-rules": () => byId("rules").showModal(),
  "close-rules": () => byId("rules").close(),
  middle: ({ target }) => target.closest("#stock") && tapAction("draw"),
  own: ({ target }) => target.closest("button") && tapCard(target.closest("button")),
  moves({ target, currentTarget: list }) {
    if (reviewed !== null && target !== list) reviewMove([...list.children].indexOf(target.closest("li")));
  },
};
for (const [id, press] of Object.entries(presses)) byId(id).addEventListener("click", press);
for (const one of opponents) one.addEventListener("click", () => start(one.dataset.against));
byId("scrub").addEventListener("input", () => reviewMove(byId("scrub").valueAsNumber));

for (const id of ["show-prints", "automatic", "quick"]) {
  byId(id).checked = (id === "show-prints" && setting.logs) || (kept.read(id) ?? false);
  byId(id).addEventListener("change", () => {
    kept.write(id, byId(id).checked);
    if (reviewed !== null) return reviewMove(byId("scrub").valueAsNumber);
    const film = filmOf(place.hand);
    listMoves(film, feltOf(film, isAtEnd()), place.move, place.move);
    drawLatestPrint(film, place.move);
    fitFelt(true);
    if (id === "automatic" && offer?.legal.length === 1) resume();
  });
}

/** The arrows reach every card, so that a screen reader can go through the whole hand. */
function moveFocus(by) {
  const asking = !byId("question").hidden;
  const among = asking ? [...byId("question").querySelectorAll("button")] : ownCards();
  const at = among.indexOf(document.activeElement);
  if (at < 0 && !asking && offer?.legal.some(cardIn)) focusFirstMove();
  else among.at(at < 0 ? 0 : (at + by) % among.length)?.focus();
}

const KEYS_IN_REVIEW = {
  Home: "to-start",
  ArrowLeft: "back",
  ArrowRight: "forward",
  End: "to-end",
  Escape: "end-review",
};
const KEYS_IN_PLAY = {
  ArrowLeft: () => moveFocus(-1),
  ArrowRight: () => moveFocus(1),
  Escape: cancelQuestion,
  d: presses.draw,
  p: presses.pass,
};

/** While a suit is asked for, the letters name suits, so that D is for diamonds and draws nothing. */
function pressInPlay(key) {
  const suits = [...document.querySelectorAll("#question:not([hidden]) .suit")];
  if (!suits.length || key.length > 1) return KEYS_IN_PLAY[key];
  const named = suits.find((one) => one.getAttribute("aria-keyshortcuts").toLowerCase() === key);
  return named && (() => named.click());
}

addEventListener("pointerdown", () => (usesKeys = false));
addEventListener("keydown", (event) => {
  usesKeys = true;
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.matches("#scores");
  if (isTaken || byId("game").hidden || byId("rules").open) return;
  // A key that is held down must not go on to play whichever card gets the focus next.
  if (event.repeat && reviewed === null && !event.key.startsWith("Arrow") && event.key !== "Tab") {
    return event.preventDefault();
  }
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const press = reviewed === null ? pressInPlay(key) : presses[KEYS_IN_REVIEW[key]];
  if (!press) return;
  event.preventDefault();
  press();
});

arrive();
