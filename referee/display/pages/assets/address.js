// The page's address names a place in the viewer: #hand-3.1.9, or #hand-3.1.9-move-12-seat-1.

const address = {
  // Browsers refuse a page that rewrites its address many times a second.
  MS_AT_REST: 300,

  read() {
    const form = /^#hand-(.*?)(?:-move-(\d+))?(?:-seat-(\d+))?$/;
    const [, hand, move = 0, seat = ""] = location.hash.match(form) ?? [];
    return hand === undefined ? null : { hand, move: Number(move), seat };
  },

  /** Back goes from hand to hand, and not through every move. */
  write({ hand, move, seat }) {
    clearTimeout(this.timer);
    const hash = `#hand-${hand}${move ? `-move-${move}` : ""}${seat && `-seat-${seat}`}`;
    history[this.read()?.hand === hand ? "replaceState" : "pushState"](null, "", hash);
    byId("missing")?.setAttribute("hidden", "");
  },

  writeSoon(place) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(place), this.MS_AT_REST);
  },
};

onAddress(() => {
  clearTimeout(address.timer);
  const [notice, hand] = [byId("missing"), address.read()?.hand];
  if (!notice) return;
  const held = [...(byId("hand")?.options ?? [])].some(({ value }) => value === hand);
  notice.hidden = hand === undefined || held;
  if (notice.hidden) return;
  // The notice offers a command, and anyone can write a link.
  const id = /^\d+\.\d+\.\d+$/.test(hand) ? hand : "ID";
  for (const blank of notice.querySelectorAll(".wanted")) blank.textContent = id;
  notice.querySelector("b .wanted").textContent = hand.slice(0, 40);
  notice.scrollIntoView();
  notice.focus({ preventScroll: true });
});
