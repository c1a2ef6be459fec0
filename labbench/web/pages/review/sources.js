// What differs between a batch's list and a draft, for the one screen that works through either.

import { batchPath, draftPath, get, post } from "../../lib/api.js";
import { to } from "../../lib/routes.js";

const END = { end: "yes" };

export function batchSource(batch, status) {
  const path = batchPath(batch);
  return {
    path,
    name: `${path} ${status}`,
    noun: "item",
    start: to("review", { batch, status }),
    end: to("review", { batch, status, ...END }),
    address: (item) => to("review", { batch, status, item }),
    step: (item) => get(`${path}/review`, { status, item }),
    confirm: (item, revision, values, newLabels = []) =>
      post(`${path}/confirmations`, { item: Number(item), revision, values, new_labels: newLabels }),
    list: { path: `${path}/items`, values: { status }, keyOf: ({ item }) => String(item) },
  };
}

export function draftSource(name) {
  const path = draftPath(name);
  return {
    path,
    name: path,
    noun: "case",
    start: to("draft", { name }),
    end: to("draft", { name, ...END }),
    address: (id) => to("draft", { name, id }),
    step: (id) => get(`${path}/review`, { id }),
    confirm: (id, revision, values) => post(`${path}/confirmations`, { id, revision, values }),
    list: { path: `${path}/cases`, values: {}, keyOf: ({ id }) => id },
  };
}
