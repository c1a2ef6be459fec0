// One run's reply to a case, with its verdict. It is narrow enough for two to stand side by side.

import { getAll, runPath } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { Outcome } from "../../parts/badge.js";
import { Card } from "../../parts/layout.js";
import { CaseLink } from "../../parts/links.js";
import { Said } from "./transcript.js";
import { Judgement } from "./verdict.js";

// Its data has an item for each repetition, and none without an `id`.
export const useCase = (run, id) =>
  useData(() => (id == null ? [] : getAll(`${runPath(run)}/case`, { id })), [run, id]);

export const repetitionOf = (detail, all) =>
  all.length > 1 ? `Repetition ${detail.repetition + 1} of ${all.length}` : null;

// `run` is the run's name, and `details` are what useCase gives.
export function ReplyCard({ title, run, details }) {
  const reply = (detail, _, all) => html`<div class="reply" key=${detail.repetition}>
    <div class="spread">
      <${Outcome} outcome=${detail.outcome} /><span class="aside">${repetitionOf(detail, all)}</span>
    </div>
    <${Said} turn=${detail.turns.at(-1)} />
    <${Judgement} detail=${detail} />
  </div>`;
  return html`<${Card} title=${title} action=${html`<${CaseLink} run=${run} id=${details[0].id}>The whole case<//>`}>
    ${details.map(reply)}
  <//>`;
}
