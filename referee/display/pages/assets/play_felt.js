// Lays the felt out from the person's seat, which is seat 0, and moves the cards across it.

const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const MS_IN_FLIGHT = 300;
const NARROWEST_TAP = 38; // how many pixels of a card its neighbour leaves showing
const [NARROWEST_CARD, WIDEST_CARD, CARD_STEP] = [44, 100, 4];

let cardWidth = WIDEST_CARD;

function button(label, className, press) {
  const made = element("button", className, ...[label].flat());
  made.addEventListener("click", press);
  return made;
}

const ownCards = () => [...byId("own").querySelectorAll(".held button")];

/** Shares the person's cards evenly among as few rows as leave each wide enough for a finger. */
function spreadCards() {
  const [held, cards] = [byId("own").querySelector(".held"), ownCards()];
  if (!cards.length) return;
  const width = cards[0].firstChild.offsetWidth;
  const room = held.parentNode.clientWidth - width - 16;
  const rows = Math.ceil(cards.length / (1 + Math.max(1, Math.floor(room / NARROWEST_TAP))));
  const columns = Math.ceil(cards.length / rows);
  held.style.setProperty("--columns", columns);
  held.style.setProperty("--step", `${Math.min(width + 8, room / Math.max(1, columns - 1))}px`);
}

/** Shrinks the cards until the felt fits the screen. They grow only `afresh`, so as not to pulse. */
function fitFelt(afresh) {
  const felt = byId("felt");
  const room = parseFloat(getComputedStyle(felt).minHeight) + 1;
  if (afresh) cardWidth = Math.min(WIDEST_CARD, room / 8.2, innerWidth / 5.6);
  for (; ; cardWidth -= CARD_STEP) {
    felt.style.setProperty("--card", `${Math.max(cardWidth, NARROWEST_CARD)}px`);
    spreadCards();
    if (felt.offsetHeight <= room || cardWidth <= NARROWEST_CARD) return;
  }
}

/** `totals` are those of the series. Each of the person's cards becomes a button. */
function drawFelt(felt, count, totals) {
  const state = felt.stateAfter(count);
  const [own, ...rivals] = totals.map((total, seat) => {
    const drawn = felt.drawSeat(state, seat);
    drawn.querySelector("small").after(element("small", "total", `total ${total}`));
    return drawn;
  });
  const held = own.querySelector(".held");
  const buttons = [...held.children].map((card) => {
    return filled(element("button"), { "aria-disabled": true, tabindex: -1 }, [card]);
  });
  held.replaceChildren(...buttons);
  // The focus would be lost with the card that had it.
  if (byId("own").contains(document.activeElement)) byId("felt").focus({ preventScroll: true });
  byId("own").replaceChildren(own);
  byId("rivals").replaceChildren(...rivals);
  byId("middle").replaceChildren(...felt.drawMiddle(state, false));
  byId("roles").replaceChildren(...felt.drawRoles());
  return state;
}

/** Marks what may be done. With no legal moves, nothing is marked. */
function markMoves(legal, owed = 0) {
  for (const one of ownCards()) {
    const playable = legal.some((move) => cardIn(move) === one.firstChild.dataset.card);
    filled(one, { "aria-disabled": !playable, tabindex: playable ? 0 : -1 }, []);
    one.classList.remove("chosen");
  }
  for (const move of ["draw", "pass"]) {
    byId(move).setAttribute("aria-disabled", !legal.includes(move));
    byId(move).classList.toggle("main", legal[0] === move);
  }
  byId("draw").textContent = owed ? `Take ${counted(owed, "card")}` : "Draw a card";
  byId("felt").classList.toggle("asked", legal.length > 0);
  byId("felt").classList.toggle("may-draw", legal.includes("draw"));
}

const topCard = () => byId("discards").querySelector(".card:last-child");
const seatAt = (seat) => (seat ? byId("rivals").children[seat - 1] : byId("own"));

/** Moves a card from a place to where it lies, or the other way. */
function fly(card, place, options = {}) {
  if (stillness.matches) return null;
  const [here, there] = [card, place].map((node) => node.getBoundingClientRect());
  const x = there.x + there.width / 2 - here.x - here.width / 2;
  const y = there.y + there.height / 2 - here.y - here.height / 2;
  const scale = Math.min(there.height, 1.6 * here.height) / here.height;
  const away = { transform: `translate(${x}px, ${y}px) scale(${scale})`, zIndex: 3 };
  const timing = { duration: MS_IN_FLIGHT, easing: "ease-in-out", fill: "backwards", ...options };
  return card.animate([away, { transform: "none", zIndex: 3 }], timing);
}

/** For a move that has just been drawn. The person's own card has already flown, if they tapped it. */
function animateMove(events, wasTapped) {
  const [{ kind, seat }] = events;
  if (kind === "play" && !wasTapped) fly(topCard(), seatAt(seat).querySelector(".held"));
  byId("felt").querySelectorAll(".card.new").forEach((card, nth) => {
    fly(card, byId("stock").firstChild, { delay: 70 * nth });
  });
}

function animateDeal() {
  for (const held of byId("felt").querySelectorAll(".held")) {
    const cards = [...held.querySelectorAll(".card")];
    const delay = (nth) => (400 * nth) / cards.length;
    cards.forEach((card, nth) => fly(card, byId("stock").firstChild, { delay: delay(nth) }));
  }
}

/** Asks what is still open about a move. An answer is a label, a class, what it does and any key. */
function showQuestion(words, answers, cancel) {
  const buttons = answers.map(([label, className, press, key]) => {
    const made = button(label, className, press);
    return key ? filled(made, { "aria-keyshortcuts": key }, [element("kbd", "keys", key)]) : made;
  });
  byId("question").replaceChildren(
    filled(element("p"), { id: "asked" }, [words]),
    element("div", "answers", ...buttons),
    cancel ? button("Choose another card", "plain", cancel) : "",
  );
  byId("question").hidden = false;
  buttons[0].focus({ preventScroll: true });
  byId("question").scrollIntoView({ block: "nearest" });
}

function closeQuestion() {
  if (byId("question").contains(document.activeElement)) byId("felt").focus({ preventScroll: true });
  byId("question").hidden = true;
}

addEventListener("resize", () => fitFelt(true));
