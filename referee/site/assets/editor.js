// The entrant's page: what the editor holds, and trying it and handing it in.

const area = byId("code");
const editor = codeEditor(area, (faults) => note(`The editor mended what you could not see: ${faults.join(", ")}.`));
const languages = JSON.parse(byId("editor-languages").textContent);
const starterOf = (language) => ({ text: language.starter, name: language.file });
const starter = starterOf(languages.find((one) => one.offered) ?? languages[0]);
const drafts = draftStore(byId("write").dataset.owner, byId("write").dataset.key.slice(0, 8), followOtherTab);
let draft = { ...starter, after: 0, changed: false };
let uploads = []; // oldest first
let isSaved = true;
let isHandingIn = false;
let isSignedOut = false;

const languageOf = (name) => languages.find((one) => one.extensions.some((end) => name.toLowerCase().endsWith(end)));
const language = () => languageOf(draft.name) ?? languages[0];
const newestId = () => uploads.at(-1)?.id ?? 0;
const playingUpload = () => uploads.findLast((one) => one.playing);
const newerUpload = (after = draft.after) => uploads.findLast((one) => one.id > after && one.state !== "rejected");
const nameOfUpload = (one) => (one.version ? `version ${one.version} (${one.file})` : one.file);
const draftFile = () => new File([draft.text], draft.name);
const timeOf = (at, timeStyle = "short") => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
const nameOfDraft = (one) => `Draft of ${timeOf(one.at, "medium")} (${one.name}, ${one.text.length} characters)`;

function note(...children) {
  byId("editor-note").hidden = !children.length;
  byId("editor-note").replaceChildren(...children);
}

function showState(unchanged = "") {
  const changed = isSaved ? "Draft saved in this browser" : "Not saved: this browser will not store it";
  byId("draft-state").textContent = draft.changed ? changed : unchanged;
  byId("draft-state").className = isSaved ? "quiet" : "tag";
  byId("code-name").textContent = draft.name;
  sayWhatWasTried();
}

/** Puts the draft into the editor, with all that goes with its language. */
function showDraft() {
  const { name, title, version } = language();
  editor.show(draft.text, name);
  draft.text = area.value; // which has its own line endings
  const listed = languages.filter((one) => one.offered || one.name === name);
  byId("language").replaceChildren(...listed.map((one) => new Option(one.title, one.name)));
  byId("language").value = byId("workspace").dataset.language = name;
  byId("language-version").textContent = version && `${title} on this site: ${version}`;
}

/** Each language keeps its own draft. One that has none begins with its starter. */
function changeLanguage(to) {
  const left = drafts.left()[to.name];
  drafts.leave(language().name, draft);
  draft = { changed: false, after: draft.after, ...(left ?? starterOf(to)) };
  // Whatever this browser has handed in from another language is no news to its writer.
  draft.after = Math.max(draft.after, drafts.current()?.after ?? 0);
  showDraft();
  changeDraft({}, draft.text === to.starter ? "The starter" : "");
  drafts.leave(to.name, undefined);
  note();
}

function changeDraft(changes, state) {
  draft = { ...draft, ...changes, at: Date.now() };
  isSaved = drafts.save(draft);
  showState(state);
}

function followOtherTab(theirs) {
  if (!theirs) note("You signed out in another tab, which cleared the draft.");
  draft = theirs ?? { ...starter, after: 0, changed: false };
  showDraft();
  showState();
}

function replaceDraft(changes, state) {
  const to = languageOf(changes.name);
  if (to && to !== language()) changeLanguage(to);
  const old = draft;
  if (!drafts.setAside(old) && !confirm("This browser cannot keep your draft. Replace it anyway?")) return;
  draft = { ...draft, changed: false, ...changes };
  showDraft();
  changeDraft({}, state);
  listChoices();
  if (!old.changed || old.text === draft.text) return note();
  note("Your draft is kept under “Open…”.", actionButton("Go back to it", () => replaceDraft(old)));
}

async function contentsOf(upload) {
  const text = await (await askSite(`api/submissions/${upload.id}`)).text();
  // Opening an old version tells nothing of a teammate's newer one.
  return { text, name: upload.file, after: Math.max(draft.after, upload.id) };
}

