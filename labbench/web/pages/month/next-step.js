// Where a batch stands, and the one thing to do next.

import { batchPath, download, post } from "../../lib/api.js";
import { count, DASH, duration, figure, progressText } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Alert, Bar, Fold } from "../../parts/layout.js";
import { useTask, Working } from "../../parts/task.js";
import { isActive, waitingIn } from "./batches.js";

const STEPS = {
  answer: ["The model answers", Answer],
  audit: ["Blind audit", Audit],
  review: ["Check", Review],
  learn: ["Learn", Learn],
  measure: ["Measure", Measure],
  finished: ["Finished", Finished],
};

export const reviewing = ({ batch }, status) => to("review", { batch, status });

export function Download({ month, format = "xlsx", class: kind, children }) {
  const name = `${month.source.replace(/\.\w{1,6}$/, "")}-answered.${format}`;
  const work = () => download(`${batchPath(month.batch)}/table?format=${format}`, name);
  return html`<${Button} class=${kind} work=${work} changesLab=${false}>${children}<//>`;
}

export function NextStep({ month }) {
  const learning = useTask(`learning from ${month.batch}`);
  const [, Step] = STEPS[month.step];
  return html`<section class="card next-step" aria-label="Next step">
    <${Track} month=${month} />
    <${Step} key=${month.step} month=${month} learning=${learning} />
    ${learning.isRunning && html`<${Working} progress=${learning.progress} />`}
    ${learning.problem && html`<${Alert}>${learning.problem.message}<//>`}
  </section>`;
}

function Track({ month }) {
  const names = Object.keys(STEPS);
  const waiting = { audit: month.to_audit, review: month.to_review };
  // A tick would say that an audit was passed, or a model measured, where there was none.
  const hadNothing = { audit: month.audit === 0, learn: !month.next_edition, measure: !month.next_pass };
  function step(name, place) {
    const isCurrent = name === month.step;
    const isPassed = place < names.indexOf(month.step) || month.step === "finished";
    let [kind, sign] = ["", place + 1];
    if (isPassed && hadNothing[name]) sign = DASH;
    else if (isPassed) [kind, sign] = waiting[name] > 0 ? ["warn", "!"] : ["good", "✓"];
    return html`<li class=${kind} aria-current=${isCurrent ? "step" : null}>
      <span aria-hidden="true">${sign}</span>${STEPS[name][0]}
    </li>`;
  }
  return html`<ol class="track" aria-label="Steps">${names.map(step)}</ol>`;
}

function activityOf({ progress, message, cancel_requested }) {
  if (cancel_requested) return "Stopping…";
  if (!progress) return message ?? "Waiting for its turn in the queue.";
  const doing = progressText(progress.phase === "asking" ? { ...progress, detail: "" } : progress);
  return progress.seconds_left ? `${doing} · about ${duration(progress.seconds_left)} left` : doing;
}

// `share` is how far the job has come.
function Job({ job, share }) {
  const { paused } = useSummary();
  const act = (verb) => () => post(`/jobs/${job.id}/${verb}`);
  if (!isActive(job)) {
    return html`
      ${job.state === "faulted" && html`<${Alert}>${job.message}<//>`}
      <div class="buttons"><${Button} class="primary" work=${act("retry")}>Resume<//></div>
    `;
  }
  return html`
    <div role="status">${activityOf(job)}<${Bar} share=${share} /></div>
    <div class="buttons">
      ${paused && html`<${Button} class="primary" work=${() => post("/queue/resume")}>Resume the queue<//>`}
      ${job.not_before && job.state === "queued" && html`<${Button} work=${act("retry")}>Try again now<//>`}
      <${Button} key="cancel" work=${act("cancel")}>Cancel<//>
    </div>
  `;
}

function Answer({ month: { job, model, asked, items } }) {
  const answered = `It has had ${figure(asked)} of ${count(items, "item")}.`;
  let headline = job.state === "running" ? `${model} is answering` : `${model} will answer`;
  if (!isActive(job)) headline = job.state === "faulted" ? "A fault has stopped the model" : "The work was cancelled";
  return html`
    <h2>${headline}</h2>
    <p>${answered} ${isActive(job) ? "You can leave this page meanwhile." : "Resuming asks none of those again."}</p>
    <${Job} job=${job} share=${asked / items} />
  `;
}

function Audit({ month, learning }) {
  return html`
    <h2>Answer ${count(month.to_audit, "item")} for the blind audit</h2>
    <p>You do not see what the model said. Your answers show whether its automatic ones can be trusted.</p>
    <div class="buttons"><a class="button" href=${reviewing(month, "audit")}>Answer them</a></div>
    <${FinishEarly} month=${month} learning=${learning} />
  `;
}

function Review({ month, learning }) {
  return html`
    <h2>Check ${count(month.to_review, "item")}</h2>
    <p>The model's answer to these cannot be used until a person has confirmed or corrected it.</p>
    <div class="buttons"><a class="button" href=${reviewing(month, "review")}>Check them</a></div>
    <${FinishEarly} month=${month} learning=${learning} />
  `;
}

function LearnButton({ month, learning, class: kind, children }) {
  if (learning.isRunning) return null;
  const work = () => learning.start(`${batchPath(month.batch)}/learning`);
  return html`<div class="buttons"><${Button} class=${kind} work=${work} changesLab=${false}>${children}<//></div>`;
}

