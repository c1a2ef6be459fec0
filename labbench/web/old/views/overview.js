// The morning and the evening on one page: what needs a person, what happened, what runs and what waits.

import { get, getAll } from "../../lib/api.js";
import { sectionBody, sectionCards } from "../document.js";
import { h } from "../dom.js";
import { baseOf, card, datedNotice, link, note } from "../parts.js";
import { to } from "../../lib/routes.js";
import { machinesCard } from "./machines.js";
import { enqueueCard, queueCard, recentCard } from "./queue.js";
import { runningCard } from "./running.js";

export const title = "Overview";
export const tab = "";
export const live = true;
export const polled = true;

const hasResults = (job) => job.kind === "official" && job.run;

export async function load(_, { jobs }) {
  const [queue, morning] = await Promise.all([get("/dashboard/queue"), get("/dashboard/morning")]);
  let latest = [...queue.recent, ...queue.running].find(hasResults);
  // A night of probes and diagnostics can push every official job out of the recent ones.
  if (!latest && jobs.done > queue.recent.filter(({ state }) => state === "done").length) {
    const done = (await getAll("/jobs", { state: "done" })).filter(hasResults);
    latest = done.sort((a, b) => new Date(a.finished_at) - new Date(b.finished_at)).at(-1);
  }
  const edition = latest?.edition;
  return { queue, morning, edition, sections: edition && (await get("/dashboard/sheet", { edition })) };
}

function latestResults({ edition, sections }, summary) {
  const shown = sections.filter(({ id }) => ["answer", "scores", "void"].includes(id));
  return card(
    `Latest results: edition ${edition}`,
    [datedNotice(baseOf(summary, edition)), shown.map(sectionBody)],
    link(to("results", { edition }), "Full results"),
  );
}

function welcome() {
  const steps = [
    "Drop a spreadsheet of your own tasks, with their right answers.",
    "Check what a model will be asked, and freeze it.",
    "Pick models. The results say what to delegate.",
  ];
  return card("Start here", [
    h(
      "ol",
      { class: "plan" },
      steps.map((each) => h("li", null, each)),
    ),
    h("p", null, h("a", { class: "button primary", href: to("new") }, "Bring your cases in")),
    note("Without answers yet, models can draft them for you to confirm."),
  ]);
}

export function render(data, _, state) {
  const queue = state.queue ?? data.queue;
  return [
    h("h1", { class: "unseen" }, title),
    state.summary.editions.length === 0 && welcome(),
    sectionCards(data.morning.filter(({ id }) => id !== "overnight" || data.queue.recent.length > 0)),
    runningCard(queue),
    h("div", { class: "columns" }, queueCard(queue), enqueueCard(state.summary, queue)),
    machinesCard(queue),
    data.edition && latestResults(data, state.summary),
    queue.recent.length > 0 && recentCard(queue, state.summary),
  ];
}
