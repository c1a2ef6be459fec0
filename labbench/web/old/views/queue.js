// Jobs that wait, jobs that ended, and the form that adds one.

import { post, request } from "../../lib/api.js";
import { h } from "../dom.js";
import { capitalised, count, moment } from "../../lib/format.js";
import { button, field, form } from "../forms.js";
import { aside, badge, callout, card, empty, note } from "../parts.js";
import { cancelButton, jobLine } from "./running.js";

function jobItem(job, remarks, end) {
  const text = h(
    "div",
    null,
    h("strong", null, job.model),
    jobLine(job),
    remarks.filter(Boolean).map((remark) => aside(remark)),
  );
  return h("li", { class: "spread", "data-key": job.id }, text, end);
}

function waiting(job, place, queued, isPaused) {
  // A queued job has progress while it waits for the device.
  const why = job.progress ? `${capitalised(job.progress.phase)}: ${job.progress.detail}` : !isPaused && job.message;
  const reorder = (priority) => async () =>
    void (await request(`/jobs/${job.id}`, { method: "PATCH", body: { priority } }));
  const buttons = [
    place > 0 && button("First", reorder(queued[0].priority + 1), `Put job ${job.id} first`),
    place < queued.length - 1 && button("Last", reorder(queued.at(-1).priority - 1), `Put job ${job.id} last`),
    cancelButton(job),
  ];
  return jobItem(job, [job.priority !== 0 && `Priority ${job.priority}`, why], h("div", { class: "buttons" }, buttons));
}

export function queueCard({ paused, queued, running }) {
  const toggle = async () => void (await post(paused ? "/queue/resume" : "/queue/pause"));
  const finishing =
    running.length > 0 ? "The daemon finishes its current case, then frees the device." : "No job starts.";
  return card(
    "Queue",
    [
      paused && callout(h("strong", null, "Paused. "), finishing),
      queued.length > 0
        ? h(
            "ol",
            { class: "items" },
            queued.map((job, place) => waiting(job, place, queued, paused)),
          )
        : empty("No job is waiting", "Jobs run one at a time, by priority and then by age."),
    ],
    button(paused ? "Resume queue" : "Pause queue", toggle),
  );
}

async function enqueue(values, element) {
  const [model, edition] = ["model", "edition"].map((name) => values.get(name).trim());
  const machine = values.get("machine")?.trim() || null;
  const response = await post("/jobs", { model, edition, machine, priority: Number(values.get("priority")) });
  const job = await response.json();
  // The answer can be slow, and the next model may be half typed by now.
  if (element.elements.model.value === values.get("model")) element.elements.model.value = "";
  if (response.status === 202)
    return `Queued ${job.model} on ${job.edition} as job ${[job, ...job.others].map(({ id }) => id).join(", ")}.`;
  return `Job ${job.id} is this pass already. It is ${job.state}${job.state === "queued" ? `, with priority ${job.priority}` : ""}.`;
}

export function enqueueCard(summary, { machines }) {
  const example = "name, file or hf:OWNER/REPO";
  const fields = [
    field("Model", "model", { required: true, wide: true, choices: summary.model_choices, placeholder: example }),
    field("Edition", "edition", { required: true, choices: summary.edition_choices, placeholder: "choose or type" }),
    field("Priority", "priority", { type: "number", min: -1e6, max: 1e6, placeholder: "higher first" }),
    machines.length > 0 &&
      field("Machine", "machine", {
        wide: true,
        choices: ["any", "all", ...machines.map(({ name }) => name)],
        placeholder: "a name, any or all",
      }),
  ];
  return card("Enqueue a model", form(fields, "Enqueue", enqueue));
}

export function recentCard({ recent }, { jobs }) {
  const ended = jobs.done + jobs.faulted + jobs.cancelled;
  const again = (job) =>
    job.state === "cancelled" &&
    button("Resume", async () => void (await post(`/jobs/${job.id}/retry`)), `Resume job ${job.id}`);
  const end = (job) =>
    h(
      "div",
      { class: "buttons" },
      again(job),
      h("div", { class: "ending" }, badge(job.state), aside(moment(job.finished_at))),
    );
  return card("Recently ended", [
    h(
      "ol",
      { class: "items ended", tabindex: 0 },
      recent.map((job) => jobItem(job, [job.message], end(job))),
    ),
    ended > recent.length &&
      note(`The latest ${recent.length} of ${count(ended, "job")}. `, h("code", null, "labbench jobs"), " lists more."),
  ]);
}
