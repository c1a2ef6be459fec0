// One run: its results or findings, its context search, and how it was made.

import { get, getAll, runPath, studyPath } from "../api.js";
import { h } from "../dom.js";
import { followUpCards, followUpNotice, loadFollowUps } from "../follow-ups.js";
import { amount, capitalised, DASH, machineOf, moment, words } from "../format.js";
import { measuresTable, speedsTable } from "../measures.js";
import { aside, baseOf, card, datedNotice, facts, heading, link } from "../parts.js";
import { to } from "../routes.js";
import { scoreGrid } from "../scores.js";
import { armNotice, studyTrail } from "../studies.js";
import { contextSearch } from "./context-search.js";
import { casesCard, findingCards } from "./findings.js";
import { followUpForms, voidCard } from "./run-forms.js";

export const title = "Run";
export const tab = "results";

export async function load({ run: name = "" }) {
  const run = await get(runPath(name));
  if (run.kind === "official") return { run, followUps: await loadFollowUps(run.edition, run.run) };
  const cases = await getAll(`${runPath(name)}/cases`);
  return run.kind === "study" ? { run, cases, study: await get(studyPath(run.edition)), tab: "studies" } : { run, cases };
}

export function voidNotice({ void_reason: reason }) {
  return reason != null && h("p", { class: "callout error" }, h("strong", null, "This run is void and does not count. "), reason);
}

// Settings and hardware sheets grow new keys, so they are shown as they come.
function listed(record, prefix = "") {
  return Object.entries(record ?? {}).flatMap(([key, value]) => {
    const name = capitalised(prefix + words(key.replace(/_mib$/, "")));
    if (value?.constructor === Object) return listed(value, `${name}: `);
    if (key.endsWith("_mib")) return [[name, amount(value, "MiB")]];
    if (typeof value === "boolean") return [[name, value ? "yes" : "no"]];
    return [[name, value == null ? DASH : (Array.isArray(value) ? JSON.stringify(value) : String(value)) || "none"]];
  });
}

function circumstances(run) {
  return facts([
    ["Started", moment(run.started_at)],
    ["Engine", run.engine],
    ["Engine build", run.engine_build],
    ["labbench", run.labbench_version],
    ["Context", amount(run.context_tokens, "tokens")],
    ["Capabilities", run.capabilities.join(", ") || "none"],
    ["Model hash", h("code", { title: run.model_hash }, run.model_hash.slice(0, 12))],
  ]);
}

const noteItem = ({ at, kind, text }) => h("li", null, h("div", null, text), aside(`${words(kind)} · ${moment(at)}`));

function officialCards(run, followUps) {
  const { edition, results } = run;
  return [
    card("Results", scoreGrid(edition, results)),
    card("Context search", contextSearch(run.fit)),
    card("Time and memory", measuresTable(results)),
    results.filter(({ speeds }) => speeds).map((result) => card(`Speed by depth: ${result.family}`, speedsTable(result))),
    followUpCards(followUps),
    run.void_reason == null && followUpForms(run),
  ];
}

export function render({ run, followUps, cases, study }, params, { summary }) {
  const { edition, notes, purpose } = run;
  const subtitle = [purpose && run.model, run.run, machineOf(run)].filter(Boolean).join(" · ");
  const trail = study ? studyTrail(edition) : [link(to("results", { edition }), `Edition ${edition}`)];
  return [
    heading(purpose ? capitalised(purpose) : run.model, subtitle, trail),
    voidNotice(run),
    study ? armNotice(run, study) : followUpNotice(run),
    datedNotice(baseOf(summary, edition)),
    cases ? (study ? casesCard : findingCards)(run, cases, params) : officialCards(run, followUps),
    cases && run.fit && card("Context search", contextSearch(run.fit)),
    card("Notes", notes.length > 0 ? h("ol", { class: "items" }, notes.map(noteItem)) : h("p", { class: "absent" }, "None.")),
    card("How it was made", circumstances(run)),
    run.hardware && card("Hardware", facts(listed(run.hardware))),
    card("Settings in effect", facts(listed(run.applied))),
    run.void_reason == null && voidCard(run),
  ];
}
