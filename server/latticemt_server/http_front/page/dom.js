/** Finding and making elements. A string only ever becomes a text node, never markup. */

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

export const html = (name, attributes = {}, children = []) =>
  filled(document.createElement(name), attributes, children);

export const svg = (name, attributes = {}, children = []) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

export function fill(id, children) {
  byId(id).replaceChildren();
  filled(byId(id), {}, children);
}

export const fillList = (id, texts) => fill(id, texts.map((text) => html("li", {}, [text])));

export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
