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

async function previewRoster() {
  byId("roster-preview").hidden = true;
  const found = byId("roster-file").files[0] && (await postRoster("api/staff/roster/preview"));
  if (!found) return;
  const row = (tag, cells) => filled(element("tr"), {}, cells.map((one) => filled(element(tag), {}, [one])));
  byId("roster-rows").replaceChildren(row("th", found.columns), ...found.rows.map((one) => row("td", one)));
  const people = found.people === 1 ? "one person" : `${found.people} people`;
  byId("roster-found").textContent = [`It lists ${people}.`, ...found.notices, "It begins like this:"].join(" ");
  for (const choice of ROSTER_CHOICES) {
    const list = byId(`roster-${choice}`);
    const none = list.dataset.none ? [new Option(list.dataset.none, "")] : [];
    list.replaceChildren(...none, ...found.columns.map((one) => new Option(one, one)));
    list.value = found[choice];
  }
  byId("roster-preview").hidden = false;
}

async function importRoster({ target: button }) {
  const chosen = Object.fromEntries(ROSTER_CHOICES.map((one) => [one, byId(`roster-${one}`).value]));
  button.disabled = true;
  const made = await postRoster("api/staff/roster", chosen);
  button.disabled = false;
  if (!made) return;
  if (!made.new) {
    sessionStorage.setItem("staff done", "Nobody was new. Their details are up to date, and their links stay.");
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
  byId("roster-file").addEventListener("change", previewRoster);
  byId("roster-import").addEventListener("click", importRoster);
}
