// Why a reply got its verdict: field by field, item by item, and rule by rule.

import { DASH, points } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Badge, Outcome } from "../../parts/badge.js";
import { Aside, Callout, Facts, Quoted } from "../../parts/layout.js";
import { numberColumn, Table } from "../../parts/tables.js";

const ITEM_TONES = { found: "good", misread: "bad", missed: "bad", invented: "warn" };

export const fieldTitle = (field) => (field === "*" ? "Every field" : field || "Answer");

export const keyTitle = (kind) => ({ sql: "Expected query", calls: "Expected calls" })[kind] ?? "Expected answer";

const value = (text, absent) =>
  text ? html`<span class="value">${text}</span>` : html`<span class="absent">${absent}</span>`;

function Expected({ field: { field, expected }, detail }) {
  const free = detail.free_fields.find((candidate) => candidate.field === field);
  if (free) {
    const suchAs = free.example && html`<${Aside}>Such as: ${free.example}<//>`;
    return html`<span class="absent">see its rules</span>${suchAs}`;
  }
  const spellings = detail.rules.filter((rule) => rule.name === "accept" && rule.field === field);
  return html`${value(expected, "none")}${spellings.map((rule) => html`<${Aside}>or ${rule.value || "none"}<//>`)}`;
}

function Fields({ detail }) {
  const { fields, lists } = detail;
  function row(compared) {
    const { field, given, correct } = compared;
    const isListed = given?.startsWith("[") && lists.some((list) => list.field === field && list.items.length > 0);
    const values = isListed
      ? html`<td colspan="2"><span class="absent">item by item, below</span></td>`
      : html`<td><${Expected} field=${compared} detail=${detail} /></td>
          <td>${value(given, given == null ? "not given" : "none")}</td>`;
    return html`<tr key=${field}>
      <th scope="row">${fieldTitle(field)}</th>
      ${values}
      <td>${correct != null && html`<${Badge} state=${correct ? "correct" : "incorrect"} />`}</td>
    </tr>`;
  }
  const columns = ["Field", "Expected", "Given", "Verdict"];
  return html`<${Table} label="Expected and given" class="compared paired" columns=${columns}>${fields.map(row)}<//>`;
}

function List({ list: { field, items } }) {
  const row = ({ outcome, expected, given, wrong_fields: wrong }) => html`<tr>
    <td>${expected == null ? DASH : value(expected, "none")}</td>
    <td>${given == null ? DASH : value(given, "none")}</td>
    <td>
      <${Badge} state=${outcome} tone=${ITEM_TONES[outcome]} />
      ${wrong.length > 0 && html`<${Aside}>${wrong.join(", ")}<//>`}
    </td>
  </tr>`;
  const name = field || "The list";
  const columns = [`${name}: expected`, "Given", "Item"];
  return html`<${Table} label="${name}, item by item" class="compared paired" columns=${columns}>${items.map(row)}<//>`;
}

