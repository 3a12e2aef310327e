withData("gaps", ({ bots, met }) => {
  const picker = byId("opponents-of");
  const cell = (label, className, ...children) =>
    filled(element("td", className, ...children), label ? { "data-label": label } : {}, []);

  function row([place, lean, gap, span, series, ends]) {
    const [, rank, name] = bots[place];
    const [low, middle, high] = ends.map((end) => `${end}%`);
    const bar = shape(
      "svg",
      { "aria-hidden": true },
      shape("line", { x1: "50%", x2: "50%", y2: "100%" }),
      shape("line", { class: "span", x1: low, x2: high, y1: "50%", y2: "50%" }),
      shape("circle", { cx: middle, cy: "50%", r: 4 }),
    );
    return element(
      "tr",
      lean,
      cell("", "quiet", rank),
      filled(element("th"), { scope: "row" }, [botName(name)]),
      cell("", "gap", gap),
      cell("", "plot", bar),
      cell("", "quiet", span),
      cell("series", "quiet", series.toLocaleString("en")),
    );
  }

  function list() {
    const rows = met[picker.value];
    const [, , name] = bots.find(([entry]) => String(entry) === picker.value);
    const leaning = (side) => rows.filter(([, lean]) => lean === side);
    const whom = (some) => (some.length === 1 ? bots[some[0][0]][2] : `${some.length} bots`);
    const [won, lost] = [leaning("ahead"), leaning("behind")];
    const clear = [won.length && `beat ${whom(won)}`, lost.length && `lost to ${whom(lost)}`];
    const unclear = rows.length - won.length - lost.length;
    const others = unclear === 1 ? "other result is" : `other ${unclear} results are`;
    let words = ` ${clear.filter(Boolean).join(" and ")}.`;
    if (!rows.length) words = " has met nobody yet.";
    else if (unclear === rows.length) words = " has only results that are too close to call.";
    else if (unclear) words += ` Its ${others} too close to call.`;
    byId("opponents-told").replaceChildren(element("bdi", "", name), words);
    byId("opponents-rows").replaceChildren(...rows.map(row));
  }

  function follow() {
    const [, entry] = location.hash.match(/^#opponents-(\d+)$/) ?? [];
    if (!Object.hasOwn(met, entry)) return;
    picker.value = entry;
    list();
    byId("opponents").scrollIntoView();
    picker.focus({ preventScroll: true });
  }

  for (const [entry, rank, name] of bots.filter(([entry]) => Object.hasOwn(met, entry))) {
    picker.append(new Option(`${rank}. ${shortened(name, 20)}`, entry));
  }
  picker.addEventListener("change", () => {
    list();
    history.replaceState(null, "", `#opponents-${picker.value}`);
  });
  byId("gaps").addEventListener("renewed", ({ target }) => {
    ({ bots, met } = JSON.parse(target.textContent));
    list();
  });
  list();
  onAddress(follow);
});
