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

/** `fields` name the bot, and `pointer` makes what leads to a line of it. */
async function runTrial(what, fields, pointer) {
  const [box, mine] = [byId("trial"), ++latestTrial];
  const wait = (words) => mine === latestTrial && showWait(box, words);
  wait(`Sending ${what}…`);
  byId("trying").scrollIntoView({ block: "nearest" });
  let answer;
  try {
    const { id } = await askForJson("api/trials", { ...fields, against: byId("against").value });
    const trial = await keepAsking(async () => {
      const now = await askForJson(`api/trials/${id}`);
      if (now.state !== "waiting" || mine !== latestTrial) return now;
      const ahead = now.ahead === 1 ? "1 trial is" : `${now.ahead} trials are`;
      wait(now.ahead ? `Waiting: ${ahead} ahead of yours…` : `Playing ${what}. This takes a few seconds…`);
    }, wait);
    if (mine !== latestTrial) return;
    answer = [...trialAnswer(trial, pointer), element("p", "tried", `This was a trial of ${what}.`)];
  } catch (error) {
    answer = [refusal(error)];
  }
  if (mine !== latestTrial) return;
  box.replaceChildren(...answer);
  if (document.activeElement === byId("try")) byId("trying").scrollIntoView({ block: "nearest" });
}
