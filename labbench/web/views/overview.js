// The evening and the morning on one page: what runs, what waits, and the latest results.

import { editionPath, get, getAll } from "../api.js";
import { h } from "../dom.js";
import { baseOf, card, datedNotice, link } from "../parts.js";
import { to } from "../routes.js";
import { scoreGrid, voidedRuns } from "../scores.js";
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
  return { queue, report: latest && (await get(`${editionPath(latest.edition)}/results`)) };
}

function latestResults(report, summary) {
  const { edition, results, amendment } = report;
  return card(
    `Latest results: edition ${edition}${amendment > 0 ? `, amendment ${amendment}` : ""}`,
    [datedNotice(baseOf(summary, edition)), results.length > 0 && scoreGrid(edition, results), voidedRuns(report)],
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
    data.report && latestResults(data.report, state.summary),
    queue.recent.length > 0 && recentCard(queue, state.summary),
  ];
}
