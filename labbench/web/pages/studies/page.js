// One study.

import { get, studyPath } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Badge } from "../../parts/badge.js";
import { Heading, Loaded } from "../../parts/layout.js";
import { SectionCards } from "../../parts/sections.js";

export const title = "Study";
export const tab = "studies";

export const studyTerms = ({ n_tasks: tasks, varies }) =>
  `${count(tasks, "locked task")}, one pass for each arm.${varies ? ` The arms differ in: ${varies}.` : ""}`;

async function load(name) {
  const study = await get(studyPath(name));
  return { study, sections: await get("/dashboard/study", { study: name }) };
}

export function Page({ params: { study: name = "" } }) {
  return html`<${Loaded} of=${useData(() => load(name), [name])}>
    ${({ study, sections }) => html`
      <${Heading} title="Study ${study.study}" trail=${[["Studies", to("studies")]]}>${studyTerms(study)}<//>
      <${SectionCards} sections=${sections} actions=${{ result: html`<${Badge} state=${study.state} />` }} />
    `}
  <//>`;
}
