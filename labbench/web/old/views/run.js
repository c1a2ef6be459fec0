// One run: its results or findings, its context search, and how it was made.

import { get, runPath, studyPath } from "../../lib/api.js";
import { sectionCards } from "../document.js";
import { h } from "../dom.js";
import { followUpCards, followUpNotice, loadFollowUps } from "../follow-ups.js";
import { amount, capitalised, DASH, machineOf, moment, words } from "../../lib/format.js";
import { loadList } from "../lists.js";
import { aside, baseOf, card, datedNotice, empty, facts, heading, link } from "../parts.js";
import { to } from "../../lib/routes.js";
import { armNotice, studyTrail } from "../studies.js";
import { contextSearch } from "./context-search.js";
import { casesCard } from "./run-cases.js";
import { followUpForms, voidCard } from "./run-forms.js";

export const title = "Run";
export const tab = "results";

export async function load({ run: name = "" }) {
  const run = await get(runPath(name));
  const sections = await get("/dashboard/run", { run: name });
  const cases = await loadList(`${runPath(name)}/cases`, {});
  if (run.kind === "official") return { run, sections, cases, followUps: await loadFollowUps(run.edition, run.run) };
  return run.kind === "study"
    ? { run, sections, cases, study: await get(studyPath(run.edition)), tab: "studies" }
    : { run, sections, cases };
}

export function voidNotice({ void_reason: reason }) {
  return (
    reason != null &&
    h("p", { class: "callout error" }, h("strong", null, "This run is void and does not count. "), reason)
  );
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
    ...(run.answered_as ? [["Answered as", run.answered_as]] : []),
    ["labbench", run.labbench_version],
    ["Context", amount(run.context_tokens, "tokens")],
    ["Capabilities", run.capabilities.join(", ") || "none"],
    ["Model hash", h("code", { title: run.model_hash }, run.model_hash.slice(0, 12))],
  ]);
}

const noteItem = ({ at, kind, text }) => h("li", null, h("div", null, text), aside(`${words(kind)} · ${moment(at)}`));

export function render({ run, sections, followUps, cases, study }, _, { summary }) {
  const { edition, notes, purpose } = run;
  const subtitle = [purpose && run.model, run.run, machineOf(run)].filter(Boolean).join(" · ");
  const trail = study ? studyTrail(edition) : [link(to("results", { edition }), `Edition ${edition}`)];
  return [
    heading(purpose ? capitalised(purpose) : run.model, subtitle, trail),
    voidNotice(run),
    study ? armNotice(run, study) : followUpNotice(run),
    datedNotice(baseOf(summary, edition)),
    sectionCards(sections),
    run.against &&
      sections.length === 0 &&
      h("div", { class: "card" }, empty("No findings yet", "They appear once every case has a verdict.")),
    casesCard(run, cases),
    (run.fit || followUps) && card("Context search", contextSearch(run.fit)),
    followUps && [followUpCards(followUps), run.void_reason == null && followUpForms(run)],
    card(
      "Notes",
      notes.length > 0 ? h("ol", { class: "items" }, notes.map(noteItem)) : h("p", { class: "absent" }, "None."),
    ),
    card("How it was made", circumstances(run)),
    run.hardware && card("Hardware", facts(listed(run.hardware))),
    card("Settings in effect", facts(listed(run.applied))),
    run.void_reason == null && voidCard(run),
  ];
}
