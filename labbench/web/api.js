// Requests to the daemon. A failure is an Error whose message is fit to show.

import { currentToken, signOut } from "./session.js";

const PAGE_ITEMS = 500;
const SAVING_MS = 60_000;

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

export async function request(path, { body, ...options } = {}) {
  const token = currentToken();
  // A header holds bytes, and the daemon compares them with the token's UTF-8.
  const headers = { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` };
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(`/api/v1${path}`, { ...options, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The daemon does not answer. Is `labbench serve` running?");
  });
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) signOut("The daemon did not accept that token.");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The daemon answered with status ${response.status}.`);
}

export const get = async (path, values = {}) => (await request(`${path}?${query(values)}`)).json();
export const post = (path, body) => request(path, { method: "POST", body });

// A link cannot carry the token, so the file is fetched first.
export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

export async function getAll(path, values = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...values, limit: PAGE_ITEMS, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor !== null);
  return items;
}

export const editionPath = (name) => `/editions/${encodeURIComponent(name)}`;
export const studyPath = (name) => `/studies/${encodeURIComponent(name)}`;
export const runPath = (name) => `/runs/${encodeURIComponent(name)}`;
