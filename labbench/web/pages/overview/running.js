// The running jobs: phase, progress, time left and memory.

import { amount, capitalised, DASH, duration, figure, MIB } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Aside, Bar, Card, Empty, Facts } from "../../parts/layout.js";
import { CancelJob, JobLine } from "./job.js";

function Steps({ done, total, unit }) {
  if (total == null) return html`<b>${DASH}</b><${Bar} />`;
  const [part, whole] = unit === "bytes" ? [done / MIB, amount(total / MIB, "MiB")] : [done, amount(total, unit)];
  return html`<b>${figure(part)}</b> of ${whole}<${Bar} share=${total > 0 ? done / total : null} />`;
}

function Memory({ memory_mib: used, budget_mib: budget }) {
  if (budget == null) return html`<b>${amount(used, "MiB")}</b><${Bar} />`;
  const isOver = used > budget;
  return html`
    <b>${figure(used)}</b> of ${amount(budget, "MiB")}
    <${Bar} share=${used == null ? null : used / budget} tone=${isOver ? "bad" : ""} />
    ${isOver && html`<span class="flag">⚑ over budget</span>`}
  `;
}

function RunningJob({ job }) {
  const now = job.progress ?? { phase: "starting" };
  const gauges = [
    ["Phase", html`<b>${capitalised(now.phase)}</b>${now.detail !== job.run && html`<${Aside}>${now.detail}<//>`}`],
    ["Progress", html`<${Steps} ...${now} />`],
    ["Time left in this phase", html`<b>${duration(now.seconds_left)}</b>`],
    ["Memory against budget", html`<${Memory} ...${now} />`],
  ];
  return html`<div class="running">
    <div class="spread"><div><h3>${job.model}</h3><${JobLine} job=${job} /></div><${CancelJob} job=${job} /></div>
    ${job.message && html`<p class="callout error">${job.message}</p>`}
    ${!job.message && html`<${Facts} pairs=${gauges} class="gauges" />`}
  </div>`;
}

function Idle({ paused, queued, recent, tries }) {
  if (tries.length > 0) return html`<${Empty} title="No job is running">A try is under way.<//>`;
  if (paused) return html`<${Empty} title="The queue is paused">Nothing starts until you resume it.<//>`;
  if (queued.length > 0)
    return html`<${Empty} title="Nothing is running">The jobs below are waiting for their turn.<//>`;
  return html`<${Empty} title="Nothing is running">
    ${recent.length === 0 && "To check the installation, enqueue the model starter:Q8_0 on the edition smoke."}
  <//>`;
}

export const Running = ({ queue }) => html`<${Card} title="Running now">
  ${queue.running.map((job) => html`<${RunningJob} key=${job.id} job=${job} />`)}
  ${queue.running.length === 0 && html`<${Idle} ...${queue} />`}
<//>`;
