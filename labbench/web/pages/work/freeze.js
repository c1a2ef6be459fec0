// Freezing an upload: to find the best model for it, or to pick models by hand.

import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { Button, notify, once } from "../../parts/actions.js";
import { Form } from "../../parts/forms.js";
import { Card, Note } from "../../parts/layout.js";
import { TaskStatus, useEnding, useTask } from "../../parts/task.js";
import { RaceForm } from "./race-form.js";

// The page holds this, so that a freeze is followed to its end while the upload is read again after a reload.
export function useFreezing(upload) {
  const task = useTask(`freeze ${upload.chosen?.upload}`);
  useEnding(task, ({ result: { name, choice }, remarks }) => {
    upload.change({ isEdited: false });
    go(choice ? to("choice", { id: choice }) : to("results", { edition: name }));
    notify(remarks.filter((remark) => !task.about.includes(remark)).join(" "));
  });
  return task;
}

function Outlook({ family: { edition, is_new: isNew, scored_cases: scored, prospect } }) {
  const practice = prospect.practice_cases;
  const sides = `${count(scored, "scored case")}${practice > 0 ? ` and ${count(practice, "practice case")}` : ""}`;
  if (isNew) return html`<p>${sides} will be frozen as <strong>${edition}</strong>, and then never change.</p>`;
  return html`<p>These ${sides} are frozen already, as <a href=${to("results", { edition })}>${edition}</a>.</p>`;
}

// A night of language models that guess at the labels is lost.
function UntoldLabels({ upload: { family, chosen, setOptions } }) {
  const ticked = chosen.options?.labels ?? [];
  const untold = family.untold_labels.map((field) => field || "true").filter((field) => !ticked.includes(field));
  if (untold.length === 0) return null;
  const subject = untold.includes("true") ? "The answers look" : `The values of ${untold.join(", ")} look`;
  const tell = once(() => setOptions({ labels: [...ticked, ...untold] }));
  return html`<p class="callout apart spread">
    <span>${subject} like a fixed list, and language models are not told what is on it.</span>
    <button type="button" onClick=${tell}>Tell them the list</button>
  </p>`;
}

export function FreezeCard({ upload, task }) {
  const { family, isOutdated, problem, setOptions } = upload;
  const isBlocked = isOutdated || task.isRunning;
  const freeze = (race) => task.start("/editions", { families: [family.id], race }, family.warnings);
  const canRace = family.prospect.practice_cases > 0;
  const byHand = isBlocked
    ? html`<button type="button" aria-disabled="true">Freeze and pick models</button>`
    : html`<${Button} work=${() => freeze()}>Freeze and pick models<//>`;
  const setApart = once(() => setOptions({ practice: "0.3" }));
  const withoutRace = html`
    <${Note}>To find the best model for you, labbench needs some cases to practise on, and none are set apart.<//>
    <${Form}
      keep="freeze"
      action="Freeze and pick models"
      isBlocked=${isBlocked}
      work=${() => freeze()}
      buttons=${html`<button type="button" onClick=${setApart}>Set 30% apart</button>`}
    />
  `;
  const withRace = html`
    <${Note}>The candidates race on the practice cases, and only the chosen one is scored.<//>
    <${RaceForm}
      keep=${family.upload}
      prospect=${family.prospect}
      isBlocked=${isBlocked}
      start=${freeze}
      buttons=${byHand}
    />
  `;
  return html`<${Card} title="4. Find a model">
    <div class="outlook ${isOutdated ? "outdated" : ""}">
      <${Outlook} family=${family} />
      <${UntoldLabels} upload=${upload} />
      ${family.warnings.map((warning) => html`<p class="callout apart">${warning}</p>`)}
    </div>
    ${canRace ? withRace : withoutRace}
    ${isOutdated && html`<${Note}>${problem ? "First settle how it is read, above." : "It is being read again…"}<//>`}
    <${TaskStatus} task=${task} />
  <//>`;
}
