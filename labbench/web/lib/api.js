// Requests to the daemon. A failure is an Error whose message is fit to show.

import { currentToken, signOut } from "./session.js";

const PAGE_ITEMS = 500;
const SAVING_MS = 60_000;
const TASK_POLL_MS = 400;
const NO_ANSWER = "The daemon does not answer. Is `labbench serve` running?";

export const SENDING = { phase: "sending", detail: "" };

// A list gives its name once for each of its values.
const pairsOf = (values) =>
  Object.entries(values)
    .flatMap(([name, given]) => [given].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null);

export const query = (values) => new URLSearchParams(pairsOf(values));

// A header holds bytes, and the daemon compares them with the token's UTF-8.
const bearer = (token) => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;

// The error carries the whole problem, for a view that can settle it.
const failure = (problem, status) =>
  Object.assign(new Error(problem.message ?? problem.detail ?? `The daemon answered with status ${status}.`), {
    problem,
  });

// An error as plain data, which can be kept. It always has a `message`.
export const problemOf = ({ problem, message }) => ({ ...problem, message });

export const accepts = (token) =>
  fetch("/api/v1/jobs?limit=1", { headers: { Authorization: bearer(token) } }).then(
    ({ status }) => status !== 401,
    () => true,
  );

export async function request(path, { body, headers: more, ...options } = {}) {
  const token = currentToken();
  const headers = { Authorization: bearer(token), ...more, ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(`/api/v1${path}`, { ...options, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) signOut("The daemon did not accept that token.");
  throw failure(await response.json().catch(() => ({})), response.status);
}

// Follows work on an upload to its `result` and `remarks`, or to its `problem`. It gives null once `signal` is aborted.
export async function follow(id, onProgress, signal) {
  // A daemon that does not answer may be back in a moment.
  const unlessLost = ({ problem }) => (problem?.status === 404 ? { problem } : null);
  while (!signal.aborted) {
    const task = await get(`/tasks/${id}`).catch(unlessLost);
    if (signal.aborted) break;
    if (task?.problem) {
      return { problem: problemOf(failure(task.problem, task.problem.status)), wasCancelled: task.cancel_requested };
    }
    if (task?.state === "done") return { result: task.result, remarks: task.remarks };
    if (task) onProgress(task.progress);
    await new Promise((resolve) => setTimeout(resolve, TASK_POLL_MS));
  }
  return null;
}

export const startWork = async (path, body) =>
  (await request(path, { method: "POST", body, headers: { Prefer: "respond-async" } })).json();

// Posts a form that may have files. Only XMLHttpRequest tells how much has been sent.
export async function send(path, values, onProgress = () => {}) {
  const form = new FormData();
  for (const [name, value] of pairsOf(values)) form.append(name, value);
  const sending = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    sending.open("POST", `/api/v1${path}`);
    sending.setRequestHeader("Authorization", bearer(currentToken()));
    sending.setRequestHeader("Prefer", "respond-async");
    sending.upload.onprogress = ({ loaded, total }) => onProgress({ ...SENDING, done: loaded, total });
    Object.assign(sending, { responseType: "json", onload: resolve, onerror: () => reject(new Error(NO_ANSWER)) });
    sending.send(form);
  });
  if (sending.status >= 300) throw failure(sending.response ?? {}, sending.status);
  return sending.response;
}

export const get = async (path, values = {}) => (await request(`${path}?${query(values)}`)).json();
export const post = (path, body) => request(path, { method: "POST", body });

// A link cannot carry the token, so the file is fetched first.
export async function download(path, name) {
  const response = await request(path);
  const given = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name ?? decodeURIComponent(given) }).click();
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
export const batchPath = (name) => `/batches/${encodeURIComponent(name)}`;
export const draftPath = (name) => `/drafts/${encodeURIComponent(name)}`;
