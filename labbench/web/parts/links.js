// Links to runs, cases and editions.

import { machineOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { baseOf, useSummary } from "../lib/lab.js";
import { to } from "../lib/routes.js";
import { Aside, Callout } from "./layout.js";

export const RunLink = ({ run }) => html`<a class="whole" href=${to("run", { run })}>${run}</a>`;
export const CaseLink = ({ run, id, children }) => html`<a href=${to("case", { run, id })}>${children ?? id}</a>`;
export const StudyLink = ({ study }) => html`<a href=${to("study", { study })}>${study}</a>`;

// Two runs can have the same model name.
export const RunLabel = ({ result }) =>
  html`<strong>${result.model}</strong><${Aside}><${RunLink} run=${result.run} /> · ${machineOf(result)}<//>`;

export function DatedNotice({ edition }) {
  const base = baseOf(useSummary(), edition);
  if (!base) return null;
  return html`<${Callout}>
    <strong>Dated edition. </strong>
    ${`It repeats ${base} to watch for drift, and is no part of ${base}'s results. `}
    <a href=${to("trends", { edition: base })}>See the trend</a>
  <//>`;
}
