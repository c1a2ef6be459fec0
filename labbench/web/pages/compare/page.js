// Two official runs against each other: whether one is detectably better, and the cases in which they differ.

import { get, runPath } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Callout, Card, FoldedCard, Heading, Loaded } from "../../parts/layout.js";
import { SectionBody } from "../../parts/sections.js";
import { Answer } from "./answer.js";
import { DifferingCases } from "./cases.js";
import { PickComparison } from "./pick.js";

export const title = "Comparison";
export const tab = "results";

async function load(run, other, family) {
  const path = `${runPath(run)}/compare/${encodeURIComponent(other)}`;
  const [comparison, [section], ...records] = await Promise.all([
    get(path, { family }),
    get("/dashboard/comparison", { run, other, family }),
    get(runPath(run)),
    get(runPath(other)),
  ]);
  const names = [comparison.before.name, comparison.after.name];
  return { path, comparison, section, sides: records.map((record, place) => ({ ...record, name: names[place] })) };
}

function Compared({ params }) {
  const { edition, run, other, family } = params;
  const compared = useData(() => load(run, other, family), [run, other, family]);

  function draw({ path, comparison, section, sides }) {
    // The cases that differ have a list of their own.
    const facts = section.facts.filter(({ label }) => !["Corrected", "Broken"].includes(label.text));
    const canWiden = family && sides[1].results.length > 1;
    const widen = canWiden && html`<a href=${to("compare", { edition, run, other })}>Compare on all tasks</a>`;
    return html`
      <${Card} title="From ${sides[0].name} to ${sides[1].name}" action=${widen}>
        <${Answer} section=${section} comparison=${comparison} sides=${sides} />
      <//>
      <${DifferingCases} params=${params} path=${path} comparison=${comparison} sides=${sides} />
      <${FoldedCard} title="The test, and what each run spent" keep="comparison">
        <${SectionBody} section=${{ ...section, facts, answers: [], notes: [] }} />
      <//>
    `;
  }

  return html`<${Loaded} of=${compared}>${draw}<//>`;
}

export function Page({ params }) {
  const { edition, run, other } = params;
  const tooFew = html`<${Callout}>A comparison takes two official runs, and this edition has fewer.<//>`;
  const noneChosen = html`<${Callout}>Choose the two models under <a href=${to("results")}>Results</a>.<//>`;
  return html`
    <${Heading} title=${title} trail=${edition ? [[`Edition ${edition}`, to("results", { edition })]] : []} />
    ${edition && html`<${PickComparison} edition=${edition} run=${run} other=${other} otherwise=${tooFew} />`}
    ${run && other && html`<${Compared} params=${params} />`}
    ${!edition && !(run && other) && noneChosen}
  `;
}
