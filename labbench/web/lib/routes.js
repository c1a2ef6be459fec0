// Addresses such as #/cases?edition=smoke. Names go in the query, because a case's id may hold a slash.

import { query } from "./api.js";

export function to(view, values = {}) {
  const rest = String(query(values));
  return `#/${view}${rest && `?${rest}`}`;
}

export function currentRoute() {
  const [, name, rest] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { name, params: Object.fromEntries(new URLSearchParams(rest)) };
}

// With `replace`, Back skips the address that is left: for stepping through a list, or typing figures.
export function go(address, { replace = false } = {}) {
  if (replace) location.replace(address);
  else location.hash = address;
}
