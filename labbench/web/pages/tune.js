// Tunings of an edition: start one, follow its trials, and run the best settings.

import { download, editionPath, get, getAll, post, runPath } from "../lib/api.js";
import { POLL_MS, useData } from "../lib/data.js";
import { html } from "../lib/html.js";
import { useSummary } from "../lib/lab.js";
import { to } from "../lib/routes.js";
import { Button } from "../parts/actions.js";
import { Field, Form } from "../parts/forms.js";
import { Callout, Card, Heading, Loaded, Note } from "../parts/layout.js";
import { SectionBody } from "../parts/sections.js";

export const title = "Tuning";
export const tab = "results";

async function load(params) {
  const name = params.edition ?? (await get(runPath(params.run ?? ""))).edition;
  const [edition, { results }, tunings, choices] = await Promise.all([
    get(editionPath(name)),
    get(`${editionPath(name)}/results`),
    getAll("/tunings", { edition: name }),
    getAll("/choices", { edition: name }),
  ]);
  const withSection = async (tuning) => ({
    ...tuning,
    section: (await get("/dashboard/tuning", { tuning: tuning.id }))[0],
  });
  return {
    edition,
    results,
    choice: choices.at(-1),
    tunings: await Promise.all(tunings.toReversed().map(withSection)),
  };
}

function Tuning({ id, edition, finished, trials, section }) {
  async function runBest() {
    const best = trials.findLast(({ kept }) => kept);
    const job = await (await post("/jobs", { model: best.run, edition })).json();
    return `${job.model} is ${job.state} on ${edition}, as job ${job.id}.`;
  }
  const buttons = html`<div class="buttons">
    <${Button} work=${runBest}>Run the best settings<//>
    <${Button} work=${() => download(`/tunings/${id}/settings`)} changesLab=${false}>Settings file<//>
  </div>`;
  return html`<${Card} title="Tuning ${id}. ${section.heading}" action=${finished && buttons}>
    <${SectionBody} section=${section} />
  <//>`;
}

function NewTuning({ edition, results, run }) {
  const asInRuns = new Map(results.map((result) => [result.run, `${result.model}, as in ${result.run}`]));
  const options = [...asInRuns, ...useSummary().model_choices.map((name) => [name, name])];
  async function start(values) {
    const lines = values.get("tries").split(/\r?\n/);
    const tries = lines.map((line) => line.trim()).filter(Boolean);
    const prompt = values.get("system").trim().replaceAll("\r\n", "\n");
    if (prompt) tries.push(`system_prompt=${prompt}`);
    const response = await post("/tunings", { model: values.get("model"), edition, try: tries });
    const { id } = await response.json();
    return response.status === 202 ? `Queued tuning ${id}.` : `That is tuning ${id} already.`;
  }
  return html`<${Card} title="Start a tuning">
    <${Note}>
      It tries constrained output, worked examples, reasoning and the publisher's sampling, and drops what is
      hopeless early.
    <//>
    <${Form} keep="tune ${edition} ${run}" action="Queue the tuning" work=${start} isLasting>
      <${Field} label="Model" name="model" options=${options} value=${run} isWide />
      <${Field} label="A system prompt to try" name="system" rows="3" isWide
        hint="Optional. Do not paste scored cases into it." />
      <${Field} label="Other settings to try" name="tries" rows="2" isWide placeholder="temperature=0.3"
        hint="Optional. One KEY=VALUE on each line." />
    <//>
  <//>`;
}

function Tunings({ edition: { name, families }, results, tunings, choice, run }) {
  const hasPractice = families.some((family) => family.practice_cases > 0);
  const race = choice && html`<a href=${to("choice", { id: choice.id })}>See the search for the best model</a>`;
  const noPractice = html`<${Callout}>
    This edition has no practice cases. <a href=${to("new")}>Bring its table in again</a>
    ${" with a share set apart for tuning. The replies that it has are taken over."}
  <//>`;
  return html`
    <${Heading} title="Tuning on ${name}" trail=${[[`Edition ${name}`, to("results", { edition: name })]]}>
      Settings are tried on the practice cases, which count in no score. ${race}
    <//>
    ${tunings.map((tuning) => html`<${Tuning} key=${tuning.id} ...${tuning} />`)}
    ${hasPractice ? html`<${NewTuning} edition=${name} results=${results} run=${run} />` : noPractice}
  `;
}

export function Page({ params }) {
  const tunings = useData(() => load(params), [params], { pollMs: POLL_MS });
  return html`<${Loaded} of=${tunings}>${(data) => html`<${Tunings} ...${data} run=${params.run} />`}<//>`;
}
