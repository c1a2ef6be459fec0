// Lists that load as the reader scrolls.

import { get } from "../lib/api.js";
import { h, redraw } from "./dom.js";

const PAGE_ITEMS = 100;
const HURRIED_ITEMS = 500;

// By list: how many items were shown, so that a refresh does not pull the rows from under the reader.
const reached = new Map();
const ends = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && target.click()),
  { rootMargin: "300px" },
);

// One at a time, since two would fetch the same page.
export function grow(list, limit = PAGE_ITEMS) {
  list.growing ??= get(list.path, { ...list.values, limit, cursor: list.next })
    .then(({ items, next }) => {
      Object.assign(list, { items: [...list.items, ...items], next });
      reached.set(list.key, list.items.length);
    })
    .finally(() => (list.growing = null));
  return list.growing;
}

// `kept` is a list to go on with, if it is the same one. It grows until it has an item that is `wanted`.
export async function loadList(path, values, { kept, wanted } = {}) {
  const key = JSON.stringify([path, values]);
  const shown = reached.get(key) ?? 0;
  const list = kept?.key === key ? kept : { key, path, values, items: [] };
  if (list.next === undefined) await grow(list);
  while (list.next !== null && (list.items.length < shown || (wanted && !list.items.some(wanted))))
    await grow(list, HURRIED_ITEMS);
  return list;
}

export const listEnd = (list) =>
  list.next !== null &&
  h("button", { type: "button", class: "more quiet", onclick: () => grow(list).then(redraw, () => {}) }, "Show more");

export function watchLists() {
  ends.disconnect();
  document.querySelectorAll("button.more").forEach((end) => ends.observe(end));
}
