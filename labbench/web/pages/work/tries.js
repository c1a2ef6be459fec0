// Trying a few cases on a model, and the tries that are under way.

import { moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useQueue, useSummary } from "../../lib/lab.js";
import { Button } from "../../parts/actions.js";
import { Outcome } from "../../parts/badge.js";
import { Field, Form } from "../../parts/forms.js";
import { Aside, Card, FoldedCard, Note, Quoted } from "../../parts/layout.js";
import { cancelTask, TaskStatus, Working } from "../../parts/task.js";

// A try is no job, but jobs wait while it has the device. `except` is one that is shown elsewhere.
export function Tries({ except }) {
  const tries = (useQueue()?.tries ?? []).filter(({ task }) => task !== except);
  if (tries.length === 0) return null;
  const line = ({ task, model, progress, created_at: since }) => html`<li key=${task}>
    <strong>${model}</strong> <span class="aside">since ${moment(since)}</span>
    <${Working} progress=${progress}>
      <${Button} label="Cancel the try of ${model}" work=${() => cancelTask(task)}>Cancel<//>
    <//>
  </li>`;
  return html`<${Card} title="Tries under way">
    <ol class="items">${tries.map(line)}</ol>
    <${Note}>A try asks a few cases of an upload. Jobs wait while it has the device.<//>
  <//>`;
}

const TriedCase = ({ id, outcome, reason, replies }) => html`<li>
  <div><strong>${id}</strong> <${Outcome} outcome=${outcome} /></div>
  <${Aside}>${reason}<//>
  ${replies.map((reply) => html`<${Quoted} label="Raw reply" text=${reply} />`)}
</li>`;

export function TryCard({ family, isOutdated, task }) {
  const ask = (values) => task.start(`/families/${family.id}/tries`, { model: values.get("model").trim() }, family.id);
  const tried = task.result?.cases;
  const isOfOtherChoices = isOutdated || task.about !== family.id;
  return html`<${FoldedCard} title="Try a few cases first" keep=${family.upload}>
    <${Note}>It shows whether the wording works, and stores nothing. It waits for a running job to end.<//>
    <${Form} keep="try" action="Try three cases" isLasting isBlocked=${isOutdated || task.isRunning} work=${ask}>
      <${Field}
        label="Model to try"
        name="model"
        required
        isWide
        suggestions=${useSummary().model_choices}
        placeholder="name, file or hf:OWNER/REPO"
      />
    <//>
    <${TaskStatus} task=${task} />
    ${tried && isOfOtherChoices && html`<${Note}>These were tried before your last change.<//>`}
    ${tried && html`<ol class="items" aria-label="Tried cases">${tried.map(TriedCase)}</ol>`}
  <//>`;
}
