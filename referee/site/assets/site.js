byId("file")?.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.megabytes);
  const tooLarge = target.files[0]?.size > most * 1024 * 1024;
  target.setCustomValidity(tooLarge ? `The limit for an upload is ${most} MB.` : "");
});
