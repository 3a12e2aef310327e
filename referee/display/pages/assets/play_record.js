// What a game has come to so far: its moves, its scores and its faults, and what is said aloud.

const NO_PRINT = "No print. When a bot has no choice it is not asked, so it prints nothing.";

const lowestWins = (rules) => rules.scoring === "penalty";
const textOf = (parts) => element("p", "", ...parts).textContent;

/** For a screen reader, which reads each line as it is added. */
function announce(words) {
  const spoken = byId("spoken");
  spoken.append(element("p", "", words));
  if (spoken.children.length > 20) spoken.firstChild.remove();
}

/** Lists the first `shown` moves, with whatever the person's own bot printed as it chose each. */
function listMoves(film, felt, shown, current) {
  const prints = byId("show-prints").checked ? film.prints : [];
  const items = Array.from({ length: shown + 1 }, (_, move) => {
    const printed = prints.filter(([at]) => at === move);
    const samples = printed.map(([, , text]) => element("samp", "printed", text));
    return element("li", "", ...felt.words(move), ...samples);
  });
  const [list, item] = [byId("moves"), items[current]];
  list.replaceChildren(...items);
  item.setAttribute("aria-current", "step");
  list.parentNode.scrollTop = item.offsetTop + item.offsetHeight - 0.8 * list.parentNode.clientHeight;
}

/** On the felt: what the person's own bot printed in its latest turn of the first `count` moves. */
function drawLatestPrint(film, count) {
  const box = byId("latest-print");
  box.hidden = !byId("show-prints").checked;
  const seats = film.moves.slice(0, count).map(([seat]) => seat);
  const last = seats.findLastIndex((seat) => game.own.includes(seat));
  const before = seats.findLastIndex((seat, nth) => nth < last && seat !== seats[last]);
  // A print is numbered by its move, from 1.
  const printed = film.prints.filter(([at]) => before + 1 < at && at <= last + 1);
  const text = printed.map(([, , words]) => words).join("").trimEnd();
  const whose = text && game.own.length > 1 ? `${game.names[seats[last]]}: ` : "";
  box.replaceChildren(text ? element("samp", "", whose + text) : NO_PRINT);
  box.scrollTop = box.scrollHeight;
}

function tableOf(headings, rows) {
  const heading = (scope, content) => filled(element("th"), { scope }, [content]);
  const row = ([first, ...cells]) =>
    element("tr", "", heading("row", first), ...cells.map((cell) => element("td", "", cell)));
  const head = element("tr", "", ...headings.map((words) => heading("col", words)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...rows.map(row)));
}

/** A row for each player and a column for each hand, the latest first. */
function drawScores(names, hands, totals, review) {
  const latestFirst = hands.toReversed();
  const link = ({ number }) => {
    const made = button(`Hand ${number + 1}`, "plain", () => review(number));
    return filled(made, { title: "Step through this hand, with every card shown" }, []);
  };
  const rows = names.map((name, seat) => [
    botName(name),
    element("b", "", totals[seat]),
    ...latestFirst.map(({ scores }) => scores[seat]),
  ]);
  byId("scores").replaceChildren(tableOf(["Player", "Total", ...latestFirst.map(link)], rows));
}

function drawFaults(faults) {
  const box = byId("faults");
  // Drawing them again would close whatever the person has opened.
  if (box.querySelectorAll(".fault").length === faults.length) return;
  const told = faults.toReversed().map(({ hand, text, advice, stderr }) => {
    // These may give the bot's cards away, so they stay folded until they are asked for.
    const more = [element("summary", "", "Details"), element("p", "", advice), element("pre", "", stderr)];
    const details = advice || stderr ? element("details", "", ...more) : "";
    return element("div", "fault", element("p", "", `Hand ${hand + 1}: ${text}`), details);
  });
  box.replaceChildren(element("h2", "", "Faults"), ...told);
  box.hidden = !faults.length;
}

/** The end of a hand, or of the game if there is an `ending`. Returns the same in words. */
function drawResult(film, rules, ending, faults, buttons) {
  const seats = [...film.bots.keys()];
  const order = lowestWins(rules) ? 1 : -1;
  if (ending) seats.sort((a, b) => order * (film.totals[a] - film.totals[b]));
  const sameAsScore = film.penalties.every((penalty, seat) => penalty === film.scores[seat]);
  const columns = [
    !(sameAsScore && lowestWins(rules)) && [rules.countdown ? "Count" : "Left with", film.penalties],
    [lowestWins(rules) ? "Penalty" : "Score", film.scores],
    ["Total", film.totals],
  ].filter(Boolean);
  const rows = seats.map((seat) => [botName(film.bots[seat]), ...columns.map(([, of]) => of[seat])]);
  const headline = ending?.text ?? film.closing;
  const best = `The ${lowestWins(rules) ? "lowest" : "highest"} total wins.`;
  const [[firstHeading]] = columns;
  const source = rules.countdown
    ? "how many more times a player had to play all their cards"
    : `the value of the cards left: ${setting.values}`;
  const notes = [
    `“${firstHeading}” is ${source}.`,
    ending ? `${film.closing} ${best}` : best,
    ...faults.map(({ text }) => text),
  ];
  const hasWon = ending ? ending.winners.includes(0) : film.winner === 0;
  byId("result").className = hasWon ? "won" : "";
  byId("result").replaceChildren(
    element("h2", "", headline),
    tableOf(["Player", ...columns.map(([heading]) => heading)], rows),
    ...notes.map((note) => element("p", "", note)),
    element("div", "answers", ...buttons),
  );
  const scores = seats.map((seat) => `${film.bots[seat]}: ${film.scores[seat]}, total ${film.totals[seat]}.`);
  return [headline, ...scores, ...notes].join(" ");
}

/** With no words, it takes the last trouble away. */
function showTrouble(words, ...buttons) {
  const box = byId("trouble");
  box.hidden = !words;
  if (box.firstChild?.textContent === words) return; // a screen reader would say it again
  // Several lines are a compiler's, which points at columns.
  box.replaceChildren(element("p", words.includes("\n") ? "lines" : "", words), ...buttons);
  if (words) box.scrollIntoView({ block: "nearest" });
}
