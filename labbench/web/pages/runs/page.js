// One run: its results or findings, its context search, and how it was made.

import { get, runPath, studyPath } from "../../lib/api.js";
import { useData, useList } from "../../lib/data.js";
import { amount, capitalised, DASH, machineOf, moment, words } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Outcome } from "../../parts/badge.js";
import { useTab } from "../../parts/frame.js";
import { Aside, Card, Empty, Facts, Heading, Loaded } from "../../parts/layout.js";
import { CaseLink, DatedNotice } from "../../parts/links.js";
import { SectionCards } from "../../parts/sections.js";
import { ListEnd, Table } from "../../parts/tables.js";
import { ContextSearch } from "./context-search.js";
import { FollowUps } from "./follow-ups.js";
import { FollowUpForms, VoidForm } from "./forms.js";
import { ArmNotice, FollowUpNotice, trailOf, VoidNotice } from "./notices.js";

export const title = "Run";
export const tab = "results";

async function load(name) {
  const run = await get(runPath(name));
  const sections = await get("/dashboard/run", { run: name });
  return { run, sections, study: run.kind === "study" ? await get(studyPath(run.edition)) : null };
}

// Settings and hardware sheets grow new keys, so they are shown as they come.
function listed(record, prefix = "") {
  return Object.entries(record ?? {}).flatMap(([key, value]) => {
    const name = capitalised(prefix + words(key.replace(/_mib$/, "")));
    if (value?.constructor === Object) return listed(value, `${name}: `);
    if (key.endsWith("_mib")) return [[name, amount(value, "MiB")]];
    if (typeof value === "boolean") return [[name, value ? "yes" : "no"]];
    if (value == null) return [[name, DASH]];
    return [[name, (Array.isArray(value) ? JSON.stringify(value) : String(value)) || "none"]];
  });
}

const circumstances = (run) => [
  ["Started", moment(run.started_at)],
  ["Engine", run.engine],
  ["Engine build", run.engine_build],
  ...(run.answered_as ? [["Answered as", run.answered_as]] : []),
  ["labbench", run.labbench_version],
  ["Context", amount(run.context_tokens, "tokens")],
  ["Capabilities", run.capabilities.join(", ") || "none"],
  ["Model hash", html`<code title=${run.model_hash}>${run.model_hash.slice(0, 12)}</code>`],
];

function Cases({ run }) {
  const list = useList(`${runPath(run)}/cases`);
  const row = ({ id, repetition, outcome, reason }) => html`<tr key="${id} ${repetition}">
    <th scope="row">
      <${CaseLink} run=${run} id=${id} />${repetition > 0 && html`<${Aside}>repetition ${repetition + 1}<//>`}
    </th>
    <td><${Outcome} outcome=${outcome} /><${Aside}>${reason}<//></td>
  </tr>`;
  const end = html`<${ListEnd} list=${list} />`;
  const wrong = html`<a href=${to("case", { run, only: "wrong" })}>Step through the wrong ones</a>`;
  return html`<${Card} title="Cases of ${run}" action=${wrong}>
    <${Loaded} of=${list}>
      ${({ items }) => html`<div class="bounded">
        <${Table} label="Cases of ${run}" columns=${["Case", "Outcome"]} class="outcomes" end=${end}>
          ${items.map(row)}
        <//>
      </div>`}
    <//>
  <//>`;
}

function Notes({ notes }) {
  const item = ({ at, kind, text }) => html`<li><div>${text}</div><${Aside}>${words(kind)} · ${moment(at)}<//></li>`;
  return html`<${Card} title="Notes">
    ${notes.length > 0 ? html`<ol class="items">${notes.map(item)}</ol>` : html`<p class="absent">None.</p>`}
  <//>`;
}

function Run({ run, sections, study }) {
  useTab(study && "studies");
  const { edition, purpose } = run;
  const isOfficial = run.kind === "official";
  const counts = run.void_reason == null;
  const waiting = html`<div class="card">
    <${Empty} title="No findings yet">They appear once every case has a verdict.<//>
  </div>`;
  return html`
    <${Heading} title=${purpose ? capitalised(purpose) : run.model} trail=${trailOf(run)}>
      ${[purpose && run.model, run.run, machineOf(run)].filter(Boolean).join(" · ")}
    <//>
    <${VoidNotice} run=${run} />
    ${study ? html`<${ArmNotice} run=${run} study=${study} />` : html`<${FollowUpNotice} run=${run} />`}
    <${DatedNotice} edition=${edition} />
    <${SectionCards} sections=${sections} />
    ${run.against && sections.length === 0 && waiting}
    <${Cases} run=${run.run} />
    ${(run.fit || isOfficial) && html`<${Card} title="Context search"><${ContextSearch} fit=${run.fit} /><//>`}
    ${isOfficial && html`<${FollowUps} edition=${edition} official=${run.run} />`}
    ${isOfficial && counts && html`<${FollowUpForms} run=${run.run} results=${run.results} />`}
    <${Notes} notes=${run.notes} />
    <${Card} title="How it was made"><${Facts} pairs=${circumstances(run)} /><//>
    ${run.hardware && html`<${Card} title="Hardware"><${Facts} pairs=${listed(run.hardware)} /><//>`}
    <${Card} title="Settings in effect"><${Facts} pairs=${listed(run.applied)} /><//>
    ${counts && html`<${VoidForm} run=${run.run} />`}
  `;
}

export function Page({ params: { run: name = "" } }) {
  return html`<${Loaded} of=${useData(() => load(name), [name])}>${(data) => html`<${Run} ...${data} />`}<//>`;
}
