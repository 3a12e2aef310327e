// The page's address names a place in the viewer: #hand-3.1.9, or #hand-3.1.9-move-12-seat-1.

const address = {
  // Browsers refuse a page that rewrites its address many times a second.
  MS_AT_REST: 300,

  read() {
    const form = /^#hand-(.*?)(?:-move-(\d+))?(?:-seat-(\d+))?$/;
    const [, hand, move = 0, seat = ""] = location.hash.match(form) ?? [];
    return hand === undefined ? null : { hand, move: Number(move), seat };
  },

  hash: ({ hand, move, seat }) =>
    `#hand-${hand}${move ? `-move-${move}` : ""}${seat && `-seat-${seat}`}`,

  /** Back goes from hand to hand, and not through every move. */
  write(place) {
    this.cancel();
    const isAnother = (this.read() ?? place).hand !== place.hand;
    history[isAnother ? "pushState" : "replaceState"](null, "", this.hash(place));
    byId("missing")?.setAttribute("hidden", "");
  },

  writeSoon(place) {
    this.cancel();
    this.due = place;
    this.timer = setTimeout(() => this.write(place), this.MS_AT_REST);
  },

  cancel() {
    clearTimeout(this.timer);
    this.due = null;
  },
};

// The move is written before a link leads away, for Back to return to.
addEventListener(
  "click",
  ({ target }) => target.closest("a[href]") && address.due && address.write(address.due),
  { capture: true },
);

onAddress(() => {
  address.cancel();
  const [notice, hand] = [byId("missing"), address.read()?.hand];
  if (!notice) return;
  const held = [...(byId("hand")?.options ?? [])].some(({ value }) => value === hand);
  notice.hidden = hand === undefined || held;
  if (notice.hidden) return;
  // The notice offers a command, and anyone can write a link.
  const id = /^\d+\.\d+\.\d+$/.test(hand) ? hand : "ID";
  for (const blank of notice.querySelectorAll(".wanted")) blank.textContent = id;
  notice.querySelector("b .wanted").textContent = hand.slice(0, 40);
  const link = notice.querySelector("a");
  if (link) link.href = link.dataset.hands + id + location.hash;
  notice.scrollIntoView();
  notice.focus({ preventScroll: true });
});
