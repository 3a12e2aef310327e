// The staff's page of people, and the button that copies a link.

function showLinks(heading, link, notices = []) {
  byId("links-notices").textContent = notices.join(" ");
  byId("links-notices").hidden = !notices.length;
  byId("links-for").textContent = heading;
  byId("one-link").firstElementChild.textContent = link;
  byId("one-link").hidden = !link;
  byId("many-links").hidden = Boolean(link);
  byId("links-made").showModal();
}

if (byId("links-made")) {
  byId("links-made").addEventListener("close", () => location.reload());
  addEventListener("answered", (event) => {
    const { link, id, name, notices } = event.detail;
    if (!link) return;
    event.preventDefault();
    showLinks(`The link for ${event.target.dataset.whose || id || name}`, link, notices);
  });
}
for (const button of document.querySelectorAll(".given-link [data-copy]")) {
  button.addEventListener("click", async () => {
    const link = button.previousElementSibling;
    getSelection().selectAllChildren(link);
    // A site without HTTPS has no clipboard.
    const copied = await navigator.clipboard?.writeText(link.textContent).then(() => true, () => false);
    if (copied || document.execCommand("copy")) button.textContent = "Copied";
  });
}
