// A textarea that edits code. Its own text is transparent, and lies over a coloured copy.

/** `onMend` is given the names of the unseen faults that were just mended. */
function codeEditor(area, onMend) {
  const [backdrop, numbers, mark, ruler] = ["code-backdrop", "line-numbers", "marked-line", "ruler"].map(byId);
  const lineStart = (at) => (at ? area.value.lastIndexOf("\n", at - 1) + 1 : 0);
  const lineEnd = (at) => `${area.value}\n`.indexOf("\n", at);
  const beforeCaret = () => area.value.slice(lineStart(area.selectionStart), area.selectionStart);
  const lineHeight = () => parseFloat(getComputedStyle(area).lineHeight);
  const step = () => stepOf(area.value);
  let grammar = UNKNOWN_SYNTAX;
  let marked = 0; // the line with an error
  let leaving = false; // Escape was the last key, so Tab moves the focus

  function follow() {
    backdrop.style.translate = numbers.style.translate = `0 ${-area.scrollTop}px`;
  }

  /** A long line wraps. The ruler has an unseen copy of each, which tells how many rows it takes. */
  function layOut() {
    backdrop.style.right = `${area.offsetWidth - area.clientWidth}px`; // the scroll bar's width
    const row = lineHeight();
    const breaks = (line) => "\n".repeat(Math.round(line.offsetHeight / row));
    numbers.textContent = [...ruler.children].map((line, at) => at + 1 + breaks(line)).join("");
    const line = ruler.children[marked - 1];
    mark.hidden = !line;
    if (line) Object.assign(mark.style, { top: `${line.offsetTop}px`, height: `${line.offsetHeight}px` });
    follow();
  }

  function paint() {
    byId("coloured").replaceChildren(coloured(area.value, grammar));
    ruler.replaceChildren();
    for (const line of area.value.split("\n")) ruler.append(element("div", "", line));
    marked = 0;
    layOut();
  }

  // No other way of changing a textarea is recorded for Undo.
  function type(text) {
    // Chromium sends an event for each line, and every one would paint and save the whole text.
    const swallow = (event) => event.stopPropagation();
    addEventListener("input", swallow, { capture: true });
    const typed = document.execCommand(text ? "insertText" : "delete", false, text);
    removeEventListener("input", swallow, { capture: true });
    if (typed) area.dispatchEvent(new InputEvent("input", { bubbles: true }));
  }

  /** Types `added`, if the text would then have unseen faults, and mends them in the same edit. */
  function typeMended(added) {
    const { value, selectionStart: start, selectionEnd: end } = area;
    const raw = value.slice(0, start) + added.replace(/\r\n?/g, "\n");
    // Older quotes are left alone, since a half-typed string makes code of what follows it.
    const before = value.slice(0, start) + withStraightQuotes(raw, grammar).slice(start);
    const faults = unseenFaults(before + value.slice(end), grammar);
    if (before !== raw) faults.push({ name: "curly quotes", mend: (text) => text });
    if (!faults.length) return false;
    const mended = (text) => faults.reduce((part, { mend }) => mend(part), text);
    const whole = mended(before + value.slice(end));
    // Only what differs is typed, so that the view stays near it.
    const from = whole.startsWith(value.slice(0, start)) ? start : 0;
    const kept = whole.slice(from).endsWith(value.slice(end)) ? value.length - end : 0;
    area.setSelectionRange(from, value.length - kept);
    if (whole !== value) type(whole.slice(from, whole.length - kept));
    area.setSelectionRange(mended(before).length, mended(before).length);
    showCaret();
    onMend(faults.map(({ name }) => name));
    return true;
  }

  /** Chromium does not scroll to the caret after text that a script typed. */
  function showCaret() {
    const line = ruler.children[area.value.slice(0, area.selectionEnd).split("\n").length - 1];
    const below = line.offsetTop + line.offsetHeight + lineHeight();
    area.scrollTo(0, Math.min(line.offsetTop, Math.max(area.scrollTop, below - area.clientHeight)));
  }

  function shiftLines(change) {
    const { selectionStart: start, selectionEnd: end, value } = area;
    const [from, to] = [lineStart(start), lineEnd(end > start ? end - 1 : end)];
    const shifted = value.slice(from, to).split("\n").map(change).join("\n");
    if (shifted === value.slice(from, to)) return;
    area.setSelectionRange(from, to);
    type(shifted);
    const caret = Math.max(from, start + shifted.length - (to - from));
    area.setSelectionRange(...(start === end ? [caret, caret] : [from, from + shifted.length]));
  }

  const edits = {
    indent: () => shiftLines((line) => step() + line),
    outdent: () => shiftLines((line) => outdented(line, step())),
    undo: () => document.execCommand("undo"),
  };

  area.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !leaving && !event.ctrlKey && !event.altKey && !area.readOnly) {
      event.preventDefault();
      if (event.shiftKey) edits.outdent();
      else if (area.selectionStart < area.selectionEnd) edits.indent();
      else type(step().slice(beforeCaret().length % step().length));
    }
    if (event.key !== "Shift") leaving = event.key === "Escape";
  });
  // A phone's keyboard does not say which key was pressed, but it does say what that will do.
  area.addEventListener("beforeinput", (event) => {
    if (!event.cancelable || area.readOnly) return;
    const { inputType, data } = event;
    const [before, caret] = [beforeCaret(), area.selectionStart];
    const inIndent = caret === area.selectionEnd && /^ +$/.test(before);
    if (inputType === "insertLineBreak") {
      type(`\n${indentAfter(before, step(), grammar)}`);
      showCaret();
    } else if (inputType === "insertText" && Object.hasOwn(STRAIGHT, data)) type(STRAIGHT[data]);
    else if (inputType === "insertText" && data === "}" && /^[ \t]+$/.test(before) && !grammar.ends) {
      area.setSelectionRange(caret - before.length, area.selectionEnd);
      type(`${outdented(before, step())}}`);
    } else if (inputType === "deleteContentBackward" && inIndent) {
      area.setSelectionRange(caret - (before.length % step().length || step().length), caret);
      type("");
    } else if (!["insertText", "insertFromPaste"].includes(inputType) || !data || !typeMended(data)) return;
    event.preventDefault();
  });
  area.addEventListener("input", ({ inputType }) => {
    paint();
    // Where dropped text lands is known only now. It is left selected.
    if (inputType === "insertFromDrop") typeMended(area.value.slice(area.selectionStart, area.selectionEnd));
  });
  new ResizeObserver(layOut).observe(area.closest(".editor"));
  area.addEventListener("scroll", follow);
  area.addEventListener("blur", () => (leaving = false));
  for (const key of byId("touch-keys").children) {
    key.addEventListener("mousedown", (event) => event.preventDefault()); // the keyboard stays up
    key.addEventListener("click", () => {
      area.focus();
      if (key.dataset.edit) edits[key.dataset.edit]();
      else type(key.textContent);
    });
  }

  function markLine(line) {
    marked = line;
    layOut();
    area.scrollTo(0, mark.offsetTop + lineHeight() - area.clientHeight / 2);
  }

  paint();
  return {
    markLine,
    show(text, language) {
      grammar = SYNTAXES.get(language) ?? UNKNOWN_SYNTAX;
      if (text !== area.value) area.value = text;
      paint();
    },
    goToLine(line) {
      const end = area.value.split("\n").slice(0, line).join("\n").length;
      area.setSelectionRange(end, end);
      area.focus({ preventScroll: true });
      area.scrollIntoView({ block: "center" });
      markLine(line);
    },
  };
}
