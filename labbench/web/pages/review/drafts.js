// The lab's drafts, each with its state.

import { getAll } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count, figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Badge } from "../../parts/badge.js";
import { Alert, Aside, Card } from "../../parts/layout.js";

const isHeldUp = ({ state, message }) => state === "queued" && message;
const modelsOf = ({ jobs }) => [...new Set(jobs.map((job) => job.model))].join(", ");

export function DraftState({ draft: { state, problem } }) {
  if (state === "cannot_see") return html`<${Badge} state="cannot see the images" tone="bad" />`;
  if (state === "drafted" && problem) return html`<${Badge} state="partly drafted" tone="warn" />`;
  return html`<${Badge} state=${state} tone=${state === "drafted" ? "good" : "plain"} />`;
}

export function Drafts() {
  const { data: drafts, error } = useData(() => getAll("/drafts"), []);
  if (error && !drafts) return html`<${Alert}>${error.message}<//>`;
  if (!drafts?.length) return null;
  const entry = (draft) => html`<li key=${draft.name}>
    <div class="spread">
      <a href=${to("draft", { name: draft.name })}>${draft.family}</a>
      <${DraftState} draft=${draft} />
    </div>
    <${Aside}>${figure(draft.confirmed)} of ${count(draft.cases, "case")} confirmed here · ${modelsOf(draft)}<//>
    ${draft.problem && html`<${Aside}>${draft.problem}<//>`}
    ${draft.jobs.filter(isHeldUp).map((job) => html`<${Aside}>${job.model}: ${job.message}<//>`)}
  </li>`;
  return html`<${Card} title="Drafts"><ul class="items">${drafts.toReversed().map(entry)}</ul><//>`;
}
