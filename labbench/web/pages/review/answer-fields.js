// An input for each field of an answer.

import { html, useId, useRef } from "../../lib/html.js";
import { itemsIn, rowsIn } from "./notation.js";
import { AS_TYPED, OneValue, Rows, SeveralValues } from "./value-inputs.js";

const LONG_TEXT = 80;
const MOST_LINES = 16;

function LongText({ input, text, onText, id }) {
  return html`<textarea
    id=${id}
    class=${input.kind === "json" ? "code" : ""}
    rows=${Math.min(MOST_LINES, text.split("\n").length + 2)}
    value=${text}
    onInput=${(event) => onText(event.currentTarget.value)}
    ...${AS_TYPED}
  />`;
}

function controlFor(input, text) {
  if (input.kind === "rows") return rowsIn(text, input) ? Rows : LongText;
  if (input.is_list) return itemsIn(text, input) ? SeveralValues : LongText;
  if (input.kind === "long" || input.kind === "json" || text.includes("\n")) return LongText;
  return input.kind === "text" && text.length > LONG_TEXT ? LongText : OneValue;
}

function AnswerField({ input, text, onText, onNewLabel, remark }) {
  const id = useId();
  // The control must not change under a person who is typing into it.
  const last = useRef({});
  if (last.current.text !== text) last.current = { text, Control: controlFor(input, text) };
  const { Control } = last.current;
  function typed(value) {
    last.current = { text: value, Control };
    onText(value);
  }
  const name = input.name || "Answer";
  const isShort = Control === OneValue && ["number", "date", "boolean"].includes(input.kind);
  return html`<div class="field ${isShort ? "" : "wide"}" data-field=${input.name}>
    <label for=${Control === Rows ? null : id}>${name}</label>
    <${Control} id=${id} input=${input} text=${text} onText=${typed} onNewLabel=${onNewLabel} />
    ${remark}
  </div>`;
}

// `values` are texts by field, and `onChange(field, text)` reports an edit. `inputs` are the daemon's AnswerInputs, and
// a field that has none gets a plain input. `onNewLabel(label)` reports a label that a person has added on purpose, and
// `remarks` go under the inputs, by field.
export function AnswerFields({ inputs = [], values, onChange, onNewLabel = () => {}, remarks = {} }) {
  const field = ([name, text]) => html`<${AnswerField}
    key=${name}
    input=${inputs.find((input) => input.name === name) ?? { name, kind: "text" }}
    text=${text}
    onText=${(value) => onChange(name, value)}
    onNewLabel=${onNewLabel}
    remark=${Object.hasOwn(remarks, name) && remarks[name]}
  />`;
  return html`<div class="answer-fields wide">${Object.entries(values).map(field)}</div>`;
}
