// The running jobs: phase, progress, time left and memory.

import { post } from "../../lib/api.js";
import { h } from "../dom.js";
import { amount, capitalised, DASH, duration, figure, machineOf } from "../../lib/format.js";
import { button } from "../forms.js";
import { aside, bar, card, empty, facts, link, runLink } from "../parts.js";
import { to } from "../../lib/routes.js";
import { studyLink } from "../studies.js";

const MIB = 1024 * 1024;

export function cancelButton(job) {
  if (job.cancel_requested) return aside("Cancelling…");
  const cancel = async () => {
    await post(`/jobs/${job.id}/cancel`);
    const again = job.kind === "study" ? "`labbench study run`" : "enqueuing it again";
    return `Cancelled job ${job.id}. Its replies stay stored, and ${again} resumes it.`;
  };
  return button("Cancel", cancel, `Cancel job ${job.id}, ${job.model}`);
}

export function jobLine(job) {
  const { edition } = job;
  const places = {
    study: ["study ", studyLink(edition)],
    draft: link(to("draft", { name: edition }), "drafts"),
    batch: edition,
    trial: link(to("tune", { edition }), `tuning on ${edition}`),
  };
  const place = places[job.kind] ?? ["edition ", link(to("results", { edition }), edition)];
  return [
    job.purpose && h("div", { class: "purpose" }, capitalised(job.purpose)),
    aside(
      `Job ${job.id} · `,
      place,
      ` · ${machineOf(job)}`,
      job.run && !["draft", "batch"].includes(job.kind) && [" · ", runLink(job.run)],
    ),
  ];
}

const outOf = (part, whole) => [h("b", null, part), ` of ${whole}`];

function steps({ done, total, unit }) {
  if (total == null) return [h("b", null, DASH), bar(null)];
  const text =
    unit === "bytes" ? outOf(figure(done / MIB), amount(total / MIB, "MiB")) : outOf(figure(done), amount(total, unit));
  return [text, bar(total > 0 ? done / total : null)];
}

function memory({ memory_mib: used, budget_mib: budget }) {
  if (budget == null) return [h("b", null, amount(used, "MiB")), bar(null)];
  const over = used > budget;
  return [
    outOf(figure(used), amount(budget, "MiB")),
    bar(used == null ? null : used / budget, { tone: over ? "bad" : "" }),
    over && h("span", { class: "flag" }, "⚑ over budget"),
  ];
}

function runningJob(job) {
  const now = job.progress ?? { phase: "starting" };
  const gauges = [
    ["Phase", [h("b", null, capitalised(now.phase)), now.detail !== job.run && aside(now.detail)]],
    ["Progress", steps(now)],
    ["Time left in this phase", h("b", null, duration(now.seconds_left))],
    ["Memory against budget", memory(now)],
  ];
  return h(
    "div",
    { class: "running", "data-key": job.id },
    h("div", { class: "spread" }, h("div", null, h("h3", null, job.model), jobLine(job)), cancelButton(job)),
    job.message ? h("p", { class: "callout error" }, job.message) : facts(gauges, "gauges"),
  );
}

function idle({ paused, queued }) {
  if (paused) return empty("The queue is paused", "The daemon starts nothing until you resume it.");
  if (queued.length > 0) return empty("Nothing is running", "The jobs below are waiting for their turn.");
  return empty("Nothing is running", "Enqueue a model below. To check the installation, try starter:Q8_0 on smoke.");
}

export const runningCard = (queue) =>
  card("Running now", queue.running.length > 0 ? queue.running.map(runningJob) : idle(queue));
