// Every study. One is started only on the machine, since it names programs.

import { getAll } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Card, Empty, Heading, Loaded, Note } from "../../parts/layout.js";
import { StudyLink } from "../../parts/links.js";
import { studyTerms } from "./page.js";

export const title = "Studies";
export const tab = "studies";

function Item({ study }) {
  const { arms, paired } = study;
  return html`<li>
    <div class="spread"><strong><${StudyLink} study=${study.study} /></strong><${Badge} state=${study.state} /></div>
    ${paired && html`<div>${arms[1].arm} against ${arms[0].arm}: ${paired.conclusion}.</div>`}
    <${Aside}>${studyTerms(study)}<//>
  </li>`;
}

function List({ studies }) {
  const how = html`A study is started on the machine, with <code>labbench study run</code>.`;
  if (studies.length === 0) return html`<${Empty} title="No study yet">${how}<//>`;
  const items = studies.toReversed().map((study) => html`<${Item} key=${study.study} study=${study} />`);
  return html`<ol class="items">${items}</ol><${Note}>${how}<//>`;
}

export function Page() {
  const studies = useData(() => getAll("/studies"), []);
  return html`
    <${Heading} title=${title}>Whether one change alters how many tasks get resolved, and what each costs.<//>
    <${Card} title="All studies"><${Loaded} of=${studies}>${(all) => html`<${List} studies=${all} />`}<//><//>
  `;
}
