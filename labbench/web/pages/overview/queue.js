// Jobs that wait, jobs that ended, and the form that adds one.

import { post, request } from "../../lib/api.js";
import { capitalised, count, moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { Button } from "../../parts/actions.js";
import { Badge } from "../../parts/badge.js";
import { Field, Form } from "../../parts/forms.js";
import { Aside, Callout, Card, Empty, Note } from "../../parts/layout.js";
import { CancelJob, JobLine } from "./job.js";

const JobItem = ({ job, remarks, children }) => html`<li class="spread">
  <div>
    <strong>${job.model}</strong>
    <${JobLine} job=${job} />
    ${remarks.filter(Boolean).map((remark) => html`<${Aside}>${remark}<//>`)}
  </div>
  <div class="buttons">${children}</div>
</li>`;

function WaitingJob({ job, queue: { queued, paused } }) {
  // A queued job has progress while it waits for the device.
  const why = job.progress ? `${capitalised(job.progress.phase)}: ${job.progress.detail}` : !paused && job.message;
  const [first, last] = [queued[0], queued.at(-1)];
  const reorder = (priority) => () => request(`/jobs/${job.id}`, { method: "PATCH", body: { priority } });
  return html`<${JobItem} job=${job} remarks=${[job.priority !== 0 && `Priority ${job.priority}`, why]}>
    ${job !== first && html`<${Button} work=${reorder(first.priority + 1)} label="Put job ${job.id} first">First<//>`}
    ${job !== last && html`<${Button} work=${reorder(last.priority - 1)} label="Put job ${job.id} last">Last<//>`}
    <${CancelJob} job=${job} />
  <//>`;
}

export function Waiting({ queue }) {
  const { paused, queued, running } = queue;
  const toggle = () => post(paused ? "/queue/resume" : "/queue/pause");
  const finishing =
    running.length > 0 ? "The current case is finished, and then the device is free." : "No job starts.";
  const items = queued.map((job) => html`<${WaitingJob} key=${job.id} job=${job} queue=${queue} />`);
  const none = html`<${Empty} title="No job is waiting">Jobs run one at a time, by priority and then by age.<//>`;
  return html`<${Card} title="Queue" action=${html`<${Button} work=${toggle}>${paused ? "Resume" : "Pause"} queue<//>`}>
    ${paused && html`<${Callout}><strong>Paused. </strong>${finishing}<//>`}
    ${items.length > 0 ? html`<ol class="items">${items}</ol>` : none}
  <//>`;
}

async function enqueue(values) {
  const [model, edition] = ["model", "edition"].map((name) => values.get(name).trim());
  const machine = values.get("machine")?.trim() || null;
  const response = await post("/jobs", { model, edition, machine, priority: Number(values.get("priority")) });
  const job = await response.json();
  if (response.status === 202) {
    return `Queued ${job.model} on ${job.edition} as job ${[job, ...job.others].map(({ id }) => id).join(", ")}.`;
  }
  const priority = job.state === "queued" ? `, with priority ${job.priority}` : "";
  return `Job ${job.id} is this pass already. It is ${job.state}${priority}.`;
}

export function Enqueue({ machines }) {
  const { model_choices: models, edition_choices: editions } = useSummary();
  const places = ["any", "all", ...machines.map(({ name }) => name)];
  const machine = html`<${Field} label="Machine" name="machine" isWide suggestions=${places}
    placeholder="a name, any or all" />`;
  return html`<${Card} title="Enqueue a model">
    <${Form} keep="enqueue" action="Enqueue" work=${enqueue} lasting=${["edition", "priority", "machine"]}>
      <${Field} label="Model" name="model" required isWide suggestions=${models}
        placeholder="name, file or hf:OWNER/REPO" />
      <${Field} label="Edition" name="edition" required suggestions=${editions} placeholder="choose or type" />
      <${Field} label="Priority" name="priority" type="number" min="-1000000" max="1000000"
        placeholder="higher first" />
      ${machines.length > 0 && machine}
    <//>
  <//>`;
}

function EndedJob({ job }) {
  const resume = () => post(`/jobs/${job.id}/retry`);
  return html`<${JobItem} job=${job} remarks=${[job.message]}>
    ${job.state === "cancelled" && html`<${Button} work=${resume} label="Resume job ${job.id}">Resume<//>`}
    <div class="ending"><${Badge} state=${job.state} /><${Aside}>${moment(job.finished_at)}<//></div>
  <//>`;
}

export function RecentlyEnded({ jobs }) {
  const { done, faulted, cancelled } = useSummary().jobs;
  const ended = done + faulted + cancelled;
  return html`<${Card} title="Recently ended">
    <ol class="items ended" tabindex="0">${jobs.map((job) => html`<${EndedJob} key=${job.id} job=${job} />`)}</ol>
    ${ended > jobs.length && html`<${Note}>The latest ${jobs.length} of ${count(ended, "job")}.<//>`}
  <//>`;
}
