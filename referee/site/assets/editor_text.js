// A textarea that edits Python. Its own text is transparent, and lies over a coloured copy.

const INDENT = "    ";
const MOST_COLOURED = 100_000; // characters. Past that, typing would lag
const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from " +
  "global if import in is lambda nonlocal not or pass raise return try while with yield";
const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)/,
    new RegExp(`\\b(?<keyword>${KEYWORDS.replaceAll(" ", "|")})\\b`),
    /\b(?<constant>\d[\w.]*|True|False|None)\b/,
    /\b(?<call>\w+)(?=\()/,
  ]
    .map((one) => one.source)
    .join("|"),
  "g",
);
const STRAIGHT = { "‘": "'", "’": "'", "“": '"', "”": '"' };

function colouredPython(text) {
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const found of text.length > MOST_COLOURED ? [] : text.matchAll(TOKENS)) {
    const kind = Object.keys(found.groups).find((name) => found.groups[name]);
    pieces.append(text.slice(done, found.index), element("span", `py-${kind}`, found[0]));
    done = found.index + found[0].length;
  }
  pieces.append(text.slice(done));
  return pieces;
}

/** The indentation of a new line, given what stands before the caret on this one. */
function indentAfter(line) {
  const [indent] = line.match(/^[ \t]*/);
  const code = line.replace(TOKENS, (token) => (token[0] === "#" ? "" : token)).trim();
  if (/[:([{]$/.test(code)) return indent + (indent.endsWith("\t") ? "\t" : INDENT);
  const ends = /^(return|raise|pass|break|continue)\b/.test(code) && !code.endsWith(",");
  return ends ? indent.replace(/( {1,4}|\t)$/, "") : indent;
}

function codeEditor(area) {
  const [backdrop, numbers, mark] = ["code-backdrop", "line-numbers", "marked-line"].map(byId);
  const lineStart = (at) => (at ? area.value.lastIndexOf("\n", at - 1) + 1 : 0);
  const lineEnd = (at) => `${area.value}\n`.indexOf("\n", at);
  const beforeCaret = () => area.value.slice(lineStart(area.selectionStart), area.selectionStart);
  const lineHeight = () => parseFloat(getComputedStyle(area).lineHeight);
  let leaving = false; // Escape was the last key, so Tab moves the focus

  function follow() {
    backdrop.style.translate = `${-area.scrollLeft}px ${-area.scrollTop}px`;
    numbers.style.translate = `0 ${-area.scrollTop}px`;
  }

  function paint() {
    byId("coloured").replaceChildren(colouredPython(area.value));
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
    indent: () => shiftLines((line) => INDENT + line),
    outdent: () => shiftLines((line) => line.replace(/^( {1,4}|\t)/, "")),
    undo: () => document.execCommand("undo"),
  };

  area.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !leaving && !event.ctrlKey && !event.altKey && !area.readOnly) {
      event.preventDefault();
      if (event.shiftKey) edits.outdent();
      else if (area.selectionStart < area.selectionEnd) edits.indent();
      else type(INDENT.slice(beforeCaret().length % INDENT.length));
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
      type(`\n${indentAfter(before)}`);
      // Chromium does not scroll to the caret after text that a script typed.
      const below = (area.value.slice(0, area.selectionEnd).split("\n").length + 1) * lineHeight();
      area.scrollTo(0, Math.max(area.scrollTop, below - area.clientHeight));
    } else if (inputType === "insertText" && Object.hasOwn(STRAIGHT, data)) type(STRAIGHT[data]);
    else if (inputType === "deleteContentBackward" && inIndent) {
      area.setSelectionRange(caret - (before.length % INDENT.length || INDENT.length), caret);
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
    show(text) {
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