function FinishEarly({ month, learning }) {
  return html`<${Fold} class="stack" title="Finish without them" keep="finishing ${month.batch}">
    <p>
      ${`${count(waitingIn(month), "item")} will stay without a person's answer, and marked so in the table. `}
      ${month.to_audit > 0 && "If the hard ones of the audit are skipped, the model looks better than it is."}
    </p>
    <${LearnButton} month=${month} learning=${learning}>Learn from the answers so far<//>
  <//>`;
}

function Learn({ month, learning }) {
  return html`
    <h2>Every item has its answer. Learn from them</h2>
    <p>
      ${`Your answers join the cases of ${month.family}, in a new edition. `}
      ${month.audit > 0 && "The audited ones will be scored. "}
      ${month.review > 0 && "The checked ones are for practice. "}
      The present result stays.
    </p>
    <${LearnButton} month=${month} learning=${learning} class="primary">Learn from the answers<//>
  `;
}

function Learnt({ month, learning: { result, remarks } }) {
  if (!result || result.edition !== month.next_edition) return null;
  const sentences = [
    `New in ${result.edition}: ${count(result.scored, "scored case")}, and ${figure(result.practice)} for practice.`,
    result.corrected > 0 && `It has your corrections of ${count(result.corrected, "case")}.`,
    result.repeated > 0 && `Left out, since it has the same text already: ${figure(result.repeated)}.`,
    ...remarks,
  ];
  return html`<p class="note">${sentences.filter(Boolean).join(" ")}</p>`;
}

function LeftOver({ month }) {
  const status = month.to_audit > 0 ? "audit" : "review";
  if (waitingIn(month) === 0) return null;
  return html`<p class="callout apart">
    ${`${count(waitingIn(month), "item has", "items have")} no person's answer. `}
    ${"Do not use those rows of the table as they are. "}
    <a href=${reviewing(month, status)}>Go through them</a>
  </p>`;
}

function Measure({ month, learning }) {
  const { model, run, next_edition: edition, next_pass: job } = month;
  const start = () => post("/jobs", { model: run, edition });
  return html`
    <h2>${isActive(job) ? "Measuring" : "Measure"} ${model} on ${job?.edition ?? edition}</h2>
    <p>This last step tells what it may do alone next month, with this month's answers among the cases.</p>
    <${Learnt} month=${month} learning=${learning} />
    <${LeftOver} month=${month} />
    ${
      job
        ? html`<${Job} job=${job} share=${job.progress?.total ? job.progress.done / job.progress.total : null} />`
        : html`<div class="buttons"><${Button} class="primary" work=${start}>Measure it<//></div>`
    }
  `;
}

function Finished({ month, learning }) {
  const { family, next_pass: job } = month;
  const isNew = job && job.edition !== month.edition;
  return html`
    <h2>${waitingIn(month) > 0 ? "This month is closed, with items left" : "This month is finished"}</h2>
    <p>
      ${waitingIn(month) === 0 && "The table has an answer in every row. "}
      ${month.audit === 0 && "It had no audit, so nothing has checked its automatic answers. "}
      ${isNew ? `Give next month's items to the result on ${job.edition}.` : "There was no new case to learn."}
    </p>
    <${Learnt} month=${month} learning=${learning} />
    <${LeftOver} month=${month} />
    <div class="buttons">
      <${Download} month=${month} class="primary">Download the finished table<//>
      ${isNew && html`<a href=${to("results", { edition: job.edition, family })}>See the new result</a>`}
    </div>
  `;
}
