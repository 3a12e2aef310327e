// The viewer moves cards as the events say. Whose turn it is, the suit to follow and all else
// that takes a rule to know were worked out by the referee's engine, and come with each move.

withData("films", ({ hands, cards: { ranks, suits }, reverse }) => {
  const MS_A_MOVE = 750;
  const PIPS = {
    C: "M10 1a4.2 4.2 0 0 0-3.7 6.2A4.2 4.2 0 1 0 9 13.6Q8.8 17 6.5 19h7Q11.2 17 11 13.6A4.2 4.2 0 1 0 13.7 7.2A4.2 4.2 0 0 0 10 1z",
    D: "M10 .5Q13.5 6 17.5 10Q13.5 14 10 19.5Q6.5 14 2.5 10Q6.5 6 10 .5z",
    H: "M10 19C7 14 1 11 1 6.2C1 1 8.3 0 10 5.3C11.7 0 19 1 19 6.2C19 11 13 14 10 19z",
    S: "M10 .5C7 5 1.5 8 1.5 12c0 4 5.3 4.8 7.6 1.8Q8.8 17 6.5 19h7q-2.3-2-2.6-5.2C13.2 16.8 18.5 16 18.5 12C18.5 8 13 5 10 .5z",
  };
  const [picker, seenBy, scrub] = ["hand", "seen-by", "scrub"].map(byId);
  const order = ([rank, suit]) => ranks.indexOf(rank) * 4 + Object.keys(suits).indexOf(suit);
  const chosen = () => picker.selectedOptions[0];
  const sees = (seat) => seenBy.value === "" || Number(seenBy.value) === seat;
  const nameOf = (seat) => element("bdi", "name", film.bots[seat]);
  const badge = (text, kind = "") => element("span", `badge ${kind}`, text);
  let film, moves, timer;

  function stateAfter(count) {
    const held = film.dealt.map((dealt) => [...dealt]);
    const [called, atFault] = [new Set(), new Set()];
    let [discards, drawn] = [[film.starter], []];
    for (const { events, faults } of moves.slice(0, count)) {
      drawn = events.filter(({ kind }) => kind === "draw");
      for (const [seat] of faults) atFault.add(seat);
      for (const event of events) {
        const { kind, seat, card } = event;
        if (kind === "reshuffle") discards = discards.slice(-1);
        if (kind === "draw") held[seat].push(card);
        if (kind === "play") discards.push(...held[seat].splice(held[seat].indexOf(card), 1));
        if (kind === "draw" || kind === "play") called[event.called ? "add" : "delete"](seat);
      }
    }
    const [turn, suit, stock, owed, direction, counts] = moves[count - 1]?.after ?? film.start;
    return { held, called, atFault, discards, drawn, turn, suit, stock, owed, direction, counts };
  }

  function pip(suit) {
    const attributes = { viewBox: "0 0 20 20", class: `pip ${suit}`, "aria-hidden": true };
    return shape("svg", attributes, shape("path", { d: PIPS[suit] }));
  }

  function face(card) {
    const [rank, suit] = [card[0].replace("T", "10"), card[1]];
    const drawing = element("span", `card ${suit}`, element("b", "", rank), pip(suit), pip(suit));
    const label = `${rank} of ${suits[suit]}`;
    return filled(drawing, { role: "img", "aria-label": label, "data-card": card }, []);
  }

  const back = () => element("span", "card back");

  function drawSeat(state, seat) {
    const held = [...state.held[seat]].sort((a, b) => order(a) - order(b));
    const cards = held.map(sees(seat) ? face : back);
    state.drawn.forEach(({ seat: drawer, card }, nth) => {
      // Where a hidden card lands among the others would give its rank away.
      const place = sees(seat) ? held.indexOf(card) : -1 - nth;
      if (drawer === seat) cards.at(place)?.classList.add("new");
    });
    const [over, moving] = [state.turn === null, state.turn === seat];
    const badges = [
      seat === film.dealer && badge("dealer"),
      state.counts && badge(`count ${state.counts[seat]}`),
      !over && state.called.has(seat) && badge("“last card”", "loud"),
      moving && state.owed > 0 && badge(`owes ${state.owed}`, "loud"),
      state.atFault.has(seat) && badge("fault", "loud"),
      over && film.winner === seat && badge("won", "loud"),
      over && badge(`penalty ${film.penalties[seat]}, score ${film.scores[seat]}`),
    ];
    const size = `seat ${seat} · ${held.length} card${held.length === 1 ? "" : "s"}`;
    const label = element("p", "", nameOf(seat), element("small", "", size));
    label.append(...badges.filter(Boolean));
    return element("div", moving ? "seat moving" : "seat", label, element("div", "held", ...cards));
  }

  function drawMiddle({ stock, discards, suit, direction }, played) {
    const spot = (id, drawing, caption) =>
      filled(element("div", "spot", drawing, element("small", "", caption)), { id }, []);
    const pile = element("div", played ? "pile played" : "pile", ...discards.slice(-3).map(face));
    const spots = [
      spot("stock", stock ? back() : element("span", "card gone"), `stock ${stock}`),
      spot("discards", pile, "discards"),
      spot("follow", element("span", "token", pip(suit)), `follow ${suits[suit]}`),
    ];
    if (reverse) {
      const [arrow, way] = direction > 0 ? ["↻", "up"] : ["↺", "down"];
      spots.push(spot("direction", element("span", "token", arrow), `${way} the seats`));
    }
    return spots;
  }

  function words({ seat: mover, forced, told, faults }) {
    const blame = ([seat, what]) =>
      element("span", "blame", nameOf(seat), `, ${what}. The referee moves for it. `);
    const deeds = told.flatMap(([seat, deed, seen = deed], nth) => [
      nth ? "; " : "",
      ...(seat === null ? [] : [nameOf(seat), " "]),
      sees(seat) ? deed : seen,
    ]);
    // That another seat had no choice says something of its cards.
    const note = forced && sees(mover) ? element("small", "", " (forced)") : "";
    return [...faults.map(blame), ...deeds, note];
  }

  function show(wanted) {
    scrub.value = Math.max(0, wanted);
    const count = scrub.valueAsNumber;
    const [state, move] = [stateAfter(count), moves[count - 1]];
    const seats = film.bots.map((_, seat) => drawSeat(state, seat));
    const half = Math.ceil(seats.length / 2);
    byId("far").replaceChildren(...seats.slice(0, half));
    byId("near").replaceChildren(...seats.slice(half));
    byId("middle").replaceChildren(...drawMiddle(state, move?.events[0].kind === "play"));
    const closing = count === moves.length ? `. ${film.closing}` : "";
    byId("said").replaceChildren(...(move ? words(move) : [film.opening]), closing);
    byId("move").textContent = `${count} / ${moves.length}`;

    const [list, log] = [byId("moves"), byId("moves").parentNode];
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    list.children[count].setAttribute("aria-current", "step");
    log.scrollTop = list.children[count].offsetTop - log.clientHeight / 2;
    if (count === moves.length) pause();
  }

  function listMoves() {
    byId("moves").replaceChildren(element("li", "", film.opening));
    for (const move of moves) byId("moves").append(element("li", "", ...words(move)));
    show(scrub.valueAsNumber);
  }

  function load() {
    pause();
    film = hands[picker.value];
    moves = film.moves.map(([seat, forced, events, told, faults, after]) => {
      return { seat, forced, events, told, faults, after };
    });
    const { why, twin } = chosen().dataset;
    byId("why").textContent = why;
    byId("twin").hidden = !twin;
    const seat = seenBy.value;
    const views = film.bots.map((name, place) => new Option(`What ${name} saw`, place));
    seenBy.replaceChildren(new Option("All hands", ""), ...views);
    seenBy.value = seat;
    byId("viewer").classList.toggle("crowded", film.bots.length > 2);
    Object.assign(scrub, { max: moves.length, value: 0 });
    listMoves();
  }

  function pause() {
    timer = clearInterval(timer);
    byId("play").textContent = "Play";
  }

  function play() {
    if (scrub.valueAsNumber === moves.length) show(0);
    timer = setInterval(() => show(scrub.valueAsNumber + 1), MS_A_MOVE);
    byId("play").textContent = "Pause";
  }

  function goTo(count) {
    pause();
    show(count);
  }

  /** A hand can be listed twice, for two reasons, so `from` narrows the search. */
  function choose(id, from) {
    [...from.querySelectorAll("option")].find(({ value }) => value === id).selected = true;
    load();
  }

  function follow(hash) {
    const id = hash.replace("#hand-", "");
    if (!Object.hasOwn(hands, id)) return;
    choose(id, picker);
    byId("viewer").scrollIntoView();
    byId("play").focus({ preventScroll: true });
  }

  const presses = {
    "to-start": () => goTo(0),
    back: () => goTo(scrub.valueAsNumber - 1),
    play: () => (timer ? pause() : play()),
    forward: () => goTo(scrub.valueAsNumber + 1),
    "to-end": () => goTo(moves.length),
    twin: () => choose(chosen().dataset.twin, chosen().parentNode),
  };
  const keys = { Home: "to-start", ArrowLeft: "back", ArrowRight: "forward", End: "to-end" };
  for (const [id, press] of Object.entries(presses)) byId(id).addEventListener("click", press);
  byId("viewer").addEventListener("keydown", (event) => {
    const taken = event.target.matches("select") || event.altKey || event.metaKey;
    if (taken || !(event.key in keys)) return;
    event.preventDefault();
    presses[keys[event.key]]();
  });
  byId("moves").addEventListener("click", ({ target, currentTarget: list }) => {
    if (target !== list) goTo([...list.children].indexOf(target.closest("li")));
  });
  // A second click on a link changes no hash.
  for (const link of document.querySelectorAll("a[href^='#hand-']")) {
    link.addEventListener("click", () => link.hash === location.hash && follow(link.hash));
  }
  addEventListener("hashchange", () => follow(location.hash));
  scrub.addEventListener("input", () => goTo(scrub.valueAsNumber));
  seenBy.addEventListener("change", listMoves);
  picker.addEventListener("change", load);
  load();
  follow(location.hash);
});
