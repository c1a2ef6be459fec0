// The devices that workers serve.

import { post, query } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { Button } from "../../parts/actions.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Card } from "../../parts/layout.js";

function standing({ alive, paused, running_job: job }) {
  if (!alive) return ["gone", "Its worker has stopped or fallen silent. Its jobs wait for it."];
  const work = job == null ? null : `Job ${job}`;
  if (paused) return ["paused", work];
  return [work ? "running" : "idle", work];
}

function Machine({ machine, isLabPaused }) {
  const { name, label, alive, paused } = machine;
  const [state, detail] = standing(machine);
  const action = paused ? "Resume" : "Pause";
  const toggle = () => post(`/queue/${action.toLowerCase()}?${query({ machine: name })}`);
  return html`<li class="spread">
    <div><strong>${label}</strong> <${Badge} state=${state} />${detail && html`<${Aside}>${detail}<//>`}</div>
    ${alive && !isLabPaused && html`<${Button} work=${toggle} label="${action} ${name}">${action}<//>`}
  </li>`;
}

export function Machines({ queue: { machines, paused } }) {
  if (machines.length === 0) return null;
  const item = (machine) =>
    html`<${Machine} key="${machine.name}/${machine.device}" machine=${machine} isLabPaused=${paused} />`;
  return html`<${Card} title="Machines"><ul class="items">${machines.map(item)}</ul><//>`;
}
