// Starts a trial, and shows its answer as it fills in.
//
// Each part is made once and then changed in place, and a part that may grow lies below those that
// can be clicked. So nothing loses the focus, or moves from under a pointer.

const VERDICTS = { better: "Better than", worse: "Worse than", unsure: "Too close to call against" };
const HOW_TO_READ = "The true gap is likely to be inside the band, which narrows with more hands. The dashed line is a tie. The verdict comes last.";
const MS_FOR_A_PRESS = 1500;
let latestTrial = 0; // only the one asked for last is shown
let underWay = null; // what that one tries, until it ends
let latestId = Promise.resolve(0); // of the last that the site took from this page
let sayWhatWasTried = () => {}; // again, when the draft has changed
let released = Promise.resolve();

/** A screen reader hears only this: that a trial began, any trouble, and how it ended. */
const announce = (words) => setText(byId("trial-news"), words);

/** Quick while one student watches the first hands, and slower in a queue or on a busy site. */
function msUntilNextLook(msSoFar, ahead, msToAnswer) {
  return Math.min(MS_AT_MOST, Math.max(80, msSoFar / 10, 100 * ahead, 2 * msToAnswer));
}

const opponentIn = ({ against }) => (against === "mine" ? "your playing bot" : against.replace(/^sample:/, ""));
const isBroken = (trial) => trial.state === "failed" || trial.faults > 0;
const isUnbuilt = (trial) => Boolean(trial.reason?.startsWith("build failed"));

/** Its kind, and its words. */
function headingOf(trial) {
  if (isUnbuilt(trial)) return ["worse", "Your bot did not build"];
  if (isBroken(trial) && trial.state === "waiting") return ["worse wait", "It went wrong. Playing on…"];
  if (isBroken(trial)) return ["worse", trial.faults || trial.line ? "Your bot went wrong" : "The trial did not finish"];
  if (trial.verdict) return [trial.verdict, `${VERDICTS[trial.verdict]} ${opponentIn(trial)}`];
  if (trial.state !== "waiting") return ["unsure", "Too few hands to tell"];
  if (!trial.ahead) return ["wait", `Playing ${opponentIn(trial)}…`];
  return ["wait", `Waiting behind ${trial.ahead} ${trial.ahead === 1 ? "trial" : "trials"}…`];
}

/** A link stays where it is once shown, since the site keeps every hand that it has offered. */
function offerHands(row, watch) {
  for (const { label, url } of watch) {
    let link = [...row.children].find((one) => one.getAttribute("aria-label") === label);
    link ??= row.appendChild(element("a", "", label.replace(/ hand$/, "")));
    filled(link, { href: url, target: "_blank", "aria-label": label }, []);
  }
}

