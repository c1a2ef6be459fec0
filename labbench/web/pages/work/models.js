// Boxes for choosing models: the registered ones, files in the model folders, or one from the hub.

import { count, figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { Checkbox, Field } from "../../parts/forms.js";

export const OtherModel = ({ suggestions }) =>
  html`<${Field}
    label="Another model"
    name="other-model"
    isWide
    suggestions=${suggestions}
    placeholder="hf:OWNER/REPO:Q4_K_M"
  />`;

// `earlier` are the models that have run these families before, each with how many cases are new to it.
export function ModelChoices({ earlier = [] }) {
  const again = ({ run, model, cases, to_ask: fresh }) =>
    html`<${Checkbox} key=${run} name="models" value=${run} isChecked>
      ${`${model}, as in ${run}: ${figure(fresh)} of ${count(cases, "case")} to ask`}
    <//>`;
  const hasRun = (name) => earlier.some(({ model }) => name === model || name.endsWith(`${model}.gguf`));
  const others = useSummary().model_choices.filter((name) => !hasRun(name));
  return html`
    <fieldset class="wide">
      <legend>Models</legend>
      ${earlier.map(again)}
      ${others.map((name) => html`<${Checkbox} key=${name} name="models" value=${name}>${name}<//>`)}
    </fieldset>
    <${OtherModel} />
  `;
}

export const modelsIn = (values) => [...values.getAll("models"), values.get("other-model")?.trim()].filter(Boolean);

export function requiredModelsIn(values) {
  const models = modelsIn(values);
  if (models.length === 0) throw new Error("Choose at least one model.");
  return models;
}
