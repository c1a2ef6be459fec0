// Every amendment takes two steps: a preview, and then the button that applies exactly that.

import { editionPath, post } from "../../lib/api.js";
import { labChanged } from "../../lib/data.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../../lib/html.js";
import { baseOf, useQueue, useSummary } from "../../lib/lab.js";
import { Button } from "../../parts/actions.js";
import { Field, Form, useTyped } from "../../parts/forms.js";
import { Alert, Note } from "../../parts/layout.js";
import { Changes } from "./changes.js";

const send = async (edition, body) => (await post(`${editionPath(edition.name)}/amendments`, body)).json();

// `edition` is the record of one that is not dated.
// `preview(corrections, usualReason)` asks what would change, and a <Proposal> shows that.
export function useProposal(edition) {
  const [proposed, setProposed] = useState(null);
  const latestAsking = useRef(0);

  function drop() {
    latestAsking.current += 1;
    setProposed(null);
  }

  async function preview(corrections, usualReason) {
    drop();
    const asking = latestAsking.current;
    const amendment = await send(edition, { ...corrections, dry_run: true });
    // Something else may have been typed or asked for meanwhile.
    if (asking === latestAsking.current) setProposed({ corrections, usualReason, amendment });
    // Someone else has amended the edition since this page was loaded.
    if (amendment.amendment !== edition.amendment + 1) labChanged();
  }

  // It tells whether the amendment was stored.
  async function apply(reason) {
    try {
      const amendment = await send(edition, { reason, ...proposed.corrections, previewed: proposed.amendment.token });
      setProposed({ amendment });
      return true;
    } catch (error) {
      if (error.problem?.status !== 409) throw error;
      setProposed({ refusal: error.message });
      return false;
    }
  }

  return { edition, proposed, preview, apply, drop };
}

const reasonField = (value) => html`<${Field}
  label="Reason for the amendment"
  name="reason"
  value=${value}
  hint="It is kept with the edition for good."
  required
  isWide
/>`;

export function UndoButton({ proposal, amendment }) {
  const work = () => proposal.preview({ undo: amendment }, `Undid amendment ${amendment}.`);
  return html`<${Button} label="Undo amendment ${amendment}" changesLab=${false} work=${work}>Undo…<//>`;
}

// A job that starts or ends on the edition, or on a dated repeat, brings replies that the preview has not judged.
function useJobsOn(name) {
  const [queue, summary] = [useQueue(), useSummary()];
  const jobs = [...(queue?.running ?? []), ...(queue?.recent ?? [])];
  const own = jobs.filter((job) => (baseOf(summary, job.edition) ?? job.edition) === name);
  return own.map((job) => `${job.id} ${job.state}`);
}

function Confirmation({ proposal, onApplied }) {
  const { corrections, usualReason, amendment } = proposal.proposed;
  const jobs = useJobsOn(amendment.edition);
  const jobsAtFirst = useRef(jobs).current;
  const panel = useRef();
  useEffect(() => void panel.current?.scrollIntoView({ block: "nearest" }), []);
  if (proposal.edition.amendment >= amendment.amendment || jobs.some((job) => !jobsAtFirst.includes(job))) {
    return html`<${Alert}>
      ${amendment.edition} has changed since the preview, and nothing was stored. Preview it again.
    <//>`;
  }
  async function work(values) {
    if (await proposal.apply(values.get("reason"))) onApplied?.();
  }
  const cancel = html`<button type="button" onClick=${proposal.drop}>Cancel</button>`;
  return html`<div class="proposal" role="group" aria-label="Preview" ref=${panel}>
    <${Changes} amendment=${amendment} />
    <${Form}
      keep="reason for ${amendment.edition} ${JSON.stringify(corrections)}"
      action="Apply amendment ${amendment.amendment} to ${amendment.edition}"
      work=${work}
      buttons=${cancel}
    >
      ${usualReason && reasonField(usualReason)}
    <//>
  </div>`;
}

// `proposal` is what useProposal gives. An applied amendment can be undone from here.
export function Proposal({ proposal, onApplied }) {
  const { edition, proposed } = proposal;
  if (!proposed) return null;
  if (proposed.refusal) return html`<${Alert}>${proposed.refusal}<//>`;
  const { amendment } = proposed;
  if (!amendment.applied) return html`<${Confirmation} proposal=${proposal} onApplied=${onApplied} />`;
  if (edition.amendment > amendment.amendment) return null;
  return html`<div class="callout spread applied">
    <${Changes} amendment=${amendment} />
    ${amendment.changes.length > 0 && html`<${UndoButton} proposal=${proposal} amendment=${amendment.amendment} />`}
  </div>`;
}

// The children are its fields, and `correctionsOf` is given what has been typed into them. Any edit drops the preview.
export function AmendmentForm({ edition, keep, correctionsOf = () => ({}), children }) {
  const proposal = useProposal(edition);
  const [typed, setTyped] = useTyped(keep);
  const hasTyped = Object.keys(typed).length > 0;
  useLayoutEffect(() => void (hasTyped && proposal.drop()), [JSON.stringify(typed)]);
  const work = (values) => proposal.preview({ ...correctionsOf(typed), reason: values.get("reason") });
  function discard() {
    proposal.drop();
    setTyped(null);
  }
  const buttons = hasTyped && html`<button type="button" onClick=${discard}>Discard what I typed</button>`;
  return html`
    <${Note}>Every model's stored replies are judged again. No model is asked, and earlier verdicts are kept.<//>
    <${Form} keep=${keep} action="Preview" work=${work} buttons=${buttons} changesLab=${false} isLasting>
      ${children}${reasonField()}
    <//>
    <${Proposal} proposal=${proposal} onApplied=${() => setTyped(null)} />
  `;
}
