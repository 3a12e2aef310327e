// Keeps the rivals in the menu of opponents, and takes up a challenge made on a rival's page.

/** One that is chosen stays, even if it is no longer near, so the opponent never changes unasked. */
function listRivals(chosen) {
  const [menu, group] = [byId("against"), byId("challenged")];
  group.replaceChildren(...byId("rivals").cloneNode(true).options);
  if (![...menu.options].some((one) => one.value === chosen)) group.prepend(new Option(chosen, chosen));
  group.hidden = !group.children.length;
  menu.value = chosen;
}

/** While there are no challenges, a rival that was chosen gives way to the menu's first choice. */
function renewRivals() {
  const menu = byId("against");
  const isOff = byId("no-challenges") && byId("challenged").contains(menu.selectedOptions[0]);
  listRivals(isOff ? menu.querySelector("[selected]").value : menu.value);
}

/** It is taken only once, so that a reload starts no second trial. */
function takeChallenge() {
  try {
    const rival = sessionStorage.getItem("referee challenge");
    sessionStorage.removeItem("referee challenge");
    return rival;
  } catch {
    return null; // a browser may forbid storage
  }
}

/** The playing version is what the standings compare, so that is tried if there is one. */
function startChallenge(rival) {
  listRivals(rival);
  const upload = playingUpload();
  if (upload) runTrial(`your ${nameOfUpload(upload)}`, { submission: upload.id });
  else tryDraft();
  byId("try").focus({ preventScroll: true });
  byId("trying").scrollIntoView(); // on a phone, the answer is below the editor
}
