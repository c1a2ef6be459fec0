// A race as it goes. It gives no verdict and no rank: the task's page has the chosen model's score.

import { post } from "../../lib/api.js";
import { POLL_MS, useGet } from "../../lib/data.js";
import { capitalised, count, duration, figure, MIB } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useQueue } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Aside, Bar, Card, Heading, Loaded, Note } from "../../parts/layout.js";
import { Tries } from "./tries.js";

export const title = "Race";
export const tab = "new";

const STAGES = {
  waiting: "Waits for its turn",
  racing: "Has its turn",
  raced: "Raced",
  tuned: "Raced and tuned",
  finalist: "Finalist",
  left_out: "Not tried",
};

function steps({ phase, detail, done, total, unit, seconds_left: left }) {
  if (phase === "waiting") return `Waiting: ${detail}.`;
  if (!total) return `${capitalised(phase)}${["asking", "judging"].includes(phase) ? "" : ` ${detail}`.trimEnd()}…`;
  const counted =
    unit === "bytes"
      ? `${figure(done / MIB)} of ${figure(total / MIB)} MiB`
      : `${figure(done)} of ${figure(total)} ${unit}`;
  return `${capitalised(phase)}: ${counted}${left == null ? "" : `, about ${duration(left)} left`}`;
}

function waitingText(job, queue) {
  if (job.progress) return steps(job.progress);
  if (job.message) return job.message;
  if (job.state === "running") return "Starting…";
  if (queue.paused) return "The queue is paused. Resume it on the Overview.";
  return queue.running.length > 0 ? "It waits for another job to end." : "It waits for its turn.";
}

function doing({ state, kind }) {
  if (state !== "running") return "has not started yet";
  return kind === "official" ? "is being scored" : "is on the practice cases";
}

// Only this follows the queue, which changes at every case.
function UnderWay({ race }) {
  const queue = useQueue();
  const job = queue && [...queue.running, ...queue.queued].find(({ id }) => id === race.job);
  const cancel = () => post(`/choices/${race.id}/cancel`);
  const button = job?.cancel_requested
    ? html`<span class="aside">Stopping…</span>`
    : html`<${Button} work=${cancel}>Stop the race<//>`;
  return html`<${Card} title="Under way" action=${button}>
    <p class="finding">${job ? `${job.model} ${doing(job)}.` : "The next step is being prepared."}</p>
    <div role="status">
      <${Bar} share=${job?.progress?.total ? job.progress.done / job.progress.total : null} />
      <${Aside}>${job ? waitingText(job, queue) : "…"}<//>
    </div>
    <${Note}>You can close this page. The race goes on, and the task's page leads back to it.<//>
  <//>`;
}

function Done({ race: { edition, chosen, results } }) {
  const family = new Set(results.map((result) => result.family)).size === 1 ? results[0].family : null;
  return html`<${Card} title="Finished">
    <p class="finding">The race chose <strong>${chosen}</strong>, which has now been scored.</p>
    <${Note}>Being chosen does not make it good enough. The task's page says how much it can do alone.<//>
    <p><a class="button" href=${to("results", { edition, family })}>See what it can do</a></p>
  <//>`;
}

function Stopped({ race }) {
  const isHopeless = race.candidates.every(({ dropped }) => dropped);
  async function resume() {
    const response = await post(`/choices/${race.id}/resume`);
    if (response.status !== 202) return "There is nothing to resume. Start a race with other candidates or more time.";
  }
  const finding = isHopeless
    ? "No model is chosen, since every candidate was dropped."
    : "The race has stopped before its end, so it gives no score. The replies so far are kept.";
  return html`<${Card} title="Stopped">
    <p class="finding">${finding}</p>
    ${!isHopeless && race.problem && html`<p class="callout error">${race.problem}</p>`}
    <div class="buttons apart">
      <${Button} class=${isHopeless ? "" : "primary"} work=${resume}>Resume the race<//>
      <a href=${to("results", { edition: race.edition })}>Race other candidates, or for longer</a>
    </div>
  <//>`;
}

function Candidate({ race, candidate: { model, stage, cases, correct, seconds, dropped, trials } }) {
  const right = race.answered_by.every(Boolean) ? "matching" : "right";
  const isChosen = stage === "finalist" && model === race.chosen;
  const isActive = stage === "racing" || stage === "finalist";
  const halted = race.state === "stopped" && stage === "waiting" && "Still to race";
  const tally = `${figure(correct)} of ${count(cases, "practice case")} ${right} · ${duration(seconds)}`;
  return html`<li>
    <div class="spread">
      <strong>${trials.length > 0 ? html`<a href=${to("run", { run: trials[0] })}>${model}</a>` : model}</strong>
      <span class="badge ${isActive ? "active" : "plain"}">${isChosen ? "Chosen" : halted || STAGES[stage]}</span>
    </div>
    ${cases > 0 && html`<${Aside}>${tally}<//>`}
    ${dropped && html`<p class="dropped">${dropped}</p>`}
  </li>`;
}

function Race({ race }) {
  const State = { running: UnderWay, done: Done, stopped: Stopped }[race.state];
  const allowed = race.hours ? `, of ${duration(3600 * race.hours).replace(/ 0 \w+$/, "")}` : "";
  const spent = race.seconds > 0 && html`<${Aside}>${duration(race.seconds)} spent${allowed}<//>`;
  return html`
    <${Heading} title="Finding the best model" trail=${[[race.edition, to("results", { edition: race.edition })]]}>
      ${`Each candidate is asked up to ${count(race.race_cases, "practice case")}. `}
      Only the chosen one then gets the cases that count.
    <//>
    <${State} race=${race} />
    ${race.state === "running" && html`<${Tries} />`}
    <${Card} title="Candidates" action=${spent}>
      <ol class="items entrants">
        ${race.candidates.map((candidate) => html`<${Candidate} race=${race} candidate=${candidate} />`)}
      </ol>
      <${Note}>
        ${"They stand in the order of their turns. A race gives no verdict and no rank: "}
        it stops early, and it flatters the winner.
      <//>
    <//>
  `;
}

export function Page({ params: { id = "" } }) {
  const race = useGet(`/choices/${/^\d+$/.test(id) ? id : 0}`, {}, { pollMs: POLL_MS });
  return html`<${Loaded} of=${race}>${(data) => html`<${Race} race=${data} />`}<//>`;
}
