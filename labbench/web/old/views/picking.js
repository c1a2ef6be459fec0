// Choose models: the registered ones, files in the model folders, or one from the hub.

import { post } from "../../lib/api.js";
import { h } from "../dom.js";
import { count, figure } from "../../lib/format.js";
import { choice, field, form } from "../forms.js";
import { card, foldedCard, note } from "../parts.js";

// `earlier` are the models that have run these families before, each with how many cases are new to it.
export function modelChoices({ model_choices: names }, earlier = []) {
  const again = ({ run, model, cases, to_ask: fresh }) =>
    choice(
      "checkbox",
      "models",
      run,
      `${model}, as in ${run}: ${figure(fresh)} of ${count(cases, "case")} to ask`,
      true,
    );
  const others = names.filter((name) => !earlier.some(({ model }) => name === model || name.endsWith(`${model}.gguf`)));
  return [
    h(
      "fieldset",
      { class: "wide" },
      h("legend", null, "Models"),
      earlier.map(again),
      others.map((name) => choice("checkbox", "models", name, name)),
    ),
    field("Another model", "other-model", { wide: true, placeholder: "hf:OWNER/REPO:Q4_K_M" }),
  ];
}

export function chosenModels(values) {
  const chosen = [...values.getAll("models"), values.get("other-model").trim()].filter(Boolean);
  if (chosen.length === 0) throw new Error("Choose at least one model.");
  return chosen;
}

export function runModelsCard(edition, summary, earlier, isFirst) {
  const queue = async (values, element) => {
    const said = [];
    for (const model of chosenModels(values)) {
      const job = await (await post("/jobs", { model, edition })).json();
      said.push(`${job.model} is ${job.state} as job ${job.id}`);
    }
    element.reset();
    return `${said.join("; ")}.`;
  };
  const body = [
    note(
      "They run one at a time. A reply that a model has given to the very same request is taken over, not asked again.",
    ),
    form(modelChoices(summary, earlier), "Queue them", queue),
  ];
  return isFirst ? card("Run models", body) : foldedCard("Run more models", edition, body);
}
