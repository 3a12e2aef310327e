/** Returns a function that sorts it by a heading, in a given order. */
function makeSortable(table) {
  const body = table.tBodies[0];
  const inRankOrder = [...body.rows];
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;

  function sortBy(heading, order) {
    const way = order === "ascending" ? 1 : -1;
    table.querySelector("[aria-sort]").removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    const compare = (...rows) => {
      const cells = rows.map((row) => row.cells[heading.cellIndex]);
      const [a, b] = cells.map((cell) => cell.dataset.value);
      if (a === undefined) return way * byName(cells[0].textContent, cells[1].textContent);
      return a === "" || b === "" ? (a === "") - (b === "") : way * (a - b);
    };
    body.append(...[...inRankOrder].sort(compare));
  }

  for (const heading of table.querySelectorAll("[data-first]")) {
    heading.addEventListener("click", () => {
      const flipped = { ascending: "descending", descending: "ascending" };
      sortBy(heading, flipped[heading.getAttribute("aria-sort")] ?? heading.dataset.first);
    });
  }
  return sortBy;
}

/** The whole heat map is one stop for Tab, and the arrow keys move within it. */
function makeExplorable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  const placeOf = (cell) => [cell.parentNode.sectionRowIndex, cell.cellIndex - 1];
  const nameAt = (place) => element("bdi", "", rows[place].querySelector("bdi").textContent);
  let current = rows[0].cells[2];
  current.tabIndex = 0;

  function tell({ target: cell }) {
    if (cell.tagName !== "TD") return;
    const [row, column] = placeOf(cell);
    const unclear = cell.matches(".unclear") ? ", which is too close to call" : "";
    const told = cell.title ? cell.title + unclear : "no series in common";
    const words = row === column ? [] : [" against ", nameAt(column), `: ${told}.`];
    byId("pair-told").replaceChildren(nameAt(row), ...words);
  }

  function moveTo(cell) {
    if (cell?.tagName !== "TD") return;
    current.removeAttribute("tabindex");
    current = cell;
    cell.tabIndex = 0;
    cell.focus();
  }

  body.addEventListener("pointerover", tell);
  body.addEventListener("focusin", tell);
  body.addEventListener("click", ({ target }) => moveTo(target));
  body.addEventListener("keydown", (event) => {
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [[row, column], [down, across]] = [placeOf(current), steps[event.key]];
    moveTo(rows[row + down]?.cells[column + across + 1]);
  });
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll("table.heat").forEach(makeExplorable);
for (const link of document.querySelectorAll("a.fault")) {
  link.addEventListener("click", () => byId(link.hash.slice(1))?.setAttribute("open", ""));
}
