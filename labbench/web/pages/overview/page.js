// The morning and the evening on one page: what needs a person, what happened, what runs and what waits.

import { get, getAll } from "../../lib/api.js";
import { POLL_MS, useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { useQueue, useSummary } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Card, Loaded, Note } from "../../parts/layout.js";
import { DatedNotice } from "../../parts/links.js";
import { SectionBody, SectionCards } from "../../parts/sections.js";
import { Tries } from "../work/tries.js";
import { Machines } from "./machines.js";
import { Enqueue, RecentlyEnded, Waiting } from "./queue.js";
import { Running } from "./running.js";

export const title = "Overview";
export const tab = "";

const LATEST_SECTIONS = ["answer", "scores", "void"];

const hasResults = (job) => job.kind === "official" && job.run;

async function latestEdition(queue, { jobs }) {
  const latest = [...queue.recent, ...queue.running].find(hasResults);
  if (latest) return latest.edition;
  // A night of probes and diagnostics can push every official job out of the recent ones.
  if (jobs.done <= queue.recent.filter(({ state }) => state === "done").length) return null;
  const done = (await getAll("/jobs", { state: "done" })).filter(hasResults);
  return done.sort((one, other) => new Date(one.finished_at) - new Date(other.finished_at)).at(-1)?.edition;
}

async function load(summary) {
  const [queue, morning] = await Promise.all([get("/dashboard/queue"), get("/dashboard/morning")]);
  const edition = await latestEdition(queue, summary);
  return { queue, morning, edition, sheet: edition && (await get("/dashboard/sheet", { edition })) };
}

function LatestResults({ edition, sheet }) {
  const shown = sheet.filter(({ id }) => LATEST_SECTIONS.includes(id));
  const all = html`<a href=${to("results", { edition })}>Full results</a>`;
  return html`<${Card} title="Latest results: edition ${edition}" action=${all}>
    <${DatedNotice} edition=${edition} />
    ${shown.map((section) => html`<${SectionBody} key=${section.id} section=${section} />`)}
  <//>`;
}

const Welcome = () => html`<${Card} title="Start here">
  <ol class="plan">
    <li>Drop a spreadsheet of work that you have done, with the right answers.</li>
    <li>labbench finds the best model for it, and says how much that model can do alone.</li>
    <li>Each month, drop the new items. The model does its share, and you do the rest and a blind audit.</li>
  </ol>
  <p><a class="button primary" href=${to("new")}>Bring your cases in</a></p>
  <${Note}>Without answers yet, models can draft them for you to confirm.<//>
<//>`;

// `first` stands in until the stream has sent the queue.
function Jobs({ first, children }) {
  const queue = useQueue() ?? first;
  return html`
    <${Tries} />
    <${Running} queue=${queue} />
    <div class="columns"><${Waiting} queue=${queue} /><${Enqueue} machines=${queue.machines} /></div>
    <${Machines} queue=${queue} />
    ${children}
    ${queue.recent.length > 0 && html`<${RecentlyEnded} jobs=${queue.recent} />`}
  `;
}

export function Page() {
  const summary = useSummary();
  const overview = useData(() => load(summary), [], { pollMs: POLL_MS });
  return html`
    <h1 class="unseen">${title}</h1>
    <${Loaded} of=${overview}>
      ${({ queue, morning, edition, sheet }) => html`
        ${summary.editions.length === 0 && html`<${Welcome} />`}
        <${SectionCards} sections=${morning.filter(({ id }) => id !== "overnight" || queue.recent.length > 0)} />
        <${Jobs} first=${queue}>${edition && html`<${LatestResults} edition=${edition} sheet=${sheet} />`}<//>
      `}
    <//>
  `;
}
