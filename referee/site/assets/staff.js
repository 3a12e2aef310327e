// The staff's pages: forms that are sent as JSON, and the search of the entries.
//
// A `<form data-api="PATH">` is posted to that path under the site's root. Its `data-confirm`, or
// its button's, is asked first, with each field's `data-echo` and its value, so that a slip shows.
// A field with `data-json` holds JSON, and a time is sent with its zone.
//
// Then the form gets an "answered" event, whose `detail` is the answer. Unless that event is
// cancelled, the page is loaded again and shows the `data-done`, or else the answer's `message`.
// If the form takes its own page away, `data-then` says which to load instead.

const staffPage = byId("staff");

function staffAddress(path) {
  const address = new URL(staffPage.dataset.root + path.replace(/^\//, ""), location.href);
  address.searchParams.set("key", staffPage.dataset.key);
  return address;
}

/** As 2027-03-01T17:00+09:00, so that the site can answer in the same zone. */
function withOffset(time) {
  const minutes = -Math.round(time.getTimezoneOffset());
  const clock = new Date(time.getTime() + minutes * 60000).toISOString().slice(0, 16);
  const offset = new Date(Math.abs(minutes) * 60000).toISOString().slice(11, 16);
  return `${clock}${minutes < 0 ? "-" : "+"}${offset}`;
}

function valueOfField(field) {
  if ("json" in field.dataset) return JSON.parse(field.value);
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.valueAsNumber;
  if (field.type === "datetime-local") return withOffset(new Date(field.value));
  return field.value;
}

const SECONDS_IN = { year: 365.25 * 86400, day: 86400, hour: 3600, minute: 60 };

/** In full, and with how far off it is, since a wrong year is easily overlooked. */
function timeInWords(time) {
  const seconds = Math.abs(time - Date.now()) / 1000;
  const unit = Object.keys(SECONDS_IN).find((one) => seconds >= 2 * SECONDS_IN[one]) ?? "minute";
  const span = Math.round(seconds / SECONDS_IN[unit]).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
  const written = time.toLocaleString(undefined, { dateStyle: "full", timeStyle: "short" });
  return `${written}, which is ${time < Date.now() ? `in the past, ${span} ago` : `${span} from now`}.`;
}

function echoOf({ dataset, type, value }) {
  return `${dataset.echo} ${type === "datetime-local" ? timeInWords(new Date(value)) : `“${value}”.`}`;
}

function tellInForm(form, text, failed) {
  const told = form.querySelector("output") ?? form.appendChild(element("output"));
  told.className = failed ? "failed" : "";
  told.textContent = text;
}

async function sendStaffForm(form, button) {
  const { confirm: question, done, then } = { ...form.dataset, ...button?.dataset };
  const echoes = [...form.querySelectorAll("[data-echo]")].map(echoOf);
  if (question && !confirm([question, ...echoes].join("\n\n"))) return;
  const isSent = (field) => field.name && (field.type !== "submit" || field === button);
  const fields = [...form.elements].filter(isSent).map((one) => [one.name, valueOfField(one)]);
  form.inert = true;
  try {
    const reply = await fetch(staffAddress(form.dataset.api), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(Object.fromEntries(fields)),
    });
    const answer = await answerIn(reply);
    tellInForm(form, reply.ok ? "" : answer.error, !reply.ok);
    const answered = new CustomEvent("answered", { detail: answer, cancelable: true, bubbles: true });
    if (reply.ok && form.dispatchEvent(answered)) {
      sessionStorage.setItem("staff done", done ?? answer.message ?? "That is saved.");
      if (then) location.replace(staffPage.dataset.root + then);
      else location.reload();
    }
  } catch {
    tellInForm(form, "The site did not answer. Reload the page to see whether this was done.", true);
  } finally {
    form.inert = false;
  }
}

function showWhatWasDone() {
  const done = sessionStorage.getItem("staff done");
  if (!done) return;
  sessionStorage.removeItem("staff done");
  const notice = filled(element("p", "notice done padded"), { role: "status" }, [done]);
  staffPage.append(notice);
  setTimeout(() => notice.remove(), 6000);
}

/** The search box and the choice of group lie outside the parts, so they outlast a renewal. */
function searchEntries() {
  const words = asTyped(byId("entry-search").value).split(/\s+/);
  const group = location.hash.slice(1);
  const rows = [...document.querySelectorAll("#entry-list tbody tr")];
  for (const row of rows) {
    const [text, groups] = [asTyped(row.dataset.words), ["", ...row.dataset.groups.split(" ")]];
    row.hidden = !groups.includes(group) || !words.every((word) => text.includes(word));
  }
  for (const link of document.querySelectorAll(".counts a")) {
    link.ariaCurrent = link.hash.slice(1) === group ? "true" : null;
  }
  const shown = rows.filter((row) => !row.hidden).length;
  byId("entries-found").textContent = shown < rows.length ? `${shown} of ${rows.length} shown` : "";
}

if (staffPage) {
  addEventListener("submit", (event) => {
    if (!event.target.dataset.api) return;
    event.preventDefault();
    sendStaffForm(event.target, event.submitter);
  });
  for (const zone of document.querySelectorAll(".zone")) {
    zone.textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
  showWhatWasDone();
}
if (byId("entry-search")) {
  byId("entry-search").addEventListener("input", searchEntries);
  for (const id of ["entry-list", "entry-counts"]) byId(id).addEventListener("renewed", searchEntries);
  addEventListener("click", (event) => {
    const link = event.target.closest(".counts a");
    if (!link) return;
    event.preventDefault();
    history.replaceState(null, "", link.href);
    searchEntries();
  });
  onAddress(searchEntries);
}
