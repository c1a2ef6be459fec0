// What a person has typed or chosen. It is kept in the tab's session storage, which outlasts a reload and Back, and
// goes with the tab, so that nothing confidential stays on the disk.

import { useListener } from "./events.js";
import { useReducer } from "./html.js";
import { withStorage } from "./storage.js";

const PREFIX = "labbench-kept ";
const CHANGED = "labbench:kept";

// It also serves a browser that refuses storage, and a value that is too large for it.
const inMemory = new Map();

const stored = (use) => withStorage("sessionStorage", use);

let ofThisLab = PREFIX;

// Another lab may be served at the same address later, and it too has a batch-1 with an item 1.
export function keepOnlyFor(lab) {
  if (ofThisLab === `${PREFIX}${lab} `) return;
  ofThisLab = `${PREFIX}${lab} `;
  inMemory.clear();
  stored((storage) => {
    for (const key of Object.keys(storage)) if (!key.startsWith(ofThisLab)) storage.removeItem(key);
  });
}

export function readKept(key) {
  if (!inMemory.has(key)) inMemory.set(key, JSON.parse(stored((storage) => storage.getItem(ofThisLab + key))));
  return inMemory.get(key);
}

// `value` is anything that JSON holds. Null removes it.
export function keep(key, value) {
  inMemory.set(key, value);
  stored((storage) => {
    storage.removeItem(ofThisLab + key);
    if (value != null) storage.setItem(ofThisLab + key, JSON.stringify(value));
  });
  dispatchEvent(new CustomEvent(CHANGED, { detail: key }));
}

export function forgetAllKept() {
  inMemory.clear();
  stored((storage) => storage.clear());
  dispatchEvent(new CustomEvent(CHANGED));
}

// Like useState, and shared by all who give the same key. The key names what the value belongs to: `key of ${id}`.
export function useKept(key, initial) {
  const [, redraw] = useReducer((drawings) => drawings + 1, 0);
  useListener(CHANGED, ({ detail }) => (detail === key || detail === null) && redraw());
  const set = (value) => keep(key, typeof value === "function" ? value(readKept(key) ?? initial) : value);
  return [readKept(key) ?? initial, set];
}
