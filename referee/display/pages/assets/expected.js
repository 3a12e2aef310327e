// With --luck, each hand comes with `moments`: after the deal and each move, the score that every
// seat could expect, and how lucky the cards just taken were for each.

const expected = {
  figure: (value, film) => value.toFixed(film.digits),

  worth(film, count, seats) {
    const told = seats.map((seat) => {
      const luck = film.moments[count][1][seat];
      const size = this.figure(Math.abs(luck), film);
      return `${luck < 0 && +size ? "−" : "+"}${size} for ${shortened(film.bots[seat], 12)}`;
    });
    return `luck ${told.join(", ")}`;
  },

  /** Those that took the cards, and whichever other seat they mattered to most. */
  affected(film, count) {
    const [seats, luck] = [[...film.bots.keys()], film.moments[count][1]];
    if (!count) return { takers: seats, others: [] };
    const draws = film.moves[count - 1][2].filter(({ kind }) => kind === "draw");
    const takers = [...new Set(draws.map(({ seat }) => seat))];
    const others = seats.filter((seat) => !takers.includes(seat));
    others.sort((a, b) => Math.abs(luck[b]) - Math.abs(luck[a]));
    return { takers, others: others.slice(0, 1) };
  },

  /** What a card was worth would say something of it, so only those who saw it are told. */
  luck(film, count, sees) {
    if (!film.moments?.[count][1]) return [];
    const { takers, others } = this.affected(film, count);
    if (!takers.some(sees)) return [];
    const worth = this.worth(film, count, [...takers, ...others].filter(sees));
    const mark = count === film.biggest ? [element("b", "", " ★ This draw mattered most.")] : [];
    return [element("small", "luck", ` (${worth})`, ...mark)];
  },

  linkBiggest(film, hand) {
    const move = film.biggest;
    if (!move) return byId("biggest").replaceChildren();
    const { takers, others } = this.affected(film, move);
    const href = address.hash({ hand, move, seat: "" });
    const link = filled(element("a"), { href }, [`The draw that mattered most is move ${move}`]);
    byId("biggest").replaceChildren(link, `: ${this.worth(film, move, [...takers, ...others])}.`);
  },

  draw(film, count, sees) {
    const box = byId("expected");
    box.hidden = !film.moments;
    if (box.hidden) return;
    const seats = [...film.bots.keys()].filter(sees);
    const values = film.moments.flatMap(([scores]) => seats.map((seat) => scores[seat]));
    const most = values.reduce((a, b) => Math.max(a, b)) || 1;
    const x = (move) => (100 * move) / film.moves.length;
    const lines = seats.map((seat) => {
      const points = film.moments.map(([s], move) => `${x(move)},${100 - (100 * s[seat]) / most}`);
      return shape("polyline", { class: `c${seat % 6} dash${seat % 3}`, points: points.join(" ") });
    });
    const cursor = shape("line", { x1: x(count), x2: x(count), y2: 100 });
    const at = x(film.biggest);
    const mark = film.biggest ? [shape("line", { class: "biggest", x1: at, x2: at, y2: 100 })] : [];
    box.querySelector("svg").replaceChildren(...mark, cursor, ...lines);
    const now = seats.map((seat) => {
      const score = this.figure(film.moments[count][0][seat], film);
      const key = element("i", `dash${seat % 3}`);
      return element("span", `c${seat % 6}`, key, botName(film.bots[seat]), ` ${score}`);
    });
    box.querySelector("p").replaceChildren(element("span", "quiet", film.expecting), ...now);
  },
};
