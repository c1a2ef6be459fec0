// What an amendment changes, or would change: in the key, and in each run.

import { count, points, score } from "../../lib/format.js";
import { html, useState } from "../../lib/html.js";
import { Badge, Outcome } from "../../parts/badge.js";
import { Aside } from "../../parts/layout.js";
import { CaseLink, RunLink } from "../../parts/links.js";
import { Table } from "../../parts/tables.js";

const KINDS_OF_RUN = ["official", "diagnostic", "probe"];
const SHOWN_AT_FIRST = 100;

// It gives the items to draw, and a button for the rest.
function useFirst(items, noun) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || items.length <= SHOWN_AT_FIRST) return [items, null];
  const text = `Show all ${count(items.length, noun)}`;
  const rest = html`<button type="button" class="more quiet" onClick=${() => setWhole(true)}>${text}</button>`;
  return [items.slice(0, SHOWN_AT_FIRST), rest];
}

export function KeyChanges({ label, changes }) {
  const [shown, rest] = useFirst(changes, "change");
  if (changes.length === 0) return null;
  const row = ({ id, field, before, after }) => html`<tr>
    <th scope="row">${id}</th>
    <td>${field || "Answer"}</td>
    <td><del>${before}</del></td>
    <td><ins>${after}</ins></td>
  </tr>`;
  const columns = ["Case", "Field", "Expected before", "Expected after"];
  return html`<div class="bounded">
    <${Table} label=${label} class="compared key-changes" columns=${columns} end=${rest}>${shown.map(row)}<//>
  </div>`;
}

function CaseChanges({ run, cases }) {
  const [shown, rest] = useFirst(cases, "case");
  function line({ id, before, after, points_before: had, points_after: has }) {
    const change =
      before === after
        ? `${points(had)} → ${points(has)} points`
        : html`<${Outcome} outcome=${before} /> → <${Outcome} outcome=${after} />`;
    return html`<div><${CaseLink} run=${run} id=${id} />: <span class="whole">${change}</span></div>`;
  }
  return html`${shown.map(line)}${rest}`;
}

const standing = ({ score: value, verdict }) =>
  html`<span class="whole">${score(value)} <${Badge} state=${verdict} /></span>`;

const familyChange = ({ family, before, after }) =>
  html`<div>${family}: ${standing(before)} → ${standing(after)}</div>`;

// Official runs never share a table with other kinds.
function RunChanges({ kind, runs }) {
  const isOfficial = kind === "official";
  const row = ({ run, model, edition, cases, families }) => html`<tr key=${run}>
    <th scope="row"><strong>${model}</strong><${Aside}><${RunLink} run=${run} /> · edition ${edition}<//></th>
    <td><${CaseChanges} run=${run} cases=${cases} /></td>
    ${isOfficial && html`<td>${families.map(familyChange)}</td>`}
  </tr>`;
  const rows = runs.filter(({ run }) => run.startsWith(kind)).map(row);
  if (rows.length === 0) return null;
  const columns = [`In ${kind} runs`, "Cases", ...(isOfficial ? ["Score"] : [])];
  return html`<div class="bounded">
    <${Table} label="Changes in ${kind} runs" class="run-changes" columns=${columns}>${rows}<//>
  </div>`;
}

// `amendment` is what POST /editions/NAME/amendments gives.
export function Changes({ amendment: { amendment, applied, runs, changes } }) {
  const changed = runs.filter(({ cases, families }) => cases.length + families.length > 0);
  const verdicts = count(changed.flatMap(({ cases }) => cases).length, "verdict");
  const title = applied
    ? `Amendment ${amendment} changed`
    : `Nothing is stored yet. Amendment ${amendment} would change`;
  return html`
    <p role="status"><strong>${title} ${verdicts}, in ${changed.length} of ${count(runs.length, "run")}.</strong></p>
    ${!applied && html`<${KeyChanges} label="Changes to the key" changes=${changes} />`}
    ${!applied && KINDS_OF_RUN.map((kind) => html`<${RunChanges} kind=${kind} runs=${changed} />`)}
  `;
}
