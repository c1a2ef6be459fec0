// Diagnostics and probes, wherever they are queued, listed or labelled. They never share a table with official results.

import { getAll, post } from "../lib/api.js";
import { h } from "./dom.js";
import { aside, badge, card, note, runLink } from "./parts.js";

// With `official`, only those that follow that run up.
export async function loadFollowUps(edition, official) {
  const load = async (path) => (await getAll(path, { edition })).filter((run) => !official || run.against === official);
  const [diagnostics, probes] = await Promise.all(["/diagnostics", "/probes"].map(load));
  return { diagnostics, probes };
}

export async function queueFollowUp(path, body) {
  const response = await post(path, body);
  const job = await response.json();
  const more = job.others.length > 0 ? `, and ${job.others.length} more` : "";
  if (response.status === 202) return `Queued job ${job.id}, a ${job.purpose}${more}.`;
  return `Job ${job.id} is this ${job.kind} already, and it is ${job.state}.`;
}

export function followUpNotice(run, more) {
  if (!run.against) return null;
  const label = h("strong", null, `This is a ${run.kind}, and counts in no official result. `);
  return h("p", { class: "callout apart" }, label, "It follows up ", runLink(run.against), ". ", more);
}

function finding({ void_reason: reason, summary }) {
  if (reason != null) return aside(badge("void"), " ", reason);
  return summary.length > 0 ? summary.map((line) => aside(line)) : aside(badge("incomplete"));
}

function listCard(title, runs) {
  const item = (run) =>
    h(
      "li",
      { "data-key": run.run },
      h("div", null, runLink(run.run), ` · ${run.model} · ${run.purpose}`),
      finding(run),
    );
  return (
    runs.length > 0 &&
    card(title, [note("They count in no official result."), h("ol", { class: "items" }, runs.map(item))])
  );
}

export const followUpCards = ({ diagnostics, probes }) => [
  listCard("Diagnostics", diagnostics),
  listCard("Probes", probes),
];
