/** Shows the start of a long table, or the rows whose names hold what was typed. */
function makeSearchable(finder) {
  const FEW_ROWS = 20;
  const FIRST_ROWS = 100; // as in the style of .shortened
  const section = finder.closest("section");
  const [box, told, more] = finder.children;
  let whole = false;

  function show() {
    const table = section.querySelector("table");
    const [rows, wanted] = [[...table.tBodies[0].rows], asTyped(box.value)];
    for (const row of rows) {
      row.hidden = !asTyped(row.querySelector(".name").textContent).includes(wanted);
    }
    const cut = !wanted && !whole && rows.length > FIRST_ROWS;
    table.classList.toggle("shortened", cut);
    finder.hidden = !wanted && rows.length <= FEW_ROWS;
    more.hidden = !cut;
    const all = `of ${rows.length.toLocaleString("en")} bots`;
    const found = rows.filter((row) => !row.hidden).length.toLocaleString("en");
    const words = wanted ? `Found ${found} ${all}.` : cut ? `The first ${FIRST_ROWS} ${all}.` : "";
    if (told.textContent !== words) told.textContent = words; // so that it is read out once
  }

  box.addEventListener("input", show);
  more.addEventListener("click", () => {
    whole = true;
    show();
  });
  section.addEventListener("renewed", show, { capture: true }); // it does not bubble
  show();
}

document.querySelectorAll(".finder").forEach(makeSearchable);
