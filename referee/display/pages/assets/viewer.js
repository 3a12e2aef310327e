// The viewer's controls: which hand, which move, and whose view.

withData("films", ({ hands, cards, rules }) => {
  const MS_A_MOVE = 750;
  const [SMALLEST_CARD, CARD_STEP] = [24, 4];
  const largestCard = () => (innerWidth > 640 ? 60 : film.bots.length > 2 ? 40 : 52);
  const [viewer, picker, seenBy, scrub] = ["viewer", "hand", "seen-by", "scrub"].map(byId);
  const chosen = () => picker.selectedOptions[0];
  const sees = (seat) => seenBy.value === "" || Number(seenBy.value) === seat;
  const place = () => ({ hand: loaded, move: scrub.valueAsNumber, seat: seenBy.value });
  let loaded, film, felt, timer, cardWidth;

  /** The first thing that shares a screen with the table. */
  const screenTop = () => (innerWidth > 900 && innerHeight > 700 ? viewer : byId("controls"));

  /** Within a hand the cards only ever shrink, so that they do not pulse from move to move. */
  function fit() {
    const covered = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
    const room = document.documentElement.clientHeight - covered;
    for (; ; cardWidth -= CARD_STEP) {
      viewer.style.setProperty("--card", `${cardWidth}px`);
      const [first, last] = [screenTop(), byId("roles")].map((box) => box.getBoundingClientRect());
      if (last.bottom - first.top <= room || cardWidth <= SMALLEST_CARD) return;
    }
  }

  function show(wanted) {
    scrub.value = Math.max(0, wanted);
    const count = scrub.valueAsNumber;
    felt.draw(count);
    byId("move").textContent = `${count} / ${film.moves.length}`;
    byId("copy").textContent = "Copy link";
    byId("link").hidden = true;
    fit();

    const [list, log] = [byId("moves"), byId("moves").parentNode];
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    list.children[count].setAttribute("aria-current", "step");
    log.scrollTop = list.children[count].offsetTop - log.clientHeight / 2;
    if (count === film.moves.length) pause();
  }

  function listMoves(count) {
    byId("moves").replaceChildren();
    for (let move = 0; move <= film.moves.length; move++) {
      byId("moves").append(element("li", "", ...felt.words(move)));
    }
    show(count);
  }

  /** Unless given a seat, the view stays with its bot, wherever that now sits. */
  function load(move = Number(chosen().dataset.move), seat = chosen().dataset.seat) {
    pause();
    const watched = film?.bots[seenBy.value];
    [loaded, film] = [picker.value, hands[picker.value]];
    cardWidth = largestCard();
    felt = feltFor(film, cards, rules, sees);
    const { why, twin } = chosen().dataset;
    byId("why").textContent = why;
    byId("played-by").textContent = film.playedBy;
    byId("twin").hidden = !twin;
    const views = film.bots.map((name, at) => new Option(`What ${shortened(name, 16)} saw`, at));
    seenBy.replaceChildren(new Option("All hands", ""), ...views);
    seenBy.value = seat ?? film.bots.indexOf(watched);
    if (seenBy.selectedIndex < 0) seenBy.value = "";
    expected.linkBiggest(film, loaded);
    viewer.classList.toggle("crowded", film.bots.length > 2);
    scrub.max = film.moves.length;
    listMoves(move);
  }

  function step(count) {
    show(count);
    address.writeSoon(place());
  }

  function pause() {
    timer = clearInterval(timer);
    byId("play").textContent = "Play";
  }

  function play() {
    if (scrub.valueAsNumber === film.moves.length) step(0);
    timer = setInterval(() => step(scrub.valueAsNumber + 1), MS_A_MOVE);
    byId("play").textContent = "Pause";
  }

  function goTo(count) {
    pause();
    step(count);
  }

  /** A hand can be listed twice, for two reasons, so `from` narrows the search. */
  function select(id, from) {
    [...from.querySelectorAll("option")].find(({ value }) => value === id).selected = true;
  }

  /** The hand that is left is written first, for Back to return to. */
  function changeHand() {
    address.write(place());
    load();
    address.write(place());
  }

  function follow() {
    pause();
    const wanted = address.read();
    if (!wanted || !Object.hasOwn(hands, wanted.hand)) return;
    const isExample = ({ value, dataset }) => value === wanted.hand && +dataset.move === wanted.move;
    const example = wanted.move && [...picker.options].find(isExample);
    if (example) example.selected = true;
    else if (wanted.hand !== picker.value) select(wanted.hand, picker);
    load(wanted.move, wanted.seat);
    screenTop().scrollIntoView();
    byId("play").focus({ preventScroll: true });
  }

  async function copyLink() {
    goTo(scrub.valueAsNumber);
    address.write(place());
    // An entrant's page has the same address for everyone, so the link is to the hand's own page.
    const { hands: folder } = viewer.dataset;
    const { href } = new URL(folder ? folder + loaded + location.hash : location.hash, location);
    try {
      await navigator.clipboard.writeText(href);
      byId("copy").textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      Object.assign(byId("link"), { hidden: false, value: href }).focus();
      byId("link").select();
    }
  }

  const presses = {
    "to-start": () => goTo(0),
    back: () => goTo(scrub.valueAsNumber - 1),
    play: () => (timer ? pause() : play()),
    forward: () => goTo(scrub.valueAsNumber + 1),
    "to-end": () => goTo(film.moves.length),
    copy: copyLink,
    twin() {
      select(chosen().dataset.twin, chosen().parentNode);
      changeHand();
    },
  };
  const keys = { Home: "to-start", ArrowLeft: "back", ArrowRight: "forward", End: "to-end" };
  for (const [id, press] of Object.entries(presses)) byId(id).addEventListener("click", press);
  viewer.addEventListener("keydown", (event) => {
    const taken = event.target.matches("select, #link") || event.altKey || event.metaKey;
    if (taken || !(event.key in keys)) return;
    event.preventDefault();
    presses[keys[event.key]]();
  });
  byId("moves").addEventListener("click", ({ target, currentTarget: list }) => {
    if (target !== list) goTo([...list.children].indexOf(target.closest("li")));
  });
  scrub.addEventListener("input", () => goTo(scrub.valueAsNumber));
  seenBy.addEventListener("change", () => {
    listMoves(scrub.valueAsNumber);
    address.write(place());
  });
  picker.addEventListener("change", changeHand);
  addEventListener("resize", () => {
    cardWidth = largestCard();
    fit();
  });
  load();
  onAddress(follow);
});
