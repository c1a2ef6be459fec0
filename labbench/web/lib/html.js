// Preact with htm. A string always becomes a text node, so a model's output cannot turn into markup.

import htm from "../vendor/htm.js";
import { h, options } from "../vendor/preact.js";

export { createContext, Fragment, render } from "../vendor/preact.js";
export * from "../vendor/hooks.js";
export const html = htm.bind(element);

// Overrides, embeddings and isolates can make a text, and what follows it, read as another. Arabic and Hebrew need
// none.
const REORDERING = /[\u202a-\u202e\u2066-\u206f]/g;

function spelledOut(child) {
  if (Array.isArray(child)) return child.map(spelledOut);
  if (typeof child !== "string") return child;
  return child.replace(REORDERING, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

// An input's value stays as it is, since a form will send it.
function element(type, props, ...children) {
  this[0] = 3; // htm would otherwise share a constant element between the places that draw it
  const title = typeof type === "string" && props?.title && { title: spelledOut(props.title) };
  return h(type, { ...props, ...title }, ...spelledOut(children));
}

// A row that moved between press and release would lose the click, so drawing waits for the release.
let isPressed = false;
let owedDrawing = null;

options.debounceRendering = (draw) => {
  if (isPressed) owedDrawing = draw;
  else queueMicrotask(draw);
};

function release() {
  isPressed = false;
  const draw = owedDrawing;
  owedDrawing = null;
  draw?.();
}

addEventListener("pointerdown", (event) => (isPressed = event.button === 0 && !!event.target.closest("a, button")));
for (const name of ["pointerup", "pointercancel", "dragend", "contextmenu", "blur"]) {
  addEventListener(name, () => setTimeout(release));
}
