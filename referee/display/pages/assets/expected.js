// With --luck, each hand comes with `moments`: after the deal and each move, the score that every
// seat could expect, and how lucky the cards just taken were for each.

const expected = {
  figure: (value, film) => value.toFixed(film.digits),

  /** How lucky a move's cards were, for the seats that took them. */
  luck(film, count, sees) {
    const luck = film.moments?.[count][1];
    if (!luck) return [];
    const draws = count ? film.moves[count - 1][2].filter(({ kind }) => kind === "draw") : [];
    const takers = count ? [...new Set(draws.map(({ seat }) => seat))] : [...film.bots.keys()];
    return takers.filter(sees).map((seat) => {
      const size = this.figure(Math.abs(luck[seat]), film);
      const text = `luck ${luck[seat] < 0 && +size ? "−" : "+"}${size}`;
      const whose = takers.length > 1 ? `${shortened(film.bots[seat], 12)}: ` : "";
      return element("small", "luck", ` ${whose}${text}`);
    });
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
    box.querySelector("svg").replaceChildren(cursor, ...lines);
    const now = seats.map((seat) => {
      const score = this.figure(film.moments[count][0][seat], film);
      const key = element("i", `dash${seat % 3}`);
      return element("span", `c${seat % 6}`, key, botName(film.bots[seat]), ` ${score}`);
    });
    box.querySelector("p").replaceChildren(element("span", "quiet", film.expecting), ...now);
  },
};
