// Draws a trial's gap as its hands come in: a band that narrows from left to right.

const GAP_CHART = { width: 320, height: 100, edge: 9 };

/** `zero` shows how this league writes a gap, as in "0.00" or "0.0%". */
function gapChart(opponent, zero) {
  const { width, height, edge } = GAP_CHART;
  const digits = zero.match(/\.(\d+)/)[1].length;
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  if (zero.endsWith("%")) style.style = "percent";
  const size = (gap) => Math.abs(gap).toLocaleString("en", style);

  const [lead, range, played] = [element("b"), element("p", "quiet"), element("span")];
  const [band, trail] = [shape("polygon", { class: "band" }), shape("polyline", { class: "trail" })];
  const [level, bar, dot] = ["level", "bar", "dot"].map((name) => shape("path", { class: name }));
  const frame = { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" };
  const plot = filled(element("div", "gap-plot"), { "aria-hidden": true }, [
    element("p", "", element("span", "", "↑ your bot leads"), played),
    shape("svg", frame, band, level, trail, bar, dot),
    element("p", "", element("span", "", `↓ ${opponent} leads`)),
  ]);
  const caution = element("p", "quiet", "The band is drawn wider until the end, so that an early look does not mislead.");
  const node = element("div", "gap", element("p", "", lead), range, plot, caution);
  let looks = [];

  function inWords(low, high) {
    if (low >= 0) return `Likely ${size(low)} to ${size(high)} ahead`;
    if (high <= 0) return `Likely ${size(high)} to ${size(low)} behind`;
    return `Likely ${size(low)} behind to ${size(high)} ahead`;
  }

  /** The scale fits every look and not just the latest, or the band would not be seen to narrow. */
  function draw(mostHands) {
    const [first, now] = [looks[0], looks.at(-1)];
    const top = Math.max(0, ...looks.map((look) => look.high));
    const bottom = Math.min(0, ...looks.map((look) => look.low));
    const y = (gap) => edge + ((height - 2 * edge) * (top - gap)) / (top - bottom || 1);
    const span = Math.max(mostHands, now.hands) - first.hands;
    const x = (hands) => edge + (width - 2 * edge) * (span ? (hands - first.hands) / span : 0.5);
    const at = (look, key) => `${x(look.hands)},${y(look[key])}`;
    const along = (key) => looks.map((look) => at(look, key));
    level.setAttribute("d", `M0,${y(0)}H${width}`);
    band.setAttribute("points", [...along("high"), ...along("low").reverse()].join(" "));
    trail.setAttribute("points", along("advantage").join(" "));
    bar.setAttribute("d", `M${at(now, "low")}L${at(now, "high")}`);
    dot.setAttribute("d", `M${at(now, "advantage")}h0`);
  }

  function show({ hands, advantage, low, high, verdict, state, unit, most_hands }) {
    const gap = advantage ? `${advantage > 0 ? "Ahead" : "Behind"} by ${size(advantage)} ${unit}` : "Level";
    const hasEnded = state !== "waiting";
    setText(lead, advantage !== null ? gap : hasEnded ? "No gap to show" : "Measuring the gap…");
    setText(range, low === null ? "" : inWords(low, high));
    setText(played, `${hands.toLocaleString("en")} ${hands === 1 ? "hand" : "hands"}`);
    caution.hidden = hasEnded && low === null;
    node.dataset.verdict = verdict ?? "";
    node.classList.toggle("blank", low === null);
    looks = looks.filter((look) => look.hands < hands); // A site that restarts begins the trial again.
    if (low === null) return;
    looks.push({ hands, advantage, low, high });
    draw(hasEnded ? hands : most_hands);
  }

  return { node, show };
}