/** Empties the box for a new trial. `text` is the code that is tried, if that came from the editor. */
function trialView(what, text) {
  const box = byId("trial");
  const links = element("div", "chips");
  const watching = element("div", "watch", element("b", "", "Watch a hand"), links);
  const [heading, words] = [element("p", "outcome wait", "Starting…"), element("p", "words")];
  const tried = element("p", "tried");
  let rival = ""; // whose version may not be the one that is playing by now
  sayWhatWasTried = () => {
    const isCurrent = text === undefined || text === draft.text;
    setText(tried, `A trial of ${isCurrent ? what : "an earlier draft"}${rival}.`);
  };
  sayWhatWasTried();
  let [chart, pointer, printed] = [];
  watching.hidden = true;
  // The last answer's room is kept meanwhile, or all that is below would jump up and down again.
  box.style.minHeight = latestTrial ? `${box.offsetHeight}px` : "";
  box.replaceChildren(watching, heading, words, tried);
  announce("The trial has begun.");

  function say(kind, title) {
    heading.className = `outcome ${kind}`;
    setText(heading, title);
  }

  function showLog(trial) {
    const title = `What ${isUnbuilt(trial) ? "the compiler" : "your bot"} printed`;
    if (printed) setText(printed.querySelector("pre"), trial.log);
    else words.after((printed = printout(title, trial.log, false)));
    const isAllThereIs = isUnbuilt(trial) || (isBroken(trial) && !trial.line);
    if (printed && isAllThereIs && trial.state !== "waiting") printed.open = true;
  }

  function show(trial) {
    const [hasEnded, broken] = [trial.state !== "waiting", isBroken(trial)];
    const hasPlayed = trial.hands > 0 || trial.watch.length > 0;
    const isNew = hasPlayed && watching.hidden;
    rival = trial.against_version ? ` against version ${trial.against_version} of ${trial.against}` : "";
    sayWhatWasTried();
    watching.hidden = !hasPlayed;
    offerHands(links, trial.watch);
    if (isNew && !broken) watching.after((chart = gapChart(opponentIn(trial), box.dataset.zero)).node);
    chart?.show(trial);
    say(...headingOf(trial));
    if (trial.line && !pointer) heading.after((pointer = pointerInto(text)(trial.line)));
    setText(words, hasEnded ? trial.summary : broken ? (trial.fault_text ?? "") : chart ? HOW_TO_READ : "");
    showLog(trial);
    if (hasEnded || broken) announce(`${heading.textContent}. ${words.textContent}`);
    else if (isNew) announce("The first hands are ready to watch.");
    if (hasEnded) box.style.minHeight = "";
    const isNews = isNew || (hasEnded && !chart);
    if (isNews && document.activeElement === byId("try")) byId("trying").scrollIntoView({ block: "nearest" });
  }

  function showSilence(said) {
    say("unsure", "No answer yet");
    setText(words, said);
    announce(said);
  }

  function refuse(error) {
    box.style.minHeight = "";
    box.replaceChildren(refusal(error));
    announce(error.message);
  }

  return { show, showSilence, refuse };
}

/** `start` takes the id of the trial that this one replaces, and returns this one's. */
async function showTrial({ what, text, choices }, start) {
  const view = trialView(what, text);
  const mine = ++latestTrial;
  const isLatest = () => mine === latestTrial;
  const replaced = latestId;
  const started = replaced.then(start);
  latestId = started.catch(() => replaced);
  underWay = { text, choices };
  try {
    const id = await started;
    if (isLatest()) drafts.keepTrial({ id, what, text, choices });
    const began = performance.now();
    let ms;
    const look = async () => {
      if (!isLatest()) return true;
      const asked = performance.now();
      ms = MS_AT_MOST; // unless the site answers
      const trial = await askForJson(`api/trials/${id}`);
      ms = msUntilNextLook(asked - began, trial.ahead ?? 0, performance.now() - asked);
      await released;
      if (isLatest()) view.show(trial);
      return trial.state !== "waiting";
    };
    await keepAsking(look, (said) => isLatest() && view.showSilence(said), () => ms);
  } catch (error) {
    if (isLatest()) view.refuse(error);
  }
  if (isLatest()) underWay = null;
}

/** `fields` name the bot. Asking again for the trial that is under way starts nothing. */
function runTrial(what, fields, text) {
  const against = byId("against").value;
  const savedAt = text === undefined && fields.file?.lastModified;
  const choices = JSON.stringify([against, fields.file?.name ?? Number(fields.submission), savedAt]);
  const start = async (replaces) => (await askForJson("api/trials", { ...fields, against, replaces })).id;
  if (underWay?.choices !== choices || underWay.text !== text) showTrial({ what, text, choices }, start);
  byId("trying").scrollIntoView({ block: "nearest" });
}

/** After a reload, the latest trial is shown again, unless the site has cleared it away. */
async function resumeTrial() {
  const { id, ...tried } = drafts.trial() ?? {};
  const isKept = id && (await askSite(`api/trials/${id}`).catch(() => null));
  if (isKept && !latestTrial) showTrial(tried, () => id);
}

// A click is lost if its target moves or changes between the press and the release.
addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("a, button, summary")) return;
  const clicked = new Promise((done) => addEventListener("click", () => setTimeout(done), { once: true }));
  released = Promise.race([clicked, pause(MS_FOR_A_PRESS)]);
});
