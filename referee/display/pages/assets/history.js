withData("course", ({ measure, sign, percent, hands, bots }) => {
  const COLOURS = 6;
  const LABEL_HEIGHT = 16;
  const [chart, shown, followed] = ["history-chart", "history-of", "history-bot"].map(byId);
  const rankOfMean = hands.map((_, at) => {
    const known = bots.map(({ means }) => means[at]).filter((mean) => mean !== null);
    known.sort((a, b) => sign * (a - b)); // the worst first, so that equals keep the best rank
    return new Map(known.map((mean, place) => [mean, known.length - place]));
  });
  const ranks = bots.map(({ means }) => means.map((mean, at) => rankOfMean[at].get(mean) ?? null));

  function roundValues(low, high, most, leastStep = 0) {
    const rough = Math.max((high - low) / most, leastStep);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
    const values = [];
    for (let n = Math.ceil(low / step); n * step <= high; n++) values.push(n * step);
    return values;
  }

  /** The values at the top and the bottom. The wild first means would flatten all the rest. */
  function meanRange() {
    const settled = bots
      .filter((bot, place) => bot.onScale || String(place) === followed.value)
      .flatMap(({ means }) => {
        const known = means.filter((mean) => mean !== null);
        return known.slice(Math.floor(known.length / 8));
      });
    const low = settled.reduce((a, b) => Math.min(a, b));
    const high = settled.reduce((a, b) => Math.max(a, b));
    const margin = (high - low) * 0.08 || 0.5;
    return sign > 0 ? [high + margin, low - margin] : [low - margin, high + margin];
  }

  /** Moves labels apart, keeping their order, between 0 and `bottom`. */
  function spread(labels, bottom) {
    labels.sort((a, b) => a.y - b.y);
    let last = -LABEL_HEIGHT;
    for (const label of labels) last = label.y = Math.max(label.y, last + LABEL_HEIGHT);
    last = bottom + LABEL_HEIGHT;
    for (const label of labels.reverse()) last = label.y = Math.min(label.y, last - LABEL_HEIGHT);
    return labels;
  }

  function draw() {
    const byRank = shown.value === "rank";
    const box = chart.getBoundingClientRect();
    const [left, above, labelRoom] = [44, 10, Math.min(170, box.width * 0.3)];
    const [width, height] = [box.width - left - labelRoom, box.height - above - 42];
    if (width <= 0) return;
    const [top, bottom] = byRank ? [0.5, bots.length + 0.5] : meanRange();
    const x = (played) => (played / hands.at(-1)) * width;
    const y = (value) => ((value - top) / (bottom - top)) * height;

    const grid = [];
    const levels = roundValues(Math.min(top, bottom), Math.max(top, bottom), 7, byRank ? 1 : 0);
    for (const level of byRank ? new Set([1, ...levels]) : levels) {
      const text = `${+(percent && !byRank ? level * 100 : level).toPrecision(6)}`;
      const unit = percent && !byRank ? "%" : "";
      grid.push(shape("line", { x2: width, y1: y(level), y2: y(level) }));
      grid.push(shape("text", { class: "level", x: -8, y: y(level) + 4 }, text + unit));
    }
    for (const played of roundValues(0, hands.at(-1), Math.max(3, width / 90), 1)) {
      const at = { class: "along", x: x(played), y: height + 18 };
      grid.push(shape("text", at, played.toLocaleString("en")));
    }
    grid.push(shape("text", { class: "along", x: width / 2, y: height + 38 }, "hands played"));

    const [faint, bold, dots, labels] = [[], [], [], []];
    bots.forEach(({ name, means }, place) => {
      const values = byRank ? ranks[place] : means;
      if (values.at(-1) === null) return;
      const points = values.flatMap((v, at) => (v === null ? [] : [`${x(hands[at])},${y(v)}`]));
      const picked = followed.value ? String(place) === followed.value : place < COLOURS;
      const colour = picked ? `picked c${place % COLOURS}` : "";
      const line = shape("polyline", { class: colour, points: points.join(" ") });
      line.append(shape("title", {}, name));
      (picked ? bold : faint).unshift(line);
      const end = y(values.at(-1));
      // A line of one point draws nothing, so each ends in a dot.
      const dot = { class: colour, cx: width, cy: end, r: picked ? 4 : 2.5 };
      if (end >= 0 && end <= height) dots.unshift(shape("circle", dot, shape("title", {}, name)));
      if (picked) labels.push({ name, below: end > height, colour, y: end });
    });

    const letters = Math.floor((labelRoom - 8) / 9.5);
    const names = spread(labels, height).map(({ name, below, colour, y }) => {
      const short = below ? `↓ ${shortened(name, letters - 2)}` : shortened(name, letters);
      return shape("text", { class: colour, x: width + 8, y: y + 4 }, short);
    });
    const plot = shape("svg", { width, height }, ...faint, ...bold);
    const whole = shape("g", { transform: `translate(${left} ${above})` }, ...grid, plot);
    whole.append(...dots, ...names);
    chart.replaceChildren(whole);
    chart.setAttribute("aria-label", `${byRank ? "Rank" : measure} of each bot, by hands played`);
  }

  followed.append(...bots.map(({ name }, place) => new Option(name, place)));
  for (const choice of [shown, followed]) choice.addEventListener("change", draw);
  new ResizeObserver(draw).observe(chart.parentNode);
});
