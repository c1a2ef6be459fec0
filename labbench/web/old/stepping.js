// A list of cases beside the one that is open, with next and previous. Scored cases and drafts share it.

import { h } from "./dom.js";
import { figure } from "../lib/format.js";
import { grow, listEnd } from "./lists.js";
import { aside } from "./parts.js";

const STEPS = { ArrowRight: 1, j: 1, ArrowLeft: -1, k: -1 };

// Where the open case last stood. One that has just been settled may have left the list.
let lastPlace = 0;

// A repeated case is listed once.
const distinct = ({ items }) => items.filter(({ id }, place) => items.findIndex((each) => each.id === id) === place);

function neighbour(list, id, step) {
  const items = list.items.some(({ repetition }) => repetition) ? distinct(list) : list.items;
  const place = items.findIndex((each) => each.id === id);
  return items[place >= 0 ? place + step : lastPlace + Math.min(step, 0)];
}

export async function step(list, id, by, address) {
  if (by > 0 && !neighbour(list, id, by) && list.next !== null) await grow(list);
  const found = neighbour(list, id, by);
  if (found) location.hash = address(found.id);
}

export function stepOnKey(event, list, id, address) {
  if (!(event.key in STEPS) || event.target.closest(".scroll, pre")) return;
  event.preventDefault();
  step(list, id, STEPS[event.key], address);
}

// `label` gives what an item shows beside its id.
export function stepper({ list, id, address, label }, body) {
  const items = list.items.some(({ repetition }) => repetition) ? distinct(list) : list.items;
  const place = items.findIndex((each) => each.id === id);
  if (place >= 0) lastPlace = place;
  const item = (each) =>
    h(
      "li",
      { "data-key": each.id },
      h(
        "a",
        { href: address(each.id), "aria-current": each.id === id && "true" },
        h("span", null, each.id),
        label(each),
      ),
    );
  const move = (text, by) => {
    const isLast = !neighbour(list, id, by) && (by < 0 || list.next === null);
    return h(
      "button",
      { type: "button", "aria-disabled": isLast && "true", onclick: () => step(list, id, by, address) },
      text,
    );
  };
  const total = `${figure(items.length)}${list.next === null ? "" : " or more"}`;
  const where = place >= 0 ? `${figure(place + 1)} of ${total}` : `${total} in the list`;
  return h(
    "div",
    { class: "stepper" },
    h(
      "nav",
      { class: "card", "aria-label": "Cases" },
      h("div", { class: "spread" }, move("Previous", -1), move("Next", 1)),
      aside(`${where} · keys ← → or j k`),
      h("div", { class: "listed" }, h("ol", null, items.map(item)), listEnd(list)),
    ),
    h("div", { class: "opened" }, body),
  );
}

// Only the list scrolls, and only if it must.
export function showCurrent() {
  const [listed, current] = [".stepper .listed", ".stepper [aria-current]"].map((each) => document.querySelector(each));
  if (!current) return;
  const [frame, item] = [listed, current].map((each) => each.getBoundingClientRect());
  listed.scrollTop += Math.min(item.top - frame.top, 0) + Math.max(item.bottom - frame.bottom, 0);
}
