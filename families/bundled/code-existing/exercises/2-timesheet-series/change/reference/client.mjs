// Callers see camelCase keys, and the server snake_case. `send` converts both bodies; it leaves the path as it is.

export class TimesheetError extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

const toSnake = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const toCamel = (key) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

function withKeys(value, rename) {
  if (Array.isArray(value)) return value.map((item) => withKeys(item, rename));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [rename(key), withKeys(item, rename)]));
}

async function send(baseUrl, method, path, body) {
  const response = await fetch(baseUrl + path, { method, body: body && JSON.stringify(withKeys(body, toSnake)) });
  const result = withKeys(await response.json(), toCamel);
  if (!response.ok) throw new TimesheetError(result.code, result.detail);
  return result;
}

const workerPath = (worker) => `/workers/${encodeURIComponent(worker)}`;

export function addEntry(baseUrl, worker, { project, day, minutes }) {
  return send(baseUrl, "POST", `${workerPath(worker)}/entries`, { project, day, minutes });
}

export async function removeEntry(baseUrl, entryId) {
  await send(baseUrl, "DELETE", `/entries/${entryId}`);
}

export function getWeek(baseUrl, worker, day) {
  return send(baseUrl, "GET", `${workerPath(worker)}/week?${new URLSearchParams({ day })}`);
}

export function submitWeek(baseUrl, worker, day) {
  return send(baseUrl, "POST", `${workerPath(worker)}/submit`, { day });
}

export function addSeries(baseUrl, worker, { project, firstDay, lastDay, weekdays, minutes, everyWeeks = 1 }) {
  const body = { project, firstDay, lastDay, weekdays, minutes, everyWeeks };
  return send(baseUrl, "POST", `${workerPath(worker)}/series`, body);
}

export async function endSeries(baseUrl, seriesId, fromDay) {
  const query = new URLSearchParams({ from_day: fromDay });
  return (await send(baseUrl, "DELETE", `/series/${seriesId}?${query}`)).removed;
}

export async function resizeSeries(baseUrl, seriesId, fromDay, minutes) {
  return (await send(baseUrl, "PATCH", `/series/${seriesId}`, { fromDay, minutes })).resized;
}
