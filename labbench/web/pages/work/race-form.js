// The form that starts a race: its candidates and its time.

import { useGet } from "../../lib/data.js";
import { figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { Checkbox, Field, Form, useTyped } from "../../parts/forms.js";
import { Alert, Callout, Fold } from "../../parts/layout.js";
import { modelsIn, OtherModel } from "./models.js";

const TIMES = [
  ["0.25", "15 minutes"],
  ["1", "1 hour"],
  ["2", "2 hours"],
  ["4", "4 hours"],
  ["8", "a night: 8 hours"],
  ["24", "a day"],
  ["", "as long as it takes"],
];
const ABILITIES = { vision: "see images", tools: "use tools" };

const sizeOf = (mib) => (mib < 1024 ? `${figure(mib)} MiB` : `${figure(mib / 1024, 1)} GiB`);

function NoCandidate({ needs, canDownload }) {
  const lack = needs.length > 0 ? `can ${needs.map((need) => ABILITIES[need] ?? need).join(" and ")}` : "is ready";
  const remedy = canDownload
    ? "Tick a model to download it. The small ones are the quickest."
    : "None of the suggested ones fits in its memory. Free some memory, or name a smaller model below.";
  return html`<${Callout}>
    <strong>This task needs a language model, and none on this machine ${lack}. </strong>${remedy}
  <//>`;
}

// The fold is drawn even while it is shut, since a box that is ticked inside it counts.
function Candidates({ keep, prospect, models }) {
  const fitting = models.filter((model) => model.fits);
  const here = fitting.filter((model) => model.is_here);
  const toDownload = fitting.filter((model) => !model.is_here);
  const hasNone = here.length === 0 && !prospect.has_classifier;
  const local = ({ model, name }) => html`<${Checkbox} key=${model} name="models" value=${model} isChecked>${name}<//>`;
  const download = ({ model, name, download_mib: mib, licence }) =>
    html`<${Checkbox} key=${model} name="models" value=${model}>
      ${name} <span class="aside">${sizeOf(mib)} to download${licence && ` · ${licence}`}</span>
    <//>`;
  // What is ticked inside the fold is named on it.
  const [typed] = useTyped(`race ${keep}`);
  const ticked = toDownload.filter(({ model }) => typed[`models=${model}`]).map(({ name }) => name);
  const added = [...ticked, typed["other-model"]].filter(Boolean).join(", ");
  const more = html`More candidates <span class="aside">${added || "to download"}</span>`;
  return html`<div class="wide candidates">
    ${hasNone && html`<${NoCandidate} needs=${prospect.needs} canDownload=${toDownload.length > 0} />`}
    <fieldset hidden=${hasNone}>
      <legend>Candidates on this machine</legend>
      ${
        prospect.has_classifier &&
        html`<label class="choice">
        <input type="checkbox" checked disabled />
        <span>The built-in classifier <span class="aside">learns from your practice cases</span></span>
      </label>`
      }
      ${here.map(local)}
    </fieldset>
    <${Fold} title=${more} keep="candidates ${keep}" isOpenAtFirst=${hasNone} isAlwaysDrawn>
      <fieldset hidden=${toDownload.length === 0}>
        <legend>These would fit. Only those that you tick are downloaded.</legend>
        ${toDownload.map(download)}
      </fieldset>
      <${OtherModel} suggestions=${useSummary().model_choices} />
    <//>
  </div>`;
}

// `start` is given the `models` and the `hours`.
export function RaceForm({ keep, prospect, isBlocked, start, buttons }) {
  const suggested = useGet("/models/suggested", { needs: prospect.needs });
  function work(values) {
    const models = modelsIn(values);
    if (models.length === 0 && !prospect.has_classifier) throw new Error("Tick at least one model, or name one.");
    return start({ models, hours: values.get("hours") ? Number(values.get("hours")) : null });
  }
  if (suggested.isLoading) return html`<p class="note" aria-busy="true">Looking for models on this machine…</p>`;
  return html`
    ${suggested.error && html`<${Alert}>${suggested.error.message}<//>`}
    <${Form}
      keep="race ${keep}"
      action="Find the best model"
      isLasting
      isBlocked=${isBlocked}
      work=${work}
      buttons=${buttons}
    >
      <${Candidates} keep=${keep} prospect=${prospect} models=${suggested.data?.models ?? []} />
      <div class="wide time">
        <${Field} label="Take at most" name="hours" options=${TIMES} value="1" hint="It ends sooner if it can." />
      </div>
    <//>
  `;
}
