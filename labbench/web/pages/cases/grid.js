// One edition's cases against its runs.

import { editionPath } from "../../lib/api.js";
import { useGet, useList } from "../../lib/data.js";
import { count, words } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Badge, Outcome } from "../../parts/badge.js";
import { Aside, Card, Chooser, Empty, Heading, Loaded } from "../../parts/layout.js";
import { DatedNotice, RunLabel } from "../../parts/links.js";
import { ListEnd, Table } from "../../parts/tables.js";
import { NearMissesOfEdition } from "./near-misses.js";

export const title = "Cases";
export const tab = "results";

const FILTERS = [
  [undefined, "All", "Every case that a run faces."],
  ["not_correct", "Not correct", "Cases in which at least one run has an outcome other than correct."],
  ["disagree", "Models disagree", "Cases that one run got right and another did not. A fault is no disagreement."],
  ["all_fail", "Every model fails", "Cases that no run got right. Their key may be wrong."],
  ["near_miss", "Near misses", "Cases in which a run's answer was close, so that a person might accept it."],
];

function outcomeCell({ id, family, outcomes }, { run, model }, results, filter) {
  if (!(run in outcomes)) {
    const isOmitted = results.find((result) => result.run === run && result.family === family)?.verdict === "omitted";
    return html`<td><${Badge} state=${isOmitted ? "omitted" : "no_verdict_yet"} /></td>`;
  }
  const label = `${words(outcomes[run] ?? "no verdict yet")}: ${id}, ${model}, ${run}`;
  return html`<td>
    <a class="outcome" href=${to("case", { run, ...filter, id })} aria-label=${label}>
      <${Outcome} outcome=${outcomes[run]} />
    </a>
  </td>`;
}

function Grid({ list, edition, results, filter }) {
  const { items, next } = list.data;
  const runs = [...new Map(results.map((result) => [result.run, result])).values()];
  const repetitions = new Map(edition.families.map((family) => [family.name, family.repetitions]));
  function row(item) {
    const times = repetitions.get(item.family);
    return html`<tr key="${item.id} ${item.repetition}">
      <th scope="row">${item.id}${times > 1 && html`<${Aside}>repetition ${item.repetition + 1} of ${times}<//>`}</th>
      ${runs.map((run) => outcomeCell(item, run, results, filter))}
    </tr>`;
  }
  const columns = ["Case", ...runs.map((run) => html`<th scope="col"><${RunLabel} result=${run} /></th>`)];
  const table = html`<div class="tall">
    <${Table} label="Cases by model" class="cases" columns=${columns} end=${html`<${ListEnd} list=${list} />`}>
      ${items.map(row)}
    <//>
  </div>`;
  const why = results.length > 0 ? "None passes these filters." : "No model has run this edition.";
  const isRepeated = [...repetitions].some(([name, times]) => times > 1 && (filter.family ?? name) === name);
  const total = count(items.length, isRepeated ? "row" : "case") + (next === null ? "" : " so far");
  return html`<${Card} title="Cases by model" action=${html`<${Aside}>${total}<//>`}>
    ${items.length > 0 ? table : html`<${Empty} title="No case to show">${why}<//>`}
  <//>`;
}

function Cases({ edition, family, only }) {
  const path = editionPath(edition.name);
  const [list, report] = [useList(`${path}/cases`, { family, only }), useGet(`${path}/results`)];
  const address = (changes) => to("cases", { edition: edition.name, family, only, ...changes });
  const filters = FILTERS.map(([value, text]) => [text, address({ only: value }), value === only]);
  const names = [undefined, ...edition.families.map(({ name }) => name)];
  const families = names.map((name) => [name ?? "All", address({ family: name }), name === family]);
  const grid = ({ results }) => html`<${Loaded} of=${list}>
    ${() => html`<${Grid} list=${list} edition=${edition} results=${results} filter=${{ family, only }} />`}
  <//>`;
  const trail = [[`Edition ${edition.name}`, to("results", { edition: edition.name, family })]];
  return html`
    <${Heading} title="Cases of ${family ?? edition.name}" trail=${trail}>
      ${FILTERS.find(([value]) => value === only)?.[2]}
    <//>
    <${DatedNotice} edition=${edition.name} />
    <div class="filters">
      <${Chooser} label="Show" choices=${filters} />
      ${edition.families.length > 1 && html`<${Chooser} label="Family" choices=${families} />`}
    </div>
    ${only === "near_miss" && html`<${NearMissesOfEdition} key=${family} edition=${edition} family=${family} />`}
    <${Loaded} of=${report}>${grid}<//>
  `;
}

export function Page({ params: { edition: name = "", family, only } }) {
  const cases = (edition) => html`<${Cases} key=${name} edition=${edition} family=${family} only=${only} />`;
  return html`<${Loaded} of=${useGet(editionPath(name))}>${cases}<//>`;
}
