// Requests to the daemon. A failure is an Error whose message is fit to show.

import { currentToken, signOut } from "./session.js";

const PAGE_ITEMS = 500;
const SAVING_MS = 60_000;
const TASK_POLL_MS = 400;
const NO_ANSWER = "The daemon does not answer. Is `labbench serve` running?";

// A list gives its name once for each of its values.
export const query = (values) =>
  new URLSearchParams(
    Object.entries(values)
      .flatMap(([name, value]) => [value].flat().map((one) => [name, one]))
      .filter(([, value]) => value != null),
  );

// A header holds bytes, and the daemon compares them with the token's UTF-8.
const bearer = (token) => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;

// The error carries the whole problem, for a view that can settle it.
const failure = (problem, status) =>
  Object.assign(new Error(problem.message ?? problem.detail ?? `The daemon answered with status ${status}.`), {
    problem,
  });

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

export async function follow(task, onProgress) {
  while (task.state === "running") {
    onProgress(task.progress);
    await new Promise((resolve) => setTimeout(resolve, TASK_POLL_MS));
    task = await get(`/tasks/${task.task}`);
  }
  if (task.problem) throw failure(task.problem, task.problem.status);
  return task;
}

export const startWork = async (path, body) =>
  (await request(path, { method: "POST", body, headers: { Prefer: "respond-async" } })).json();

// For work on an upload. It gives the finished task, with its `result` and `remarks`.
export const work = async (path, body, onProgress) => follow(await startWork(path, body), onProgress);

// Posts a FormData. Only XMLHttpRequest tells how much has been sent.
export async function send(path, values, onProgress) {
  const sending = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    sending.open("POST", `/api/v1${path}`);
    sending.setRequestHeader("Authorization", bearer(currentToken()));
    sending.setRequestHeader("Prefer", "respond-async");
    sending.upload.onprogress = ({ loaded, total }) =>
      onProgress({ phase: "sending", detail: "", done: loaded, total });
    Object.assign(sending, { responseType: "json", onload: resolve, onerror: () => reject(new Error(NO_ANSWER)) });
    sending.send(values);
  });
  if (sending.status >= 300) throw failure(sending.response ?? {}, sending.status);
  return sending.response;
}

// It gives the task that reads the upload.
export const startUpload = (values, onProgress) => send("/families", values, onProgress);

export const upload = async (values, onProgress) =>
  (await follow(await startUpload(values, onProgress), onProgress)).result;

export const get = async (path, values = {}) => (await request(`${path}?${query(values)}`)).json();
export const post = (path, body) => request(path, { method: "POST", body });

// A link cannot carry the token, so the file is fetched first.
export async function fetchFile(path, name) {
  const response = await request(path);
  const given = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  return new File([await response.blob()], name ?? decodeURIComponent(given));
}

export async function download(path, name) {
  const file = await fetchFile(path, name);
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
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
export const draftPath = (name) => `/drafts/${encodeURIComponent(name)}`;