async function openUpload(id) {
  try {
    await loadUploads();
    const upload = uploads.find((one) => one.id === id);
    replaceDraft(await contentsOf(upload), upload.version ? `Version ${upload.version}` : "As handed in");
    const question = byId("handed").querySelector(`.newer[data-upload="${id}"]`);
    question?.nextElementSibling.remove(); // its "Open it"
    question?.replaceWith(element("p", "", `You have opened ${upload.file}, which stays unless you replace it.`));
  } catch (error) {
    note(error.message);
  }
  byId("write").scrollIntoView();
}

const openButton = (upload) => (upload.editable ? actionButton("Open it", () => openUpload(upload.id)) : "");

let choices = new Map(); // what each option of "Open…" does

function listChoices() {
  const opening = [["The starter", () => replaceDraft(starterOf(language()), "The starter")]];
  // A version that was restored has several uploads, of which the newest stands for it.
  const versions = new Map(uploads.filter((one) => one.editable && one.version).map((one) => [one.version, one]));
  for (const one of [...versions.values()].sort((a, b) => b.id - a.id).slice(0, 10)) {
    opening.push([`Your ${nameOfUpload(one)}`, () => openUpload(one.id)]);
  }
  for (const one of drafts.aside()) opening.push([nameOfDraft(one), () => replaceDraft(one)]);
  choices = new Map(opening.map(([label, act]) => [new Option(label), act]));
  byId("open").replaceChildren(new Option("Open…", ""), ...choices.keys());
}

async function loadUploads() {
  const known = JSON.stringify(uploads);
  uploads = (await askForJson("api/me")).submissions;
  if (JSON.stringify(uploads) !== known) listChoices();
  const mine = byId("against").querySelector("[value=mine]");
  mine.hidden = mine.disabled = !playingUpload();
}

function tellOfNewer(upload) {
  const who = upload.id === drafts.sent() ? "from this browser" : "perhaps by a teammate";
  const words = `A newer upload, ${upload.file}, was handed in since you began this, ${who}.`;
  return [filled(element("p", "newer"), { "data-upload": upload.id }, [words]), openButton(upload)];
}

function tellOfOthers(upload) {
  const words = `This would replace ${upload.file}, which was handed in on ${timeOf(upload.at)}`;
  return [element("p", "", `${words} from elsewhere, perhaps by a teammate.`), openButton(upload)];
}

async function noticeUploads() {
  await loadUploads();
  if (isHandingIn || area.readOnly) return;
  if (newerUpload()) note(...tellOfNewer(newerUpload()));
  else if (byId("editor-note").querySelector(".newer")) note(); // it has been rejected since
}

/** Returns a function that makes what leads to a line of `text`, which the editor may hold. */
function pointerInto(text) {
  return (line) => {
    if (!line) return "";
    const source = text?.split("\n")[line - 1];
    if (source === undefined) return element("p", "", `The error is on line ${line} of that file.`);
    if (text === area.value) editor.markLine(line);
    const button = actionButton(`Go to line ${line}`, () => editor.goToLine(line));
    return element("div", "error-line", element("pre", "", source.trim()), button);
  };
}

const tryDraft = () => runTrial("the code in the editor", { file: draftFile() }, draft.text);

/** A refusal's first paragraph is the reason, and the rest is what the bot or its build printed. */
async function playDraft() {
  const box = byId("dealing");
  if (box.querySelector(".wait")) return;
  showWait(box, "Starting your bot…");
  try {
    const { id } = await askForJson("api/games", { file: draftFile() });
    box.replaceChildren();
    location.href = `play?game=${id}`;
  } catch (error) {
    const [message, ...printed] = error.message.split("\n\n");
    box.replaceChildren(refusal({ message }), printout("What it printed", printed.join("\n\n"), true));
  }
}

