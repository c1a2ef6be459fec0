// One study. Its arms keep their declared order and look alike, whichever does better.

import { get, studyPath } from "../api.js";
import { h } from "../dom.js";
import { count, DASH, duration, figure, interval, moment, score, significant } from "../format.js";
import { caseLinks } from "../paired.js";
import * as parts from "../parts.js";
import { to } from "../routes.js";
import { studyFinding, studyTerms } from "../studies.js";

const { aside, badge, card, cell, column, facts, head, heading, link, note, outcomeBadge, row, runLink, table } = parts;

export const title = "Study";
export const tab = "studies";

export const load = ({ study = "" }) => get(studyPath(study));

const money = (value, { currency }) => (value == null ? DASH : `${significant(value)} ${currency ?? ""}`.trim());
const median = (value) => figure(value, 1).replace(/\.0$/, "");
const caution = (tasks) => h("span", { class: tasks > 0 && "heed" }, figure(tasks));

function costPerResolved(arm) {
  const atLeast = arm.cost_per_resolved_at_least;
  return atLeast == null ? money(arm.cost_per_resolved, arm) : `at least ${money(atLeast, arm)}`;
}

const FIGURES = {
  Agent: (arm) => [arm.agent ?? "labbench's tool loop", arm.versions && aside(arm.versions)],
  Model: (arm) => (arm.model === arm.agent ? "its own" : arm.model),
  "Tasks finished": (arm) => figure(arm.finished),
  // A count so far would invite stopping when it looks good.
  Resolved: (arm) => (arm.resolved_rate == null ? DASH : figure(arm.resolved)),
  "Resolved rate, %": (arm) => (arm.resolved_rate == null ? DASH : score(100 * arm.resolved_rate)),
  "95% interval": (arm) => (arm.interval ? interval(arm.interval) : DASH),
  "Cost per resolved task": costPerResolved,
  "Total cost": (arm) => money(arm.total_cost, arm),
  "Median input tokens": (arm) => median(arm.median_input_tokens),
  "Median output tokens": (arm) => median(arm.median_output_tokens),
  "Median turns": (arm) => median(arm.median_turns),
  "Median seconds": (arm) => significant(arm.median_wall_seconds),
  "Stopped at a limit": (arm) => caution(arm.stopped_at_a_limit),
  "Usage missing": (arm) => caution(arm.usage_missing),
  "Cost missing": (arm) => caution(arm.cost_missing),
  "Harness errors": (arm) => caution(arm.harness_errors),
};

const armColumn = ({ arm, run, job_state: state }) =>
  column(h("strong", null, arm), aside(run ? runLink(run) : "no run that counts", state !== "done" && ` · ${state}`));

function armsCard({ arms }) {
  const rows = Object.entries(FIGURES).map(([label, of]) => row(label, head(label), arms.map((arm) => cell(of(arm)))));
  return card("Arms", [
    table("Arms", ["Arm", ...arms.map(armColumn)], rows, "arms"),
    note("Tokens and cost are as each runtime reported them. Medians are over the tasks that have the figure. Seconds include the time in tools."),
    note("A dash is a figure that is not known, that waits until every task has a verdict, or a cost per task with none resolved. If any task's cost is missing, the cost per resolved task is only a lower bound."),
  ]);
}

function resultCard(study) {
  const { paired, arms: [first, second] } = study;
  const alone = (arm, ids) => [`Only ${arm.arm} resolved`, caseLinks(arm.run, ids)];
  const [predictions, importing] = ["predictions", "import"].map((verb) => h("code", null, `labbench study ${verb}`));
  return card(
    "Result",
    [
      h("p", { class: "finding" }, studyFinding(study)),
      paired && facts([alone(first, paired.broken), alone(second, paired.corrected)], "facts halves"),
      study.state === "awaiting_harness" && note("See ", predictions, " and ", importing, "."),
    ],
    badge(study.state),
  );
}

function taskCell(arm, id) {
  const task = arm.tasks.find((each) => each.id === id);
  if (!task) return cell(h("span", { class: "absent" }, "not finished"));
  const spent = [
    `input ${figure(task.input_tokens)}`,
    `output ${figure(task.output_tokens)}`,
    `turns ${figure(task.turns)}`,
    duration(task.wall_seconds),
    `cost ${money(task.cost, arm)}`,
  ];
  const cautions = [task.usage_missing && "usage missing", task.stopped_at && `stopped at ${task.stopped_at}`, task.exit_status && `exit status ${task.exit_status}`];
  const said = cautions.filter(Boolean).join(" · ");
  return cell(
    h("div", { class: "ended" }, outcomeBadge(task.outcome), h("a", { href: to("case", { run: arm.run, id }), "aria-label": `Transcript of ${id} in ${arm.arm}` }, "Transcript")),
    h("div", { class: "spent aside" }, spent.map((text) => [h("span", null, text), " "])),
    said && aside(h("span", { class: "heed" }, said)),
  );
}

function tasksCard({ arms, n_tasks: locked }) {
  const ids = [...new Set(arms.flatMap(({ tasks }) => tasks.map(({ id }) => id)))].sort();
  const rows = ids.map((id) => row(id, head(id), arms.map((arm) => taskCell(arm, id))));
  return card("Tasks by arm", [
    ids.length > 0 && [table("Tasks by arm", ["Task", ...arms.map(armColumn)], rows, "arms"), note("Input and output are in tokens.")],
    ids.length < locked && note(`Neither arm has finished ${figure(locked - ids.length)} of the ${count(locked, "locked task")}.`),
  ]);
}

function recordCard(study) {
  const runs = (names) => (names.length > 0 ? h("div", { class: "names" }, names.map((name) => [runLink(name), " "])) : "none");
  const hashes = { "Protocol, SHA-256": study.protocol_sha256, "Task lock, SHA-256": study.tasks_lock_sha256, "Tasks, prompt and limits": study.edition_hash };
  return card("On record", [
    facts(Object.entries(hashes).map(([name, hash]) => [name, h("code", null, hash)]), "facts hashes"),
    facts([["Void runs", runs(study.voided_runs)], ["Smoke runs, which do not count", runs(study.smoke_runs)]], "facts halves"),
  ]);
}

function amendmentsCard({ amendments }) {
  const item = ({ amendment, reason, created_at: at }) =>
    h("li", null, h("div", null, h("strong", null, `Amendment A${amendment}. `), reason), aside(moment(at)));
  return card("Amendments", amendments.length > 0 ? h("ol", { class: "items" }, amendments.map(item)) : h("p", { class: "absent" }, "None."));
}

export function render(study) {
  return [
    heading(`Study ${study.study}`, studyTerms(study), [link(to("studies"), "Studies")]),
    resultCard(study),
    study.arms.length > 0 && [armsCard(study), tasksCard(study)],
    amendmentsCard(study),
    recordCard(study),
  ];
}