function Rules({ rules }) {
  const hasFields = rules.some(({ field }) => field);
  function row({ field, name, label, value: stated, holds, remark }) {
    const said =
      name === "judge"
        ? html`<details><summary>${label}</summary><pre tabindex="0">${stated}</pre></details>`
        : html`${label}${stated != null && html`: <code>${stated}</code>`}`;
    return html`<tr>
      ${hasFields && html`<th scope="row">${fieldTitle(field)}</th>`}
      <td>${said}${remark && html`<${Aside}>${remark}<//>`}</td>
      <td>${holds != null && html`<${Badge} state=${holds ? "holds" : "broken"} />`}</td>
    </tr>`;
  }
  const columns = [...(hasFields ? ["Field"] : []), "Rule", "Outcome"];
  return html`<${Table} label="Rules" class="compared rules" columns=${columns}>${rules.map(row)}<//>`;
}

function Checks({ checks }) {
  const row = ({ name, points: earned, max_points: most, problem }) => html`<tr>
    <th scope="row">${name}${problem && html`<${Aside}>${problem}<//>`}</th>
    <td class="number"><span class=${problem ? "error" : null}>${points(earned)} of ${points(most)}</span></td>
  </tr>`;
  const columns = ["Check", numberColumn("Points")];
  return html`<${Table} label="Checks" class="checks" columns=${columns}>${checks.map(row)}<//>`;
}

function Iteration({ iteration: { outcome, stage, reason, regressions, log } }) {
  const pairs = [
    ["Second iteration", html`<${Outcome} outcome=${outcome} />`],
    stage && ["Stopped at", stage],
    ["Reason", reason || DASH],
    ["Regressions", regressions == null ? DASH : regressions.join(", ") || "none"],
  ];
  return html`
    <${Facts} class="facts verdict" pairs=${pairs.filter(Boolean)} />
    ${log && html`<${Quoted} label="Log of the second iteration" text=${log} />`}
  `;
}

const finding = ({ file, line, category, points: lost, message, mend }) =>
  html`<li><div>${file}, line ${line}: ${message}</div><${Aside}>−${lost} ${category} · ${mend}<//></li>`;

const earlierVerdict = ({ amendment, outcome, reason }) => html`<li>
  <${Outcome} outcome=${outcome} />${amendment > 0 ? ` at amendment ${amendment}` : " as frozen"}
  ${reason && html`<${Aside}>${reason}<//>`}
</li>`;

function VerdictFacts({ detail }) {
  const { outcome, reason, stage, fixes, tags } = detail;
  // An amendment often leaves the verdict as it was.
  const earlier = detail.earlier_verdicts.filter((before) => before.outcome !== outcome || before.reason !== reason);
  const noFixes = outcome != null && outcome !== "fault" ? "none" : DASH;
  const pairs = [
    ["Reason", reason || DASH],
    ["Fixes", fixes.length > 0 ? fixes.map((fix) => html`<code>${fix}</code>${" "}`) : noFixes],
    ["Points", points(detail.points)],
    tags.length > 0 && ["Tags", tags.join(", ")],
    // Every check is run, so none is a stop.
    stage && !detail.detail.checks && ["Stopped at", stage],
    earlier.length > 0 && [
      "Earlier",
      html`<ol class="earlier" aria-label="Earlier verdicts">${earlier.map(earlierVerdict)}</ol>`,
    ],
  ];
  return html`<${Facts} class="facts verdict" pairs=${pairs.filter(Boolean)} />`;
}

// `detail` is an item of GET /runs/RUN/case.
export function Judgement({ detail }) {
  const { fields, lists } = detail;
  const { checks, out_of_turns: isOutOfTurns, findings, log, iteration } = detail.detail;
  const rules = detail.rules.filter(({ name }) => name !== "accept");
  // A free text has nothing to stand beside.
  const freeText = detail.free_fields.find(({ field }) => field === "");
  const outOfTurns = html`<${Callout}>
    <strong>Out of turns. </strong>The folder was scored as it stood after the last turn allowed.
  <//>`;
  return html`
    ${fields.length > 0 && !freeText && html`<${Fields} detail=${detail} />`}
    ${lists.map((list) => html`<${List} key=${list.field} list=${list} />`)}
    ${rules.length > 0 && html`<${Rules} rules=${rules} />`}
    <${VerdictFacts} detail=${detail} />
    ${freeText?.example && html`<${Quoted} label="An example of a right answer" text=${freeText.example} />`}
    ${isOutOfTurns && outOfTurns}
    ${checks && html`<${Checks} checks=${checks} />`}
    ${findings?.length > 0 && html`<ol class="items" aria-label="Lost points">${findings.map(finding)}</ol>`}
    ${log && html`<${Quoted} label="Log" text=${log} />`}
    ${iteration && html`<${Iteration} iteration=${iteration} />`}
  `;
}
