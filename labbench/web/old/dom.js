// Elements are built, never parsed: a string always becomes a text node, so model output cannot turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = ["onclick", "onsubmit", "onchange", "oninput", "ondragover", "ondrop"];

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

// Overrides, embeddings and isolates can make a text, and what follows it, read as another. Arabic and Hebrew need none.
const REORDERING = /[\u202a-\u202e\u2066-\u206f]/g;
const spelledOut = (text) => text.replace(REORDERING, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

// What a form will send stays as it is.
const shown = (element, child) =>
  typeof child === "string" && element.tagName !== "TEXTAREA" ? spelledOut(child) : child;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (name === "title" && value) element.setAttribute(name, shown(element, value));
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(shown(element, child));
  }
  return element;
}

// Changes only what differs, so focus, selection, scrolling and typed text survive an update.
// `data-key` says which element is which among siblings. What is inside `data-own` is left alone.
export function patch(parent, ...children) {
  patchChildren(parent, h("div", null, children));
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;

function patchChildren(parent, wanted) {
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const key = identity(node);
    if (!spare.has(key)) spare.set(key, []);
    spare.get(key).push(node);
  }
  const pairs = [...wanted.childNodes].map((node) => [spare.get(identity(node))?.pop(), node]);
  // Removing first means that the nodes which stay need not move, which would blur them.
  for (const nodes of spare.values()) for (const node of nodes) node.remove();
  let place = parent.firstChild;
  for (const [old, node] of pairs) {
    if (old) patchNode(old, node);
    if (old && old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? node, place);
  }
}

function patchNode(old, node) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  if (old.hasAttribute("data-own")) return;
  if (old.open) node.open = true; // the reader unfolded it
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = node[name];
  patchChildren(old, node);
}

// A row that moved between press and release would lose the click, so drawing waits for the release.
export function betweenClicks(draw) {
  let pressed = false;
  let owed = false;
  const run = () => {
    owed = pressed;
    if (!pressed) draw();
  };
  const release = () =>
    setTimeout(() => {
      pressed = false;
      if (owed) run();
    });
  addEventListener("pointerdown", (event) => (pressed = event.button === 0 && !!event.target.closest("a, button")));
  for (const name of ["pointerup", "pointercancel", "dragend", "contextmenu", "blur"]) addEventListener(name, release);
  return run;
}

// For a view whose own state has changed.
export const redraw = () => dispatchEvent(new Event("labbench:redraw"));
