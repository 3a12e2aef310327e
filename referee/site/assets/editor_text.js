// A textarea that edits code. Its own text is transparent, and lies over a coloured copy.

const STRAIGHT = { "‘": "'", "’": "'", "“": '"', "”": '"' };

function codeEditor(area) {
  const [backdrop, numbers, mark] = ["code-backdrop", "line-numbers", "marked-line"].map(byId);
  const lineStart = (at) => (at ? area.value.lastIndexOf("\n", at - 1) + 1 : 0);
  const lineEnd = (at) => `${area.value}\n`.indexOf("\n", at);
  const beforeCaret = () => area.value.slice(lineStart(area.selectionStart), area.selectionStart);
  const lineHeight = () => parseFloat(getComputedStyle(area).lineHeight);
  const step = () => stepOf(area.value);
  let grammar = UNKNOWN_SYNTAX;
  let leaving = false; // Escape was the last key, so Tab moves the focus

  function follow() {
    backdrop.style.translate = `${-area.scrollLeft}px ${-area.scrollTop}px`;
    numbers.style.translate = `0 ${-area.scrollTop}px`;
  }

  function paint() {
    byId("coloured").replaceChildren(coloured(area.value, grammar));
    numbers.textContent = area.value.split("\n").map((_, at) => at + 1).join("\n");
    mark.hidden = true;
    follow();
  }

  // No other way of changing a textarea is recorded for Undo.
  const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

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
      // Chromium does not scroll to the caret after text that a script typed.
      const below = (area.value.slice(0, area.selectionEnd).split("\n").length + 1) * lineHeight();
      area.scrollTo(0, Math.max(area.scrollTop, below - area.clientHeight));
    } else if (inputType === "insertText" && Object.hasOwn(STRAIGHT, data)) type(STRAIGHT[data]);
    else if (inputType === "insertText" && data === "}" && /^[ \t]+$/.test(before) && !grammar.ends) {
      area.setSelectionRange(caret - before.length, area.selectionEnd);
      type(`${outdented(before, step())}}`);
    } else if (inputType === "deleteContentBackward" && inIndent) {
      area.setSelectionRange(caret - (before.length % step().length || step().length), caret);
      type("");
    } else return;
    event.preventDefault();
  });
  area.addEventListener("input", paint);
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
    mark.hidden = false;
    mark.style.setProperty("--above", line - 1);
    area.scrollTo(0, line * lineHeight() - area.clientHeight / 2);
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
