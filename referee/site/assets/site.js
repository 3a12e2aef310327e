// Keeps a page of the site up to date. Only the server's own pages are ever parsed as markup.

const MS_BETWEEN_LOOKS = 2000;
const STOPS = "a[href], button, summary, [tabindex]";

const seen = new Map([...document.querySelectorAll("[data-part]")].map((p) => [p.id, p.innerHTML]));

function inLocalTime(part) {
  for (const time of part.querySelectorAll("time[datetime]")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

/** Keeps the order that a table was sorted in, and the place of the keyboard. */
function renew(old, fresh) {
  const [sorted, focused] = [old.querySelector("[aria-sort]"), document.activeElement];
  const [place, link] = [[...old.querySelectorAll(STOPS)].indexOf(focused), focused?.href];
  const [column, order] = [sorted?.cellIndex, sorted?.getAttribute("aria-sort")];
  old.replaceChildren(...fresh.childNodes);
  inLocalTime(old);
  const table = old.querySelector("table.sortable");
  if (table) {
    makeSortable(table);
    const heading = table.tHead.rows[0].cells[column];
    for (const _ of [1, 2]) if (heading?.getAttribute("aria-sort") !== order) heading?.click();
  }
  const stops = [...old.querySelectorAll(STOPS)];
  const again = (link && stops.find(({ href }) => href === link)) || stops[place];
  if (place >= 0) again?.focus({ preventScroll: true });
}

/** Feedback holds a viewer, so it is renewed by a reload, unless the entrant is busy. */
function watchFeedback() {
  const stageOf = (page) => page.querySelector("[data-stage]")?.dataset ?? {};
  const shown = { ...stageOf(document) };
  let busy = false;
  for (const sign of ["pointerdown", "keydown"]) {
    byId("feedback")?.addEventListener(sign, () => (busy = true));
  }
  return (page) => {
    const now = stageOf(page);
    if (now.version === shown.version && !(now.stage > shown.stage)) return;
    if (busy || byId("file")?.value || byId("problem")?.textContent) byId("newer").hidden = false;
    else location.reload();
  };
}

async function follow(source) {
  const checkFeedback = watchFeedback();
  for (let tag; ; ) {
    await new Promise((wake) => setTimeout(wake, MS_BETWEEN_LOOKS));
    if (document.hidden) continue;
    try {
      const reply = await fetch(source);
      byId("offline").hidden = reply.ok;
      const text = await reply.text();
      if (!reply.ok || tag === (tag = reply.headers.get("ETag"))) continue;
      const page = new DOMParser().parseFromString(text, "text/html");
      checkFeedback(page);
      for (const fresh of page.querySelectorAll("[data-part]")) {
        if (seen.get(fresh.id) === fresh.innerHTML) continue;
        seen.set(fresh.id, fresh.innerHTML);
        renew(byId(fresh.id), fresh);
      }
    } catch {
      byId("offline").hidden = false;
    }
  }
}

byId("file")?.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.megabytes);
  const tooLarge = target.files[0]?.size > most * 1024 * 1024;
  target.setCustomValidity(tooLarge ? `The limit for an upload is ${most} MB.` : "");
});
inLocalTime(document);
if (byId("offline")) follow(byId("offline").dataset.source);
