// A batch's table: taking it away, and giving it back with a person's answers.

import { batchPath, get } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count, figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { DropZone } from "../../parts/files.js";
import { Checkbox, Form, useTyped } from "../../parts/forms.js";
import { Alert, Aside, Card, Note } from "../../parts/layout.js";
import { Working } from "../../parts/task.js";
import { useErrand } from "./errand.js";
import { Download } from "./next-step.js";
import { LayoutField } from "./reading.js";

const MOST_ROWS = 20;
const MOST_LABELS = 50;

export function Spreadsheet({ month }) {
  const keep = `table of ${month.batch}`;
  const errand = useErrand(keep);
  const [, setTyped] = useTyped(keep);
  const { file, upload, progress, problem, asked = {} } = errand;
  const { result, remarks } = errand.task;

  function read(changes) {
    errand.change({ asked: { ...asked, ...changes } });
    return errand.task.start("/audits", { table: upload, ...asked, ...changes });
  }

  async function take(files) {
    setTyped(null);
    const table = await errand.store(files);
    if (table) errand.task.start("/audits", { table });
  }

  const dropZone = html`<${DropZone} title="Give the table back" onFiles=${take}>Drop it here, or choose the file.<//>`;
  const labels = (unread) => html`<${NewLabels} keep=${keep} unread=${unread} asked=${asked} read=${read} />`;
  return html`<${Card} title="The table" class="month">
    <div class="columns even">
      <div class="stack">
        <p>Your own rows, with each one's answer and status, as they are now.</p>
        <div class="buttons">
          <${Download} month=${month}>Download for Excel<//>
          <${Download} month=${month} format="csv">Download as CSV<//>
        </div>
        <${Note}>
          To work in a spreadsheet instead of here: fill in each “audit” row, check each “review” row, write yes
          under “confirmed”, and give it back. You may sort and filter.
        <//>
      </div>
      <div class="stack">
        ${progress ? html`<strong>${file}</strong><${Working} progress=${progress} />` : dropZone}
      </div>
    </div>
    ${problem && html`<${Alert}>${problem.message}<//>`}
    ${problem && upload && html`<${Again} keep=${keep} problem=${problem} read=${read} />`}
    ${result && html`<${Taken} month=${month} file=${file} result=${result} remarks=${remarks} />`}
    ${result?.unread.length > 0 && html`<${UnreadRows} unread=${result.unread} newLabels=${labels} />`}
  <//>`;
}

function Again({ keep, problem, read }) {
  const { option, status } = problem;
  // The same file would be refused again.
  if (status === 422 && option !== "encoding") return null;
  const work = (values) => read(values.get("encoding") ? { encoding: values.get("encoding") } : {});
  return html`<${Form} keep=${keep} action="Read it again" work=${work} isLasting changesLab=${false}>
    ${option === "encoding" && html`<${LayoutField} name="encoding" problem=${problem} />`}
  <//>`;
}

function Taken({ month, file, result: { taken, batches, promise }, remarks }) {
  const others = batches.filter((name) => name !== month.batch);
  return html`<div class="callout stack" role="status">
    <p><strong>Took ${count(taken, "new answer")} from ${file}.</strong></p>
    ${others.map((name) => html`<p>It has rows of another batch: <a href=${to("batch", { name })}>${name}</a></p>`)}
    ${promise === "broken" && html`<p class="error">The audit has found the promise broken.</p>`}
    ${remarks.map((remark) => html`<p>${remark}</p>`)}
  </div>`;
}

function NewLabels({ keep, unread, asked, read }) {
  const rows = new Map();
  for (const { new_label: label } of unread) if (label) rows.set(label, (rows.get(label) ?? 0) + 1);
  if (rows.size === 0) return null;

  function work(values) {
    if (!values.has("label")) throw new Error("Tick the labels that are new. Correct the others.");
    return read({ new_labels: [...(asked.new_labels ?? []), ...values.getAll("label")] });
  }

  const box = ([label, times]) =>
    html`<${Checkbox} key=${label} name="label" value=${label}>${label} (${count(times, "row")})<//>`;
  return html`<${Form} keep=${keep} action="Add the ticked labels" work=${work} isLasting changesLab=${false}>
    <fieldset class="wide">
      <legend>These labels are not on the list. Tick those that are new, and no slips.</legend>
      ${[...rows].slice(0, MOST_LABELS).map(box)}
    </fieldset>
  <//>`;
}

async function isAnsweredSince({ batch, item, revision }) {
  if (!item) return false;
  const { items } = await get(`${batchPath(batch)}/items`, { cursor: item - 1, limit: 1 });
  return items[0].confirmed && items[0].revision > revision;
}

function UnreadRows({ unread, newLabels }) {
  const shown = unread.slice(0, MOST_ROWS);
  const { data: answered = [] } = useData(() => Promise.all(shown.map(isAnsweredSince)), [shown]);
  const left = unread.filter((_, place) => !answered[place]);
  function row({ place, problem, batch, item, status }, index) {
    let remedy = item && html`<a class="whole" href=${to("review", { batch, status, item })}>Answer it here</a>`;
    if (answered[index]) remedy = html`<span class="badge good">Answered since</span>`;
    return html`<li class="spread"><div>${place}<${Aside}>${problem}<//></div>${remedy}</li>`;
  }
  return html`
    ${
      left.length > 0 &&
      html`<p class="callout apart">
      <strong>${count(left.length, "row")} could not be read. </strong>
      ${unread.length > MOST_ROWS && `These are the first ${figure(MOST_ROWS)}. `}
      Answer them here, or correct the file and give it back again.
    </p>`
    }
    <ul class="items" aria-label="Unread rows">${shown.map(row)}</ul>
    ${newLabels(left)}
  `;
}
