// Draws a trial's gap as its hands come in: a band that narrows from left to right.

const GAP_CHART = { width: 320, height: 120, edge: 7 };
const FULL_TRIAL = 2000; // hands, which fill the width
const HANDS_FOR_A_SCALE = 200; // Earlier intervals are so wide that they would flatten the rest.

/** `measure` has the league's `unit` for a gap, and its way of writing `zero`, such as "0.0%". */
function gapChart(opponent, { unit, zero }) {
  const { width, height, edge } = GAP_CHART;
  const digits = zero.match(/\.(\d+)/)[1].length;
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  if (zero.endsWith("%")) style.style = "percent";
  const write = (value, signDisplay) => value.toLocaleString("en", { ...style, signDisplay }).replace("-", "−");

  const [lead, range, played] = [element("b"), element("span"), element("span")];
  const [band, trail] = [shape("polygon", { class: "band" }), shape("polyline", { class: "trail" })];
  const [bar, dot] = [shape("path", { class: "bar" }), shape("path", { class: "dot" })];
  const level = shape("path", { class: "level", d: `M0 ${height / 2}H${width}` });
  const frame = { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" };
  const plot = filled(element("div", "gap-plot"), { "aria-hidden": true }, [
    shape("svg", frame, band, level, trail, bar, dot),
    element("span", "above", "↑ your bot leads"),
    element("span", "below", `↓ ${opponent} leads`),
  ]);
  const node = element("div", "gap", element("p", "", lead), element("p", "quiet", range, played), plot);
  let [looks, reach] = [[], 0];

  function draw() {
    const now = looks.at(-1);
    // The root gives room to the first hands, in which most of the narrowing happens.
    const x = (look) => edge + (width - 2 * edge) * Math.sqrt(look.hands / Math.max(FULL_TRIAL, now.hands));
    const at = (look, key) => `${x(look)},${(height / 2) * (1 - look[key] / reach)}`;
    const along = (key) => looks.map((look) => at(look, key));
    band.setAttribute("points", [...along("high"), ...along("low").reverse()].join(" "));
    trail.setAttribute("points", along("advantage").join(" "));
    bar.setAttribute("d", `M${at(now, "low")}L${at(now, "high")}`);
    dot.setAttribute("d", `M${at(now, "advantage")}h0`);
  }

  function show({ hands, advantage, low, high, verdict, state }) {
    const side = advantage > 0 ? "Ahead" : "Behind";
    const gap = advantage ? `${side} by ${write(advantage, "never")} ${unit}` : "Level";
    const hasEnded = state !== "waiting";
    setText(lead, advantage !== null ? gap : hasEnded ? "No gap to show" : "Measuring the gap…");
    setText(range, low === null ? "" : `likely ${write(low, "exceptZero")} to ${write(high, "exceptZero")}`);
    setText(played, `${hands.toLocaleString("en")} ${hands === 1 ? "hand" : "hands"}`);
    node.dataset.verdict = verdict ?? "";
    looks = looks.filter((look) => look.hands < hands); // A site that restarts begins the trial again.
    if (low === null) return;
    // The scale then holds still while it can, or the band would not be seen to narrow.
    const needed = Math.max(-low, high) || 1;
    if (!(looks.at(-1)?.hands >= HANDS_FOR_A_SCALE) || needed > reach) reach = 1.2 * needed;
    looks.push({ hands, advantage, low, high });
    draw();
  }

  return { node, show };
}
