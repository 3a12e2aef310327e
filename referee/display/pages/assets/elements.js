// Every string becomes a text node or an attribute's value. Nothing is ever parsed as markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function element(tag, className, ...children) {
  return filled(document.createElement(tag), className ? { class: className } : {}, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** Starts a part of the page on its data, if this run has that part. */
function withData(id, start) {
  if (byId(id)) start(JSON.parse(byId(id).textContent));
}

const cuts = new Map(JSON.parse(byId("cuts")?.textContent ?? "[]"));

/** The same as the templates' `name`. */
function botName(name) {
  const parts = (cuts.get(name) ?? [name]).map((part) => element("span", "", part));
  return filled(element("bdi", "name"), { title: name }, parts);
}

/** For places that take only plain text. What tells the name from others is the last to go. */
function shortened(name, letters) {
  const clip = (text, room) =>
    [...text].length > room ? `${[...text].slice(0, room - 1).join("")}…` : text;
  const [shared, own] = cuts.get(name) ?? ["", name];
  const start = clip(shared, Math.max(2, letters - [...own].length));
  return start + clip(own, letters - [...start].length);
}

// Unicode does not take these for letters with accents, but people type them so.
const TYPED_AS = {
  ß: "ss", æ: "ae", œ: "oe", þ: "th", ð: "d", đ: "d", ħ: "h", ı: "i", ł: "l", ø: "o", ŧ: "t",
  ŋ: "n", ə: "e", ς: "σ", "’": "'", "‘": "'", ʼ: "'", ʻ: "'", "‐": "-", "–": "-",
};

/** What a search compares: the text as somebody would type it on a plain keyboard. */
function asTyped(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return bare.replace(/\P{ASCII}/gu, (letter) => TYPED_AS[letter] ?? letter).trim();
}

/** Calls `follow` now, and whenever a link or Back leads somewhere else on the page. */
function onAddress(follow) {
  addEventListener("hashchange", follow);
  // A second click on a link changes no hash.
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) follow();
  });
  follow();
}
