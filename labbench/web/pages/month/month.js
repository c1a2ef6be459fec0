// Monthly work: every task's batches, what waits for a person, and the uploads that the lab keeps.

import { POLL_MS, useGet, useList } from "../../lib/data.js";
import { count, figure, MIB, moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Aside, Card, Empty, Heading, Loaded, Note } from "../../parts/layout.js";
import { ListEnd } from "../../parts/tables.js";
import { Forget } from "../forgetting.js";
import { Finding } from "./audits.js";
import { Batches, waitingIn } from "./batches.js";
import { NewItems } from "./next-month.js";

export const title = "Monthly work";
export const tab = "month";

const KIB = 1024;
const ADDRESSES = {
  edition: (edition) => to("results", { edition }),
  batch: (name) => to("batch", { name }),
  draft: (name) => to("draft", { name }),
};

export function Page() {
  const tasks = useGet("/months", {}, { pollMs: POLL_MS });
  const card = (task) => html`<${Task} key="${task.run} ${task.family}" task=${task} />`;
  return html`
    <${Heading} title=${title}>${tasks.data?.items.length > 0 && waitingText(tasks.data.items)}<//>
    <${Loaded} of=${tasks}>
      ${({ items }) => (items.length === 0 ? html`<${NoBatches} />` : items.map(card))}
    <//>
    <${Uploads} />
  `;
}

function waitingText(tasks) {
  const waiting = tasks
    .flatMap(({ months }) => months)
    .map(waitingIn)
    .filter(Boolean);
  if (waiting.length === 0) return "No item waits for a person.";
  const items = waiting.reduce((sum, some) => sum + some);
  return `${count(items, "item waits", "items wait")} for a person, in ${count(waiting.length, "batch", "batches")}.`;
}

const NoBatches = () => html`<div class="card">
  <${Empty} title="There is no batch of new items">
    Open a task under <a href=${to("results")}>Results</a>, and drop next month's items there. If you have no result
    yet, begin with <a href=${to("new")}>New work</a>.
  <//>
</div>`;

function Task({ task }) {
  const { edition, family, model } = task;
  const result = html`<a href=${to("results", { edition, family })}>Its result and audits</a>`;
  return html`<${Card} title=${family} action=${result} class="month">
    <div class="columns">
      <div><${Batches} task=${task} /></div>
      <div class="stack">
        <${NewItems} task=${task} />
        <${Note}>New items go to ${model}, as it was measured on ${edition}.<//>
      </div>
    </div>
    <${Finding} finding=${task.audit.finding} />
  <//>`;
}

const size = (bytes) => (bytes < MIB ? `${figure(Math.ceil(bytes / KIB))} KiB` : `${figure(bytes / MIB, 1)} MiB`);

// It is no folded card, since forgetting clears what is kept, and would fold it after each upload.
function Uploads() {
  const list = useList("/uploads");
  if (list.data?.items.length === 0) return null;
  const row = (upload) => html`<${Upload} key=${upload.upload} upload=${upload} />`;
  return html`<${Card} title="Stored uploads" class="month">
    <${Note}>The lab keeps a copy of each file that it was given. What was made from it outlasts that copy.<//>
    <${Loaded} of=${list}>
      ${({ items }) => html`<ul class="items">${items.map(row)}</ul>`}
    <//>
    <${ListEnd} list=${list} />
  <//>`;
}

function Upload({ upload: { upload, file, bytes, expires_at, used_for } }) {
  const uses = used_for.map(
    ({ kind, name }) => html` · <a href=${ADDRESSES[kind](name)}>${kind === "edition" ? name : `its ${kind}`}</a>`,
  );
  return html`<li class="spread">
    <div>${file}<${Aside}>${size(bytes)} · kept until ${moment(expires_at)}${uses}<//></div>
    <${Forget} kind="upload" name=${upload} title=${file} isQuiet />
  </li>`;
}
