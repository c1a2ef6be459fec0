// What every list of jobs says of one, and its Cancel button.

import { post } from "../../lib/api.js";
import { capitalised, machineOf } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Aside } from "../../parts/layout.js";
import { RunLink, StudyLink } from "../../parts/links.js";

export function CancelJob({ job }) {
  if (job.cancel_requested) return html`<${Aside}>Cancelling…<//>`;
  async function cancel() {
    await post(`/jobs/${job.id}/cancel`);
    return `Cancelled job ${job.id}. Its replies stay stored, and Resume goes on from there.`;
  }
  return html`<${Button} work=${cancel} label="Cancel job ${job.id}, ${job.model}">Cancel<//>`;
}

function Subject({ job: { kind, edition, choice } }) {
  if (choice) return html`<a href=${to("choice", { id: choice })}>the race on ${edition}</a>`;
  if (kind === "study") return html`study <${StudyLink} study=${edition} />`;
  if (kind === "draft") return html`<a href=${to("draft", { name: edition })}>drafts</a>`;
  if (kind === "batch") return html`<a href=${to("batch", { name: edition })}>${edition}</a>`;
  return html`edition <a href=${to(kind === "trial" ? "tune" : "results", { edition })}>${edition}</a>`;
}

export function JobLine({ job }) {
  const hasRunPage = job.run && !["draft", "batch"].includes(job.kind);
  return html`
    ${job.purpose && html`<div class="purpose">${capitalised(job.purpose)}</div>`}
    <${Aside}>
      Job ${job.id} · <${Subject} job=${job} /> · ${machineOf(job)}
      ${hasRunPage && html` · <${RunLink} run=${job.run} />`}
    <//>
  `;
}
