// The evening and the morning on one page: what runs, what waits, and the latest results.

import { get, getAll } from "../api.js";
import { sectionBody } from "../document.js";
import { h } from "../dom.js";
import { baseOf, card, datedNotice, link } from "../parts.js";
import { to } from "../routes.js";
import { machinesCard } from "./machines.js";
import { enqueueCard, queueCard, recentCard } from "./queue.js";
import { runningCard } from "./running.js";

export const title = "Overview";
export const tab = "";
export const live = true;
export const polled = true;

const hasResults = (job) => job.kind === "official" && job.run;

export async function load(_, { jobs }) {
  const queue = await get("/dashboard/queue");
  let latest = [...queue.recent, ...queue.running].find(hasResults);
  // A night of probes and diagnostics can push every official job out of the recent ones.
  if (!latest && jobs.done > queue.recent.filter(({ state }) => state === "done").length) {
    const done = (await getAll("/jobs", { state: "done" })).filter(hasResults);
    latest = done.sort((a, b) => new Date(a.finished_at) - new Date(b.finished_at)).at(-1);
  }
  const edition = latest?.edition;
  return { queue, edition, sections: edition && (await get("/dashboard/sheet", { edition })) };
}

function latestResults({ edition, sections }, summary) {
  const shown = sections.filter(({ id }) => ["scores", "void"].includes(id));
  return card(
    `Latest results: edition ${edition}`,
    [datedNotice(baseOf(summary, edition)), shown.map(sectionBody)],
    link(to("results", { edition }), "Full results"),
  );
}

export function render(data, _, state) {
  const queue = state.queue ?? data.queue;
  return [
    h("h1", { class: "unseen" }, title),
    runningCard(queue),
    h("div", { class: "columns" }, queueCard(queue), enqueueCard(state.summary, queue)),
    machinesCard(queue),
    data.edition && latestResults(data, state.summary),
    queue.recent.length > 0 && recentCard(queue, state.summary),
  ];
}
