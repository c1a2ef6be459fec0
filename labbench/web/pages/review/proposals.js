// What the models and other people have made of the open item.

import { figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Badge } from "../../parts/badge.js";
import { Facts, Note } from "../../parts/layout.js";
import { itemsIn, rowsIn } from "./notation.js";

function inWords(text, input) {
  const rows = input?.kind === "rows" && rowsIn(text, input);
  const items = input?.is_list && itemsIn(text, input);
  const joined = (cells) => cells.map((cell) => cell.text).join(" · ");
  if (rows) return rows.map(joined).join("\n") || "none";
  return (items ? joined(items) : text) || "none";
}

const inputOf = (inputs, field) => inputs.find(({ name }) => name === field);

// By field: the models' answers, where they disagree or a person has typed another. A click takes one.
export function proposalsFor({ by_model: byModel, disputed }, inputs, values, take) {
  const answers = Object.entries(byModel).filter(([, answer]) => answer);
  function ofField(field) {
    const worded = (text) => inWords(text ?? "", inputOf(inputs, field));
    const isDisputed = disputed.includes(field);
    const isTheirs = answers.some(([, answer]) => worded(answer[field]) === worded(values[field]));
    if (answers.length === 0 || (isTheirs && !isDisputed)) return null;
    const proposal = ([model, answer]) =>
      html`<button type="button" title=${worded(answer[field])} onClick=${() => take(field, answer[field] ?? "")}>
        <span>${model}: </span>${worded(answer[field])}
      </button>`;
    return html`<div class="proposals" role="group" aria-label="What each model gave for ${field || "the answer"}">
      ${isDisputed && html`<${Badge} state="disputed" />`}${answers.map(proposal)}
    </div>`;
  }
  return Object.fromEntries(Object.keys(values).map((field) => [field, ofField(field)]));
}

export function Provenance({ opened: { blind, by_model: byModel, confidence, reason } }) {
  if (blind) return html`<${Note}>You answer this one alone. Nothing here comes from a model.<//>`;
  const models = Object.keys(byModel);
  const [answering, silent] = [models.filter((model) => byModel[model]), models.filter((model) => !byModel[model])];
  // Rounded down, so that an answer which is not sure enough never reads as certain.
  const sureness = confidence == null ? "" : `, with a confidence of ${figure(Math.floor(confidence * 1000) / 10, 1)}%`;
  const sentences = [
    answering.length > 0 && `Proposed by ${answering.join(", ")}${sureness}.`,
    silent.length > 0 && `No usable answer came from ${silent.join(", ")}.`,
    reason,
  ].filter(Boolean);
  return sentences.length > 0 && html`<${Note}>${sentences.join(" ")}<//>`;
}

// The children are the buttons that settle it.
export function Conflict({ opened, inputs, noun, children }) {
  const theirs = Object.entries(opened.values).map(([field, text]) => [
    field || "Their answer",
    inWords(text, inputOf(inputs, field)),
  ]);
  const change = opened.confirmed ? `confirmed this ${noun}` : `taken this ${noun}'s confirmation back`;
  return html`<div class="callout apart conflict" role="alert">
    <p><strong>Someone else has ${change}. </strong>Your answer is still above, and is not saved.</p>
    ${opened.confirmed && html`<${Facts} pairs=${theirs} />`}
    <div class="buttons">${children}</div>
  </div>`;
}
