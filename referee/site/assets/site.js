byId("file")?.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.megabytes);
  const tooLarge = target.files[0]?.size > most * 1024 * 1024;
  const advice = "Leave out what a build makes, such as target/, and .git/.";
  target.setCustomValidity(tooLarge ? `The limit for an upload is ${most} MB. ${advice}` : "");
});

let visitor; // who is signed in here, once the site has said

/** A rival's page is the same for everybody, so only the site can say who is looking. */
async function offerChallenge() {
  const offer = byId("challenge");
  if (!offer) return;
  const { rival, root } = offer.dataset;
  offer.querySelector("button").addEventListener("click", () => {
    // It does not go in the address, or a link on another site could start a trial.
    sessionStorage.setItem("referee challenge", rival);
    location.assign(`${root}me#write`);
  });
  // It is asked once, so that a renewed button is shown before live.js gives it back the focus.
  visitor ??= await fetch(`${root}api/visitor`).then(answerIn).catch(() => undefined);
  offer.hidden = !visitor?.entry || visitor.entry === rival;
}

byId("headline")?.addEventListener("renewed", offerChallenge);
offerChallenge();
