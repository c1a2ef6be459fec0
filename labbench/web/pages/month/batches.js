// A task's batches, each with what is to do next.

import { count, figure, moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { to } from "../../lib/routes.js";
import { Aside } from "../../parts/layout.js";

const FINISHED_SHOWN = 3;

export const isActive = (job) => job?.state === "queued" || job?.state === "running";
export const waitingIn = (month) => month.to_audit + month.to_review;

// It gives a tone and a few words.
function stateOf(month) {
  const { step, job, next_pass } = month;
  if (step === "answer" && isActive(job)) return ["plain", "The model is answering"];
  if (step === "answer") return ["bad", job.state === "faulted" ? "Stopped by a fault" : "Cancelled"];
  if (waitingIn(month) > 0) {
    const parts = [
      [month.to_audit, "to audit"],
      [month.to_review, "to check"],
    ].filter(([items]) => items > 0);
    return ["warn", parts.map(([items, what]) => `${figure(items)} ${what}`).join(", ")];
  }
  if (step === "learn") return ["warn", "Ready to learn from"];
  if (step === "measure") return isActive(next_pass) ? ["plain", "Being measured"] : ["warn", "Ready to measure"];
  return ["good", "Finished"];
}

export function Batches({ task: { months, family } }) {
  const [showsAll, setShowsAll] = useKept(`all batches of ${family}`, false);
  if (months.length === 0) return null;
  const older = months.filter((month) => stateOf(month)[0] === "good").slice(FINISHED_SHOWN);
  const shown = showsAll ? months : months.filter((month) => !older.includes(month));
  return html`<ul class="items" aria-label="Batches of ${family}">
      ${shown.map((month) => html`<${Row} key=${month.batch} month=${month} />`)}
    </ul>
    ${
      shown.length < months.length &&
      html`<button type="button" class="quiet" onClick=${() => setShowsAll(true)}>
      Show ${count(older.length, "older batch", "older batches")}
    </button>`
    }`;
}

function Row({ month }) {
  const [tone, text] = stateOf(month);
  const automatic = month.step === "answer" ? "" : `, ${figure(month.automatic)} automatic`;
  return html`<li class="spread">
    <div>
      <a href=${to("batch", { name: month.batch })}><strong>${month.source}</strong></a>
      <${Aside}>${count(month.items, "item")}${automatic} · ${month.model} · ${moment(month.created_at)}<//>
    </div>
    <div class="flags">
      ${month.warning && html`<span class="flag">Unlike the measured cases</span>`}
      <span class="badge ${tone}">${text}</span>
    </div>
  </li>`;
}