async function followUpload(id, text) {
  const box = byId("handed");
  const wait = (words) => showWait(box, words);
  wait("It has arrived, and is being checked…");
  const upload = await keepAsking(async () => {
    await loadUploads();
    return uploads.find((one) => one.id === id && one.state !== "waiting");
  }, wait);
  if (upload.state === "rejected") {
    box.replaceChildren(
      outcome("worse", "Rejected"),
      element("pre", "reason", upload.reason),
      playingUpload() ? element("p", "", `Your ${nameOfUpload(playingUpload())} plays on.`) : "",
      pointerInto(text)(upload.line),
      printout("The whole error", upload.output, false),
    );
    return;
  }
  const link = filled(element("a", "", "your versions"), { href: "#versions" }, []);
  const faults = upload.warning && [
    outcome("unsure", "Accepted, with faults"),
    element("p", "", upload.warning),
    pointerInto(text)(upload.line),
    printout("The whole error", upload.output, false),
  ];
  const results = element("p", "", "Its results will appear under ", link, ".");
  box.replaceChildren(...(faults ?? [outcome("better", "Accepted")]), results);
  if (text === draft.text) changeDraft({ changed: false }, "Handed in");
}

/**
 * Returns the id that `send` got, or nothing. If there is an upload newer than `after`, it only
 * asks, in the words of `tell`. A yes calls `again`, since the code may have changed by then.
 */
async function handIn({ box, after, tell, again, send }) {
  if (isHandingIn) return;
  isHandingIn = true;
  showWait(box, "Sending…");
  box.parentElement.scrollIntoView({ block: "nearest" });
  try {
    await loadUploads();
    const newer = newerUpload(after);
    if (!newer) {
      const { id } = await send({ after: newestId() });
      drafts.keepSent(id);
      return id;
    }
    const insist = actionButton("Replace it", () => again(newer.id));
    box.replaceChildren(outcome("unsure", "Not handed in yet"), ...tell(newer), insist);
  } catch (error) {
    box.replaceChildren(refusal(error));
  } finally {
    isHandingIn = false;
  }
}

/** For what takes the draft's place in the league. `agreed` is an upload that it may replace. */
async function handInHere(agreed, again, send) {
  const after = Math.max(agreed, draft.after);
  const id = await handIn({ box: byId("handed"), after, tell: tellOfNewer, again, send });
  if (!id) return;
  changeDraft({ after: id });
  note();
  return id;
}

const showRefusal = (error) => byId("handed").replaceChildren(refusal(error));

async function handInDraft(agreed = 0) {
  const [file, { text }] = [draftFile(), draft];
  const id = await handInHere(agreed, handInDraft, (fields) => askForJson("api/submissions", { ...fields, file }));
  if (id) await followUpload(id, text).catch(showRefusal);
}

/** The editor follows, or its next hand-in would bring back the code that was just given up. */
async function restoreUpload(old, agreed = 0) {
  const send = (fields) => askForJson(`api/submissions/${old}/restore`, fields);
  const id = await handInHere(agreed, (newer) => restoreUpload(old, newer), send);
  if (!id) return;
  const { editable, file } = uploads.find((one) => one.id === old);
  if (editable) await openUpload(old);
  else note(`The editor cannot open ${file}, so it still holds other code.`);
  await followUpload(id).catch(showRefusal);
}

/** A file was written outside the editor, so its writer is sure only of what this browser sent. */
async function handInFile(agreed = 0) {
  if (!byId("file").reportValidity()) return;
  const [[file], after] = [byId("file").files, Math.max(agreed, drafts.sent())];
  const send = (fields) => askForJson("api/submissions", { ...fields, file });
  if (!(await handIn({ box: byId("uploaded"), after, tell: tellOfOthers, again: handInFile, send }))) return;
  byId("upload").reset();
  byId("uploaded").replaceChildren();
  // A page that is loaded afresh brings in the new version's feedback by itself.
  location.hash = "versions";
  location.reload();
}

