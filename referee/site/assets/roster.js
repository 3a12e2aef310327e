// The import of a roster, on the staff's page of people.

async function postRoster(path, chosen = {}) {
  const [address, problem] = [staffAddress(path), byId("roster-problem")];
  for (const [name, value] of Object.entries(chosen)) address.searchParams.set(name, value);
  problem.hidden = true;
  try {
    const reply = await fetch(address, { method: "POST", body: byId("roster-file").files[0] });
    const answer = await answerIn(reply);
    if (reply.ok) return answer;
    problem.textContent = answer.error;
  } catch {
    problem.textContent = "The file could not be sent. If you have changed it, choose it again.";
  }
  problem.hidden = false;
}

const ROSTER_CHOICES = ["id", "team", "name"];

let rosterPreviews = 0;

function chosenColumns() {
  return Object.fromEntries(ROSTER_CHOICES.map((one) => [one, byId(`roster-${one}`).value]));
}

/** The button works only while the preview is that of the columns which are chosen. */
async function previewRoster(chosen) {
  const turn = ++rosterPreviews;
  byId("roster-import").disabled = true;
  const found = byId("roster-file").files[0] && (await postRoster("api/staff/roster/preview", chosen));
  if (turn !== rosterPreviews) return;
  byId("roster-preview").hidden = !found;
  if (!found) return;
  const row = (tag, cells) => filled(element("tr"), {}, cells.map((one) => filled(element(tag), {}, [one])));
  byId("roster-rows").replaceChildren(row("th", found.columns), ...found.rows.map((one) => row("td", one)));
  for (const choice of ROSTER_CHOICES) {
    const list = byId(`roster-${choice}`);
    const none = choice === "id" && found.id ? [] : [new Option(list.dataset.none, "")];
    list.replaceChildren(...none, ...found.columns.map((one) => new Option(one, one)));
    list.value = found[choice];
  }
  byId("roster-found").replaceChildren(
    filled(element("p"), {}, [[found.summary, ...found.notices].join(" ")]),
    ...found.warnings.map((one) => filled(element("p", "warning"), {}, [one])),
  );
  const action = found.new || found.refused ? "Import and download the links" : "Import";
  byId("roster-import").textContent = found.warnings.length && !found.refused ? "Import all the same" : action;
  byId("roster-import").disabled = found.refused;
}

async function importRoster({ target: button }) {
  button.disabled = true;
  const made = await postRoster("api/staff/roster", chosenColumns());
  button.disabled = false;
  if (!made) return;
  if (!made.new) {
    sessionStorage.setItem("staff done", "Nobody was new. Their details and teams are up to date, and their links stay.");
    return location.reload();
  }
  const download = byId("many-links").firstElementChild;
  download.href = URL.createObjectURL(new Blob([made.csv], { type: "text/csv" }));
  showLinks(`New links for your mail merge: ${made.new}`, "", made.notices);
  download.click();
}

if (byId("roster-file")) {
  // So that choosing the same file again, once it is mended, counts as a change.
  byId("roster-file").addEventListener("click", ({ target }) => {
    target.value = "";
    byId("roster-preview").hidden = true;
  });
  byId("roster-file").addEventListener("change", () => previewRoster());
  for (const choice of ROSTER_CHOICES) {
    byId(`roster-${choice}`).addEventListener("change", () => previewRoster(chosenColumns()));
  }
  byId("roster-import").addEventListener("click", importRoster);
}
