// The inputs for one value, for several values, and for rows such as an invoice's lines.

import { html, useLayoutEffect, useRef, useState } from "../../lib/html.js";
import { once } from "../../parts/actions.js";
import { itemsIn, itemsText, rowsIn, rowsText, typedCell } from "./notation.js";
import { PickList } from "./pick-list.js";

export const AS_TYPED = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
const TRUTH = { labels: ["true", "false"], new_labels: "never" };

// `onPick` and the pick list's other properties are for a label.
export function OneValue({ input, text, onText, onNewLabel, onPick = onText, taken, holdsEnter, ...attributes }) {
  if (input.kind !== "label" && input.kind !== "boolean") {
    return html`<input
      value=${text}
      placeholder=${input.kind === "date" ? "YYYY-MM-DD" : null}
      onInput=${(event) => onText(event.currentTarget.value)}
      ...${AS_TYPED}
      ...${attributes}
    />`;
  }
  function picked(label, isNew) {
    if (isNew) onNewLabel(label);
    onPick(label);
  }
  return html`<${PickList}
    input=${input.kind === "boolean" ? TRUTH : input}
    placeholder="Type, or press ↓"
    ...${{ text, onText, onPick: picked, taken, holdsEnter, ...AS_TYPED, ...attributes }}
  />`;
}

const Remove = ({ what, remove }) =>
  html`<button type="button" aria-label="Remove ${what}" onClick=${once(remove)}>×</button>`;

// What is being edited holds more than its text does, such as an empty row. It is read anew if the text is replaced.
function useParts(text, onText, read, write) {
  const [own, setOwn] = useState(null);
  function change(parts) {
    const written = write(parts);
    setOwn({ text: written, parts });
    onText(written);
  }
  return [own?.text === text ? own.parts : read(text), change];
}

// What is typed and not yet added counts too, so that a click on the form's button does not lose it.
export function SeveralValues({ input, text, onText, onNewLabel, ...attributes }) {
  const [{ items, typing }, change] = useParts(
    text,
    onText,
    () => ({ items: itemsIn(text, input), typing: "" }),
    (parts) => itemsText([...parts.items, typedCell(parts.typing, input)], input),
  );
  const frame = useRef();
  const add = (value) => change({ items: [...items, typedCell(value, input)], typing: "" });

  function remove(place) {
    change({ items: items.toSpliced(place, 1), typing });
    frame.current.querySelector("input").focus();
  }

  function onKeyDown(event) {
    if (event.key === "Enter" && typing.trim() && !event.ctrlKey && !event.metaKey && !event.isComposing) {
      event.preventDefault();
      if (input.kind !== "label") add(typing);
    } else if (event.key === "Backspace" && typing === "" && items.length > 0 && !event.repeat) {
      remove(items.length - 1);
    }
  }

  const chip = (item, place) => html`<li>
    <span>${item.text}</span>
    <${Remove} what=${item.text} remove=${() => remove(place)} />
  </li>`;
  return html`<div class="several" ref=${frame}>
    ${items.length > 0 && html`<ul>${items.map(chip)}</ul>`}
    <${OneValue}
      text=${typing}
      onText=${(value) => change({ items, typing: value })}
      onPick=${add}
      taken=${items.map((item) => item.text)}
      holdsEnter
      placeholder="Type to add one, then Enter"
      ...${{ input, onNewLabel, onKeyDown, ...attributes }}
    />
  </div>`;
}

export function Rows({ input, text, onText, onNewLabel }) {
  const [rows, change] = useParts(
    text,
    onText,
    () => rowsIn(text, input),
    (parts) => rowsText(parts, input),
  );
  const { columns } = input;
  const name = input.name || "Answer";
  const emptyRow = () => columns.map((column) => typedCell("", column));
  const shown = rows.length > 0 ? rows : [emptyRow()];

  const frame = useRef();
  const rowToFocus = useRef(null);
  useLayoutEffect(() => {
    frame.current.querySelectorAll("tbody tr")[rowToFocus.current]?.querySelector("input").focus();
    rowToFocus.current = null;
  });

  function add(place) {
    rowToFocus.current = place;
    change(shown.toSpliced(place, 0, emptyRow()));
  }

  function remove(place) {
    rowToFocus.current = Math.max(0, Math.min(place, shown.length - 2));
    change(shown.toSpliced(place, 1));
  }

  function onKeyDown(event, place) {
    if (event.key !== "Enter" || !event.shiftKey) return;
    event.preventDefault();
    if (!event.repeat) add(place + 1);
  }

  const title = (column) => html`<th scope="col" class="of-${column.kind}">${column.name}</th>`;
  const line = (row, place) => html`<tr onKeyDown=${(event) => onKeyDown(event, place)}>
    ${columns.map(
      (column, index) => html`<td class="of-${column.kind}"><${OneValue}
      input=${column}
      text=${row[index].text}
      onText=${(value) => change(shown.with(place, row.with(index, typedCell(value, column))))}
      onNewLabel=${onNewLabel}
      aria-label="${column.name}, row ${place + 1}"
    /></td>`,
    )}
    <td><${Remove} what="row ${place + 1}" remove=${() => remove(place)} /></td>
  </tr>`;
  return html`<div class="answer-rows" ref=${frame}>
    <div class="scroll">
      <table aria-label=${name}>
        <thead><tr>${columns.map(title)}<td /></tr></thead>
        <tbody>${shown.map(line)}</tbody>
      </table>
    </div>
    <div class="buttons">
      <button type="button" onClick=${once(() => add(shown.length))}>Add a row</button>
      <span class="aside">or Shift+Enter</span>
    </div>
  </div>`;
}
