byId("file")?.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.megabytes);
  const tooLarge = target.files[0]?.size > most * 1024 * 1024;
  const advice = "Leave out what a build makes, such as target/, and .git/.";
  target.setCustomValidity(tooLarge ? `The limit for an upload is ${most} MB. ${advice}` : "");
});
