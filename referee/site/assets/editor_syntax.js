// What the editor knows of each language's syntax: enough to colour it and to indent it.

const MOST_COLOURED = 100_000; // characters. Past that, typing would lag
const DOUBLE = /"(?:\\.|[^"\\\n])*"?/;
const SINGLE = /'(?:\\.|[^'\\\n])*'?/;
const LETTER = /(?<!\w)'(?:\\[^'\n]+|\\'|[^'\\\n])'/; // a lone ' may begin a lifetime or end a name
const BACKTICKS = /`(?:\\[^]|[^`\\])*`?/;
const SLASHES = /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const BRACKET = /[([{]$/;
const C_WORDS = "break case continue default do else for if return switch while";
const C_TYPES = "char const double enum float int long short static void";
const CLASS_WORDS = "catch class new private protected public this throw try";

const either = (...patterns) => patterns.map((one) => one.source).join("|");
const anyOf = (words) => words.replaceAll(" ", "|");

/**
 * `opens` matches a line after which the indentation grows, and `ends` one after which it shrinks.
 * `layout` says that indentation has a meaning.
 */
function syntax(keywords, { comment = SLASHES, strings = [DOUBLE, LETTER], opens = BRACKET, ...rest } = {}) {
  const tokens = [
    `(?<comment>${comment.source})`,
    `(?<string>${either(...strings)})`,
    `(?<keyword>(?<![\\w.])(?:${anyOf(keywords)})\\b)`,
    `\\b(?<constant>\\d[\\w.]*|${anyOf("True False None true false null nullptr NULL nil undefined")})\\b`,
    "\\b(?<call>\\w+)(?=\\()",
  ];
  return { tokens: new RegExp(tokens.join("|"), "g"), opens, ...rest };
}

const C_KEYWORDS = `${C_WORDS} ${C_TYPES} #include #define bool extern goto sizeof struct typedef union unsigned`;
const SYNTAXES = new Map(
  Object.entries({
    python: syntax(
      "and as assert async await break class continue def del elif else except finally for from " +
        "global if import in is lambda nonlocal not or pass raise return try while with yield",
      {
        comment: /#.*/,
        strings: [/"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/, DOUBLE, SINGLE],
        opens: /[:([{]$/,
        ends: /^(return|raise|pass|break|continue)\b(?!.*,$)/,
        layout: true,
      },
    ),
    c: syntax(C_KEYWORDS),
    cpp: syntax(`${C_KEYWORDS} ${CLASS_WORDS} auto constexpr delete namespace template typename using virtual`),
    csharp: syntax(
      `${C_WORDS} ${C_TYPES} ${CLASS_WORDS} as bool finally foreach in interface is namespace out ` +
        "override readonly ref string struct using var",
    ),
    go: syntax(
      "break case chan const continue default defer else for func go if import interface map " +
        "package range return select struct switch type var",
      { strings: [DOUBLE, LETTER, /`[^`]*`?/] },
    ),
    haskell: syntax(
      "case class data deriving do else if import in instance let module newtype of qualified then type where",
      { comment: /--.*|\{-[^]*?(?:-\}|$)/, opens: /(\b(do|of|where)|->|[=([{])$/, layout: true },
    ),
    java: syntax(
      `${C_WORDS} ${C_TYPES} ${CLASS_WORDS} abstract boolean byte extends final finally implements ` +
        "import instanceof interface package record super throws var",
    ),
    javascript: syntax(
      `${C_WORDS} async await catch class const export extends finally from function import in ` +
        "instanceof let new of this throw try typeof var yield",
      { strings: [DOUBLE, SINGLE, BACKTICKS] },
    ),
    ruby: syntax(
      "and begin break case class def do else elsif end ensure for if in module next not or " +
        "require require_relative rescue return self then unless until when while yield",
      {
        comment: /#.*/,
        strings: [DOUBLE, SINGLE],
        opens: /^(begin|class|def|else|elsif|if|module|unless|until|when|while)\b|(\bdo( \|.*\|)?|[([{])$/,
      },
    ),
    rust: syntax(
      "as break const continue dyn else enum fn for if impl in let loop match mod move mut pub " +
        "ref return self static struct trait type use where while",
    ),
  }),
);
// For a language that the organiser has added, whose comments could be written in any way.
const UNKNOWN_SYNTAX = syntax("if else for while return", { comment: /(?!)/, strings: [DOUBLE] });

function coloured(text, { tokens }) {
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const found of text.length > MOST_COLOURED ? [] : text.matchAll(tokens)) {
    const kind = Object.keys(found.groups).find((name) => found.groups[name]);
    pieces.append(text.slice(done, found.index), element("span", `code-${kind}`, found[0]));
    done = found.index + found[0].length;
  }
  pieces.append(text.slice(done));
  return pieces;
}

const outdented = (line, step) => line.replace(new RegExp(`^( {1,${step === "  " ? 2 : 4}}|\t)`), "");

const ODD_SPACES = /[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]/g;
const ODD_BREAKS = /[\v\u0085\u2028\u2029]/g;
// The two joiners are not among these, since emoji and some scripts need them.
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
const tabsAsShown = (indent) => indent.replace(/ {4}| {0,3}\t/g, "    ");

/** What in `text` would give an error that nobody can see: each kind's `name`, and its `mend`. */
function unseenFaults(text, { layout }) {
  const faults = [];
  const look = (name, pattern, plain) => {
    const mend = (part) => part.replace(pattern, plain);
    if (mend(text) !== text) faults.push({ name, mend });
    text = mend(text);
  };
  look("invisible characters", INVISIBLE, "");
  look("no-break or other special spaces", ODD_SPACES, " ");
  look("special line breaks", ODD_BREAKS, "\n");
  if (layout && /^\t* +\t*\S/m.test(text)) look("tabs mixed with spaces", /^[ \t]+/gm, tabsAsShown);
  return faults;
}

const STRAIGHT = { "‘": "'", "’": "'", "“": '"', "”": '"' };
// A ’ between two letters is an apostrophe, and ends nothing.
const CURLY_STRING = /[“”](?:\\.|[^“”"\n])*[“”"]?|[‘’](?:\\.|(?<=\w)’(?=\w)|[^‘’'\n])*[‘’']?/;

/** Curly quotes within a string or a comment stay. The text keeps its length. */
function withStraightQuotes(text, grammar) {
  if (grammar === UNKNOWN_SYNTAX || !/[‘’“”]/.test(text)) return text;
  return text.replace(new RegExp(either(grammar.tokens, CURLY_STRING), "g"), (token) =>
    Object.hasOwn(STRAIGHT, token[0]) ? token.replace(/^.|[‘’“”]$/g, (quote) => STRAIGHT[quote]) : token,
  );
}

/** One step of indentation, as this text has it. */
function stepOf(text) {
  const [first] = text.match(/^(\t| {2}| {4})(?=[^\s*])/m) ?? ["    "];
  return first;
}

/** The indentation of a new line, given what stands before the caret on this one. */
function indentAfter(line, step, { tokens, opens, ends }) {
  const [indent] = line.match(/^[ \t]*/);
  const code = line.replace(tokens, (token, comment) => (comment ? "" : token)).trim();
  if (opens.test(code)) return indent + step;
  return ends?.test(code) ? outdented(indent, step) : indent;
}
