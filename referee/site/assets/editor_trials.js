// Starts a trial, and shows the wait and then the answer.

const VERDICTS = { better: "Better than", worse: "Worse than", unsure: "Too close to call against" };
let latestTrial = 0; // only the one asked for last is shown

function trialAnswer(trial, pointer) {
  const against = trial.against === "mine" ? "your playing bot" : trial.against.replace(/^sample:/, "");
  const broken = trial.state === "failed" || trial.faults > 0;
  let heading = outcome(trial.verdict, `${VERDICTS[trial.verdict]} ${against}`);
  if (!trial.verdict) heading = outcome("unsure", "Too few hands to tell");
  if (broken) heading = outcome("worse", trial.faults || trial.line ? "Your bot went wrong" : "The trial did not finish");
  const unbuilt = trial.reason?.startsWith("build failed");
  if (unbuilt) heading = outcome("worse", "Your bot did not build");
  const links = trial.watch.map(({ label, url }) =>
    filled(element("a", "", label), { href: url, target: "_blank" }, []),
  );
  return [
    heading,
    element("p", "", trial.summary),
    pointer(trial.line),
    links.length ? element("div", "chips", element("b", "", "Watch"), ...links) : "",
    printout(`What ${unbuilt ? "the compiler" : "your bot"} printed`, trial.log, unbuilt || (broken && !trial.line)),
  ];
}

/** `start` returns the trial's id. `text` is the code that is tried, if that came from the editor. */
async function showTrial(what, text, start) {
  const [box, mine] = [byId("trial"), ++latestTrial];
  const wait = (words) => mine === latestTrial && showWait(box, words);
  let answer;
  try {
    const id = await start();
    if (mine === latestTrial) drafts.keepTrial({ id, what, text });
    const trial = await keepAsking(async () => {
      const now = await askForJson(`api/trials/${id}`);
      if (now.state !== "waiting" || mine !== latestTrial) return now;
      const ahead = now.ahead === 1 ? "1 trial is" : `${now.ahead} trials are`;
      wait(now.ahead ? `Waiting: ${ahead} ahead of yours…` : `Playing ${what}. This takes a few seconds…`);
    }, wait);
    if (mine !== latestTrial) return;
    const tried = text === undefined || text === draft.text ? what : "an earlier draft";
    answer = [...trialAnswer(trial, pointerInto(text)), element("p", "tried", `This was a trial of ${tried}.`)];
  } catch (error) {
    answer = [refusal(error)];
  }
  if (mine !== latestTrial) return;
  box.replaceChildren(...answer);
  if (document.activeElement === byId("try")) byId("trying").scrollIntoView({ block: "nearest" });
}

/** `fields` name the bot. */
function runTrial(what, fields, text) {
  showWait(byId("trial"), `Sending ${what}…`);
  byId("trying").scrollIntoView({ block: "nearest" });
  const against = byId("against").value;
  showTrial(what, text, async () => (await askForJson("api/trials", { ...fields, against })).id);
}

/** After a reload, the latest trial is shown again, unless the site has cleared it away. */
async function resumeTrial() {
  const { id, what, text } = drafts.trial() ?? {};
  const isKept = id && (await askSite(`api/trials/${id}`).catch(() => null));
  if (isKept && !latestTrial) showTrial(what, text, () => id);
}
