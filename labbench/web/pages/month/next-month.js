// Handing a result next month's items, and the batches that its task has had.

import { runPath } from "../../lib/api.js";
import { POLL_MS, useGet } from "../../lib/data.js";
import { html, useRef } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { DropZone } from "../../parts/files.js";
import { Field, Form, useTyped } from "../../parts/forms.js";
import { Alert, Aside, Callout, Card, Loaded, Note } from "../../parts/layout.js";
import { useEnding, Working } from "../../parts/task.js";
import { Batches } from "./batches.js";
import { useErrand } from "./errand.js";
import { questionFor, ReadingFields, readingFrom } from "./reading.js";

export function NextMonth({ run, family }) {
  const task = useGet(`${runPath(run)}/months`, { family }, { pollMs: POLL_MS });
  return html`<${Card} title="Next month's items" class="month">
    <${Loaded} of=${task}>
      ${(data) => html`<${NewItems} key="${run} ${family}" task=${data} /><${Batches} task=${data} />`}
    <//>
  <//>`;
}

// `task` is one of GET /months.
export function NewItems({ task }) {
  const keep = `items for ${task.run} ${task.family}`;
  const errand = useErrand(keep);
  const [, setTyped] = useTyped(keep);
  const { file, upload, progress, problem } = errand;
  const wasWatched = useRef(false);
  if (errand.task.isRunning) wasWatched.current = true;

  // Whoever has waited for it goes on to the batch. For someone who comes back later, it stands in the list.
  useEnding(errand.task, ({ result }) => {
    errand.clear();
    setTyped(null);
    if (wasWatched.current) go(to("batch", { name: result.batch }));
  });

  function take(files) {
    setTyped(({ audit }) => (audit ? { audit } : null)); // another file has other columns
    errand.store(files);
  }

  if (task.refusal) return html`<${Note}>${task.refusal}<//>`;
  const title = upload ? file : "Drop new items here, or choose files";
  const dropZone = html`<${DropZone} title=${title} takesSeveral onFiles=${take}>
    ${upload ? "To replace it, drop another." : "A table without answers, a zip, or several documents."}
  <//>`;
  const canStart = upload && !progress && !errand.task.result;
  return html`
    <${Cautions} task=${task} />
    ${progress ? html`<p><strong>${file}</strong></p><${Working} progress=${progress} />` : dropZone}
    ${problem && html`<${Refusal} problem=${problem} />`}
    ${canStart && html`<${Start} task=${task} errand=${errand} keep=${keep} />`}
  `;
}

function Cautions({ task: { newer, family, held_because } }) {
  return html`
    ${
      newer &&
      html`<${Callout}>
      ${`A later edition, ${newer.edition}, has learnt from your audits and has been measured. `}
      <a href=${to("results", { edition: newer.edition, family })}>Give new items to its result</a>
    <//>`
    }
    ${
      held_because &&
      html`<p class="callout apart"><strong>A person will have to check every item. </strong>${held_because}</p>`
    }
  `;
}

function Refusal({ problem }) {
  const question = questionFor(problem);
  if (!question) return html`<${Alert}>${problem.message}<//>`;
  return html`<div class="callout" role="alert"><strong>${question}</strong><${Aside}>${problem.message}<//></div>`;
}

function Start({ task, errand, keep }) {
  const { upload, problem, lastRefusal } = errand;
  // What was chosen stays on the screen, and is sent again, after a failure that has nothing to do with the file.
  const refusal = problem?.titles ? problem : lastRefusal;

  function start(values) {
    const audit = values.get("audit") === "" ? null : Number(values.get("audit"));
    const reading = readingFrom(values);
    errand.change({ lastRefusal: refusal });
    return errand.task.start("/batches", { run: task.run, family: task.family, items: upload, audit, reading });
  }

  const giveUp = html`<button type="button" onClick=${errand.clear}>Not now</button>`;
  return html`<${Form}
    keep=${keep}
    action="Let the model answer them"
    work=${start}
    buttons=${giveUp}
    isLasting
    changesLab=${false}
  >
    ${refusal && html`<${ReadingFields} problem=${refusal} />`}
    <${Field}
      label="Items for the blind audit"
      name="audit"
      type="number"
      min="0"
      max="1000000"
      placeholder="${task.usual_audit}, or half a small batch"
      hint="Drawn at random, for a person to answer without seeing what ${task.model} said. More find a problem sooner."
      isWide
    />
  <//>`;
}