async function openFirst() {
  const stored = drafts.current();
  if (stored?.changed) {
    followOtherTab(stored);
    area.readOnly = byId("language").disabled = false;
    return noticeUploads();
  }
  await keepAsking(() => loadUploads().then(() => true), note);
  // What was handed in from the editor counts even while it is being checked.
  const isOwn = (one) => one.state === "waiting" && one.id === stored?.after;
  const latest = uploads.findLast((one) => one.state === "accepted" || isOwn(one));
  // The language that was chosen last stays, unless something has been handed in since.
  const chosen = stored && !(latest?.id > stored.after) && languageOf(stored.name);
  const opens = latest?.editable && (!chosen || chosen === languageOf(latest.file));
  const first = opens ? await contentsOf(latest) : chosen ? starterOf(chosen) : starter;
  if (draft.changed) return; // another tab has written in the meantime
  const { name } = languageOf(first.name) ?? language();
  const left = drafts.left()[name];
  draft = left?.changed ? left : { ...draft, ...first, after: latest?.id ?? 0 };
  showDraft();
  showState(opens ? (isOwn(latest) ? "As handed in" : "Your latest accepted bot") : "The starter");
  if (draft.changed) {
    changeDraft({});
    drafts.leave(name, undefined);
    return noticeUploads();
  }
  if (newerUpload()) note(...tellOfNewer(newerUpload()));
  else if (latest && !latest.editable) note(`The editor cannot open ${latest.file}, so this is the starter.`);
  else note();
}

area.addEventListener("input", () => {
  changeDraft({ text: area.value, changed: true });
  if (byId("handed").querySelector(".better")) byId("handed").replaceChildren(); // that was other code
});
area.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
  event.preventDefault(); // a draft is saved already
  if (event.key === "Enter") tryDraft();
});
byId("open").addEventListener("change", ({ target }) => {
  const act = choices.get(target.selectedOptions[0]);
  target.selectedIndex = 0;
  act?.();
});
byId("language").addEventListener("change", ({ target }) => {
  changeLanguage(languages.find((one) => one.name === target.value));
  for (const box of ["trial", "handed"]) byId(box).querySelector(".error-line")?.remove(); // of other code
});
byId("try").addEventListener("click", tryDraft);
byId("play-draft").addEventListener("click", playDraft);
byId("hand-it-in").addEventListener("click", () => handInDraft());
byId("upload")?.addEventListener("submit", (event) => {
  event.preventDefault();
  handInFile();
});
byId("try-file")?.addEventListener("click", () => {
  const [file] = byId("file").files;
  if (byId("file").reportValidity()) runTrial(file.name, { file });
});
byId("uploads").addEventListener("renewed", () => noticeUploads().catch(() => {})); // live.js tells of silence
byId("uploads").addEventListener("click", ({ target }) => {
  const { open, try: tried, restore } = target.closest("button")?.dataset ?? {};
  if (open) openUpload(Number(open));
  if (restore) restoreUpload(Number(restore));
  if (!tried) return;
  const upload = uploads.find((one) => one.id === Number(tried));
  runTrial(upload ? nameOfUpload(upload) : "that upload", { submission: tried });
});
byId("sign-out").addEventListener("submit", (event) => {
  const question = "Signing out clears your drafts from this computer. Only what you handed in is kept. Sign out?";
  const unsent = [draft, ...Object.values(drafts.left()), ...drafts.aside()].some((one) => one?.changed);
  if (unsent && !confirm(question)) event.preventDefault();
});
byId("sign-out").addEventListener("done", drafts.clear);
addEventListener("signed-out", () => (isSignedOut = true));
addEventListener("beforeunload", (event) => {
  if (!isSignedOut && ((draft.changed && !isSaved) || !drafts.allStored())) event.preventDefault();
});
new IntersectionObserver(
  (seen) => byId("write").classList.toggle("in-view", seen.at(-1).isIntersecting),
  { rootMargin: "-50% 0px -49%" },
).observe(byId("write"));

byId("workspace").classList.remove("unscripted");
byId("try-file")?.removeAttribute("hidden");
showDraft();
listChoices();
renewRivals();
byId("rivals").addEventListener("renewed", renewRivals);
const challenged = takeChallenge();
openFirst()
  .catch((error) => note(error.message))
  .finally(() => (area.readOnly = byId("language").disabled = false))
  .then(() => (challenged ? startChallenge(challenged) : resumeTrial()));
