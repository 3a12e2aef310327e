// Draws a hand at one move. Cards move as the events say. Whose turn it is, what is wild and all
// else that takes a rule to know were worked out by the referee's engine, and come with each move.

/**
 * `sees` says whether a seat's cards are face up. `person` is the seat of whoever is playing, if
 * anybody is. The film of a hand that is still in play has null for each card that they cannot see.
 */
function feltFor(film, faces, rules, sees, person) {
  const { ranks, suits, marks, coloured, call } = faces;
  const PIPS = {
    C: "M10 1a4.2 4.2 0 0 0-3.7 6.2A4.2 4.2 0 1 0 9 13.6Q8.8 17 6.5 19h7Q11.2 17 11 13.6A4.2 4.2 0 1 0 13.7 7.2A4.2 4.2 0 0 0 10 1z",
    D: "M10 .5Q13.5 6 17.5 10Q13.5 14 10 19.5Q6.5 14 2.5 10Q6.5 6 10 .5z",
    H: "M10 19C7 14 1 11 1 6.2C1 1 8.3 0 10 5.3C11.7 0 19 1 19 6.2C19 11 13 14 10 19z",
    S: "M10 .5C7 5 1.5 8 1.5 12c0 4 5.3 4.8 7.6 1.8Q8.8 17 6.5 19h7q-2.3-2-2.6-5.2C13.2 16.8 18.5 16 18.5 12C18.5 8 13 5 10 .5z",
  };
  // Each colour has a shape of its own, for those who cannot tell the colours apart.
  const SHAPES = {
    C: "M10 1l9.5 17H.5z",
    D: "M10 0l3 6.5 7 1-5 5 1.2 7L10 16l-6.2 3.5L5 12.5l-5-5 7-1z",
    H: "M10 1a9 9 0 1 0 0 18a9 9 0 0 0 0-18z",
    S: "M2 2h16v16H2z",
  };
  const SIGNS = {
    J: "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15zM5 15L15 5",
    Q: "M2 6h15M13 2l4 4-4 4M18 14H3M7 10l-4 4 4 4",
  };
  const isJoker = (rank) => "WF".includes(rank);
  function order([rank, suit]) {
    const [byRank, bySuit] = [faces.order.indexOf(rank), Object.keys(suits).indexOf(suit)];
    return coloured && !isJoker(rank) ? (bySuit - 4) * 20 + byRank : byRank * 4 + bySuit;
  }
  const nameOf = (seat) => botName(film.bots[seat]);
  const badge = (text, kind = "") => element("span", `badge ${kind}`, text);
  const rankName = (rank) => marks[rank] ?? rank;
  const moves = film.moves.map(([seat, forced, events, told, faults]) => {
    return { seat, forced, events, told, faults };
  });

  function positionAfter(count) {
    const position = count ? film.moves[count - 1].at(-1) : film.start;
    const [turn, suit, stock, owed, direction, counts, wilds, uncalled] = position;
    return { turn, suit, stock, owed, direction, counts, wilds, uncalled };
  }

  function stateAfter(count) {
    const held = film.dealt.map((dealt) => [...dealt]);
    const [called, atFault] = [new Set(), new Set()];
    let [discards, drawn] = [[film.starter], []];
    for (const { events, faults } of moves.slice(0, count)) {
      drawn = events.filter(({ kind }) => kind === "draw");
      for (const [seat] of faults) atFault.add(seat);
      for (const event of events) {
        const { kind, seat, card = null } = event;
        if (kind === "reshuffle") discards = discards.slice(-1);
        if (kind === "draw") held[seat].push(card);
        if (kind === "play") {
          held[seat].splice(held[seat].indexOf(held[seat].includes(card) ? card : null), 1);
          discards.push(card);
        }
        if (kind === "draw" || kind === "play") called[event.called ? "add" : "delete"](seat);
      }
    }
    return { held, called, atFault, discards, drawn, ...positionAfter(count) };
  }

  function icon(kind, path) {
    const attributes = { viewBox: "0 0 20 20", class: kind, "aria-hidden": true };
    return shape("svg", attributes, shape("path", { d: path }));
  }

  const pip = (suit) =>
    coloured ? icon(`pip ${suits[suit]}`, SHAPES[suit]) : icon(`pip ${suit}`, PIPS[suit]);

  function cornerMark(rank) {
    if (isJoker(rank)) return rank === "F" ? "+4" : coloured ? "W" : "★";
    return coloured && SIGNS[rank] ? icon("sign", SIGNS[rank]) : rankName(rank);
  }

  /** A card's classes, its name, and what is drawn on it. */
  function design([rank, suit]) {
    const mark = element("b", "", cornerMark(rank));
    if (isJoker(rank)) {
      const all = element("span", "every", ...Object.keys(suits).map(pip));
      return [coloured ? "joker dark" : "joker wild", ranks[rank], mark, all];
    }
    const [kind, name] = coloured
      ? [`coloured ${suits[suit]}`, `${suits[suit]} ${ranks[rank]}`]
      : [suit, `${rankName(rank)} of ${suits[suit]}`];
    const large = coloured ? element("i", "", cornerMark(rank)) : pip(suit);
    return [kind, name, mark, pip(suit), large];
  }

  function face(card, wild) {
    const [kind, name, ...parts] = design(card);
    const drawing = element("span", `card ${kind}${card[0] === wild ? " wild" : ""}`, ...parts);
    const label = `${name}${card[0] === wild ? ", wild" : ""}`;
    return filled(drawing, { role: "img", "aria-label": label, "data-card": card }, []);
  }

  const back = () => element("span", "card back");

  function drawSeat(state, seat) {
    const held = [...state.held[seat]];
    if (sees(seat)) held.sort((a, b) => order(a) - order(b));
    const cards = held.map((card) => (sees(seat) ? face(card, state.wilds[seat]) : back()));
    state.drawn.forEach(({ seat: drawer, card }, nth) => {
      // Where a hidden card lands among the others would give its rank away.
      const place = sees(seat) ? held.indexOf(card) : -1 - nth;
      if (drawer === seat) cards.at(place)?.classList.add("new");
    });
    const [over, moving] = [state.turn === null, state.turn === seat];
    const missed = !over && state.uncalled.includes(seat);
    const badges = [
      seat === film.dealer && badge("dealer", "dealer"),
      moving && element("span", "unseen", "to move"),
      state.counts && badge(`count ${state.counts[seat]}`),
      state.counts && !over && badge(`${rankName(state.wilds[seat])} wild`, "wild"),
      missed && badge(`no call: owes ${rules.last_card_draw}`, "loud"),
      !over && state.called.has(seat) && badge(`“${call}”`, "loud"),
      moving && state.owed > 0 && badge(`owes ${state.owed}`, "loud"),
      state.atFault.has(seat) && badge("fault", "loud"),
      over && film.winner === seat && badge("won", "loud"),
      over && badge(`penalty ${film.penalties[seat]}, score ${film.scores[seat]}`, "score"),
    ];
    const number = person === undefined ? `seat ${seat} · ` : "";
    const size = number + counted(held.length, "card");
    const label = element("p", "", nameOf(seat), element("small", "", size));
    label.append(...badges.filter(Boolean));
    return element("div", moving ? "seat moving" : "seat", label, element("div", "held", ...cards));
  }

  function drawMiddle({ stock, discards, suit, direction }, played) {
    const spot = (id, drawing, caption) =>
      filled(element("div", "spot", drawing, element("small", "", caption)), { id }, []);
    const top = discards.slice(-3).map((card) => face(card));
    const pile = element("div", played ? "pile played" : "pile", ...top);
    const spots = [
      spot("stock", stock ? back() : element("span", "card gone"), `stock ${stock}`),
      spot("discards", pile, "discards"),
      spot("follow", element("span", "token", pip(suit)), `follow ${suits[suit]}`),
    ];
    if (rules.reverse) {
      const [arrow, way] = direction > 0 ? ["↻", "clockwise"] : ["↺", "reversed"];
      spots.push(spot("direction", element("span", `token ${way}`, arrow), way));
    }
    return spots;
  }

  /** Somebody who is playing may be new to the game, so they are told what each card does. */
  function drawRoles() {
    const skips = "next player loses a turn";
    const reverses = rules.reverse_skips && rules.players === 2 ? skips : "reverses play";
    const roles = [
      [rules.countdown ? "" : rules.wild, "wild", "wild: goes on anything"],
      [rules.draw_two, "draw two", "next player takes 2"],
      [rules.skip, "skip", skips],
      [rules.reverse, "reverse", reverses],
      [rules.jokers && "W", ranks.W, "wild: goes on anything"],
      [rules.draw_four_jokers && "F", ranks.F, "wild, and next player takes 4"],
    ].map(([rank, role, effect]) => [rank, person === undefined ? role : effect]);
    // Each mark has the colour of its card.
    const jokers = coloured ? "dark" : "wild";
    const kind = (rank) => (isJoker(rank) ? jokers : rank === rules.wild ? "wild" : "");
    const key = (rank) => element("b", kind(rank), cornerMark(rank));
    const told = roles
      .filter(([rank]) => rank)
      .map(([rank, role]) => element("span", "", key(rank), ` ${role}`));
    if (rules.countdown) told.unshift(element("span", "", "A seat's count is its wild rank"));
    const colours = coloured && person === undefined ? Object.entries(suits) : [];
    const shapes = colours.map(([suit, name]) => [element("b", "", pip(suit)), ` ${name}`]);
    return [...told, ...shapes.map((parts) => element("span", "", ...parts))];
  }

  /** What a move changed that its events do not say. */
  function consequences(count) {
    const [before, after] = [positionAfter(count - 1), positionAfter(count)];
    const { seat } = moves[count - 1];
    const missed = after.uncalled.includes(seat) && !before.uncalled.includes(seat);
    const [wild, whose] = [after.wilds[seat], seat === person ? "your" : "its"];
    const changes = [
      after.direction !== before.direction && "; play reverses",
      missed && `; no call of “${call}”`,
      wild !== before.wilds[seat] && `; ${whose} wild rank is now ${rankName(wild)}`,
    ];
    return after.turn === null ? [] : changes.filter(Boolean);
  }

  function words(count) {
    const luck = expected.luck(film, count, sees);
    if (!count) return [film.opening, ...luck];
    const { seat: mover, forced, told, faults } = moves[count - 1];
    const blame = ([seat, what]) =>
      element("span", "blame", nameOf(seat), `, ${what}. The referee moves for it. `);
    const deeds = told.flatMap(([seat, deed, seen = deed], nth) => [
      nth ? "; " : "",
      ...(seat === null ? [] : [nameOf(seat), " "]),
      sees(seat) ? deed : seen,
    ]);
    // That another seat had no choice says something of its cards.
    const note = forced && sees(mover) && mover !== person ? element("small", "", " (forced)") : "";
    const printed = film.printed?.[count] ? element("samp", "printed", film.printed[count]) : "";
    return [...faults.map(blame), ...deeds, note, ...luck, ...consequences(count), printed];
  }

  function draw(count) {
    const state = stateAfter(count);
    const seats = film.bots.map((_, seat) => drawSeat(state, seat));
    const half = Math.ceil(seats.length / 2);
    byId("far").replaceChildren(...seats.slice(0, half));
    byId("near").replaceChildren(...seats.slice(half));
    const played = moves[count - 1]?.events[0].kind === "play";
    byId("middle").replaceChildren(...drawMiddle(state, played));
    const next =
      state.turn === null
        ? `. ${film.closing}`
        : element("span", "unseen", `${count ? "." : ""} ${film.bots[state.turn]} to move.`);
    byId("said").replaceChildren(...words(count), next);
    byId("roles").replaceChildren(...drawRoles());
    expected.draw(film, count, sees);
  }

  return { draw, words, stateAfter, drawSeat, drawMiddle, drawRoles, pip, back, rankName };
}
