// Says what the person may do now, and why. The referee's list of legal moves decides that, and
// these words only explain it.

const cardIn = (move) => (/^[2-9ATJQKWF][CDHS]/.test(move) ? move.slice(0, 2) : null);
const suitIn = (move) => move.match(/:([CDHS])/)?.[1];

/** For the person's turn, after `count` moves of the film. */
function adviceFor(film, count, state, legal, rules) {
  const { ranks, suits, marks, coloured, suit_word: suitWord } = setting.faces;
  const last = film.moves[count - 1];
  const events = film.moves.slice(0, count).flatMap((move) => move[2]);
  const wasNamed = events.findLast(({ kind }) => kind === "play" || kind === "suit")?.suit;
  const hasDrawn = last?.[0] === 0 && last[2][0].kind === "draw" && !last[2][0].why && rules.play_after_draw;
  const plays = legal.filter(cardIn);
  const other = legal.find((move) => move === "draw" || move === "pass");

  function aCard(rank) {
    const name = /^\d+$/.test(marks[rank] ?? rank) ? (marks[rank] ?? rank) : ranks[rank];
    return `${name === "8" || name === "ace" ? "an" : "a"} ${name}`;
  }

  const ofSuit = coloured ? `a ${suits[state.suit]} card` : `a ${suits[state.suit].slice(0, -1)}`;
  const fitting = wasNamed ? [ofSuit] : [ofSuit, aCard(state.discards.at(-1)[0])];
  const owed = counted(state.owed, "card");

  function now() {
    if (legal[0].startsWith("suit:")) return `You dealt a wild starter, so you name the ${suitWord}.`;
    if (state.owed) {
      const pay = other === "draw" ? "Take them" : "There are none to take, so pass";
      const passOn = plays.length ? `, or play ${aCard(rules.draw_two)} to pass them on` : "";
      return `You owe ${owed}. ${pay}${passOn}.`;
    }
    if (hasDrawn && rules.play_drawn_only) {
      if (!plays.length) return `The card that you drew cannot be played, so ${other}.`;
      return `Play the card that you drew${other ? `, or ${other}` : ""}.`;
    }
    if (!plays.length) {
      const why = other === "pass" && !state.stock ? " and the stock is empty" : "";
      const again = other === "draw" && hasDrawn ? " again" : "";
      return `You need ${fitting.join(" or ")}. You have none${why}, so ${other}${again}.`;
    }
    const choices = plays.some(suitIn) ? [...fitting, "a wild card"] : fitting;
    const listed = [choices.slice(0, -1).join(", "), choices.at(-1)].filter(Boolean).join(" or ");
    return `Play ${listed}.${other ? ` You may ${other} instead.` : ""}`;
  }

  function against(card) {
    if (legal[0].startsWith("suit:")) return now();
    if (state.owed) return `That card cannot be played while you owe ${owed}.`;
    if (hasDrawn && rules.play_drawn_only && card !== last[2][0].card) {
      return "After a draw, only the card that you drew may be played.";
    }
    if (card[0] === "F") return `You may not play that card while you hold ${ofSuit}.`;
    return `That card does not fit. You need ${fitting.join(" or ")}.`;
  }

  return { now: now(), against };
}
