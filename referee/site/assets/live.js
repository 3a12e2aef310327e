// Keeps a page up to date, or says since when it is not. Only the site's own pages are parsed.
//
// A page calls the `live` macro, and gives each part that changes an id and `data-part`. A part
// that has been renewed gets a "renewed" event. What cannot be renewed, such as a viewer, stays
// outside the parts, and an element with `data-contents` sums it up, so that a change is noticed.

const MS_BETWEEN_LOOKS = 2000;
const MS_UNTIL_LATE = 6000;
const MS_UNTIL_GIVING_UP = 30000;
const STOPS = "a[href], button, summary, [tabindex]";
const FIELDS = "input, textarea, select, [contenteditable]";

const partsOf = (page) => [...page.querySelectorAll("[data-part]")];
const summaryOf = (page) => ({ ...page.querySelector("[data-contents]")?.dataset });
const shownParts = new Map(partsOf(document).map((part) => [part.id, part.innerHTML]));
const shownSummary = summaryOf(document);
const chosenSorts = new Map(); // by part: the column's heading, and the order
const edited = new WeakSet();
let touched = false;

function inLocalTime(part) {
  for (const time of part.querySelectorAll("time[datetime]")) {
    const day = { year: "numeric", month: "short", day: "numeric" };
    const zone = "zone" in time.dataset ? { timeZoneName: "short" } : {};
    const style = { ...day, hour: "numeric", minute: "2-digit", ...zone };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

function isInUse(part) {
  const isBusy = (field) => field === document.activeElement || edited.has(field);
  return [...part.querySelectorAll(FIELDS)].some(isBusy);
}

/** Returns a function that puts back what the visitor had done in this part. */
function remember(part) {
  const all = (selector) => [...part.querySelectorAll(selector)];
  const focused = document.activeElement;
  const place = all(STOPS).indexOf(focused);
  const nameOf = (stop) => stop.href ?? stop.getAttribute("aria-label") ?? stop.textContent;
  const titleOf = (details) => details.querySelector("summary")?.textContent;
  const opened = new Map(all("details").map((one) => [titleOf(one), one.open]));
  const scrolled = all(".scroll, pre").map((one) => [one.scrollLeft, one.scrollTop]);
  return () => {
    for (const one of all("details")) one.open = opened.get(titleOf(one)) ?? one.open;
    all(".scroll, pre").forEach((one, at) => scrolled[at] && one.scrollTo(...scrolled[at]));
    if (place < 0) return;
    const stops = all(STOPS);
    const same = [stops[place], ...stops].find((one) => one && nameOf(one) === nameOf(focused));
    (same ?? stops[place])?.focus({ preventScroll: true });
  };
}

function renew(part, fresh) {
  const restore = remember(part);
  part.replaceChildren(...fresh.cloneNode(true).childNodes);
  shownParts.set(part.id, fresh.innerHTML);
  inLocalTime(part);
  const [title, order] = chosenSorts.get(part.id) ?? [];
  for (const table of part.querySelectorAll("table.sortable")) {
    const sortBy = makeSortable(table);
    const heading = [...table.tHead.rows[0].cells].find((one) => one.textContent === title);
    if (heading) sortBy(heading, order);
  }
  part.dispatchEvent(new Event("renewed"));
  restore();
}

/** A browser's own anchoring of the scroll position is lost with the nodes that it held on to. */
function keepingScroll(change) {
  const sections = [...document.querySelectorAll("main section[id]")];
  const anchor = sections.find((one) => one.getBoundingClientRect().bottom > 0);
  const topOf = () => byId(anchor?.id)?.getBoundingClientRect().top;
  const before = scrollY > 0 ? topOf() : NaN;
  change();
  const moved = topOf() - before;
  if (moved) scrollBy({ top: moved, behavior: "instant" });
}

function mayReload() {
  const viewer = byId("viewer")?.getBoundingClientRect();
  const watching = viewer && viewer.bottom > 0 && viewer.top < innerHeight;
  // A page that tells of a problem answers a form, which a reload would send again.
  return !touched && !watching && !isInUse(document) && !byId("problem");
}

/** Brings in what it can of `page`, and returns whether that was all. */
function catchUp(page) {
  const [parts, summary] = [partsOf(page), summaryOf(page)];
  const changed = parts.filter(({ id, innerHTML }) => shownParts.get(id) !== innerHTML);
  const free = changed.filter(({ id }) => byId(id) && !isInUse(byId(id)));
  keepingScroll(() => free.forEach((fresh) => renew(byId(fresh.id), fresh)));
  const grown = parts.some(({ id }) => !byId(id));
  const advanced = summary.version !== shownSummary.version || summary.stage > shownSummary.stage;
  if ((grown || advanced) && mayReload()) location.reload();
  const shrunk = partsOf(document).some(({ id }) => !page.getElementById(id));
  return free.length === changed.length && !shrunk && summary.contents === shownSummary.contents;
}

async function follow(notice) {
  let heard = Date.now(); // when the parts were last known to be current
  let whole = heard; // and the whole page
  let page, tag;

  function say(why, since) {
    notice.hidden = !why;
    if (notice.dataset.why === why) return; // so that a screen reader says it once
    notice.dataset.why = why;
    for (const one of notice.children) one.hidden = one.dataset.why !== why;
    for (const time of notice.querySelectorAll("time")) {
      time.dateTime = new Date(since ?? heard).toISOString();
    }
    inLocalTime(notice);
  }

  async function look() {
    const signal = AbortSignal.timeout(MS_UNTIL_GIVING_UP);
    const reply = await fetch(notice.dataset.source, { signal });
    const text = await reply.text();
    if ([401, 403].includes(reply.status)) return "signed-out";
    const behind = reply.headers.get("Referee-Stale-Seconds");
    if (behind > 0) heard = Math.min(heard, Date.now() - 1000 * behind);
    if (!reply.ok) return behind === null ? "silent" : "stale"; // a proxy's answer has no header
    if (!tag || tag !== reply.headers.get("ETag")) {
      [page, tag] = [new DOMParser().parseFromString(text, "text/html"), reply.headers.get("ETag")];
    }
    const caughtUp = catchUp(page);
    if (behind > 0) return "stale";
    heard = Date.now();
    if (caughtUp) whole = heard;
    return caughtUp ? "" : "newer";
  }

  // It goes on while signed out, since the link may be opened again in another tab.
  for (;;) {
    if (!document.hidden) {
      const late = setTimeout(say, MS_UNTIL_LATE, "silent");
      const why = await look().catch(() => "silent");
      clearTimeout(late);
      say(why, why === "newer" ? whole : heard);
    }
    await new Promise((wake) => setTimeout(wake, MS_BETWEEN_LOOKS));
  }
}

for (const sign of ["pointerdown", "keydown", "wheel"]) {
  addEventListener(sign, () => (touched = true), { passive: true });
}
addEventListener("input", ({ target }) => edited.add(target));
addEventListener("click", ({ target }) => {
  const [heading, part] = [target.closest("[data-first]"), target.closest("[data-part]")];
  if (!heading || !part) return;
  chosenSorts.set(part.id, [heading.textContent, heading.getAttribute("aria-sort")]);
});
inLocalTime(document);
if (byId("stale")) follow(byId("stale"));
