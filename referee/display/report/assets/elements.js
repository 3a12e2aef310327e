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

/** Starts a part of the page on its data, if this run has that part. */
function withData(id, start) {
  if (byId(id)) start(JSON.parse(byId(id).textContent));
}
