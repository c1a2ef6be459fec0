// The controls that say which column is what.

import { html } from "../../lib/html.js";
import { Field } from "../../parts/forms.js";

const LABELS_SHOWN = 6;
const ROLES = [
  ["", "as detected"],
  ["prompt", "what is asked"],
  ["expected", "a right answer"],
  ["line", "a right answer for each line of a case"],
  ["attachment", "a file to attach"],
  ["id", "the case's id"],
  ["tags", "tags"],
  ["practice", "yes for a practice case"],
];

// A column is chosen as ROLE=TITLE.
const titleOf = (column) => column.slice(column.indexOf("=") + 1);
const roleOf = (column) => (column.startsWith("expected.lines.") ? "line" : column.split(/[.=]/)[0]);
const folded = (title) => title.normalize("NFKC").toLowerCase();
const fieldOf = (title) => title.replace(/^expected\W*/i, "").replaceAll("=", " ") || "answer";

// One answer alone is a plain one. Beside others it is a field, named after its column.
function withRole(columns, titles, title, role) {
  const others = columns.filter((column) => folded(titleOf(column)) !== folded(title));
  const written = { expected: `expected.${fieldOf(title)}`, line: `expected.lines.${fieldOf(title)}` }[role] ?? role;
  const place = (column) => titles.indexOf(titleOf(column));
  const all = role ? [...others, `${written}=${title}`].sort((one, other) => place(one) - place(other)) : others;
  const answers = all.filter((column) => column.startsWith("expected"));
  const hasOwnFields = titles.some((own) => /^expected\W/i.test(own) && !all.map(titleOf).includes(own));
  const isPlain = answers.length === 1 && roleOf(answers[0]) === "expected" && !hasOwnFields;
  const changesAnswers = String(answers) !== String(columns.filter((column) => column.startsWith("expected")));
  return all.map((column) => {
    if (!changesAnswers || roleOf(column) !== "expected") return column;
    if (isPlain) return `expected=${titleOf(column)}`;
    return column.startsWith("expected=") ? `expected.${fieldOf(titleOf(column))}=${titleOf(column)}` : column;
  });
}

export function Columns({ titles, options: { column: columns = [] }, setOptions, isNeeded }) {
  if (titles.length === 0) return null;
  const absent = columns.filter((column) => !titles.map(folded).includes(folded(titleOf(column))));
  const leaveOut = () => setOptions({ column: columns.filter((column) => !absent.includes(column)) });
  function select(title, place) {
    const role = roleOf(columns.find((column) => folded(titleOf(column)) === folded(title)) ?? "");
    const roles = ROLES.some(([name]) => name === role) ? ROLES : [...ROLES, [role, role]];
    const onInput = ({ target }) => setOptions({ column: withRole(columns, titles, title, target.value) });
    return html`<${Field}
      key=${place}
      label=${title}
      options=${isNeeded ? [["", "not chosen"], ...roles.slice(1)] : roles}
      value=${role}
      isNeeded=${isNeeded && !role}
      onInput=${onInput}
    />`;
  }
  return html`<fieldset class="wide">
    <legend>Columns</legend>
    <div class="fields">${titles.map(select)}</div>
    ${
      absent.length > 0 &&
      html`<p class="callout apart spread">
      <span>These columns were chosen, and this table lacks them: ${absent.map(titleOf).join(", ")}.</span>
      <button type="button" onClick=${leaveOut}>Do without them</button>
    </p>`
    }
  </fieldset>`;
}

// `boxes` are [value, text].
export function Boxes({ legend, boxes, ticked, onChange }) {
  if (boxes.length === 0) return null;
  const toggle = (value) =>
    onChange(ticked.includes(value) ? ticked.filter((other) => other !== value) : [...ticked, value]);
  const box = ([value, text]) => html`<label class="choice" key=${value}>
    <input type="checkbox" checked=${ticked.includes(value)} onChange=${() => toggle(value)} />
    <span>${text}</span>
  </label>`;
  return html`<fieldset class="wide"><legend>${legend}</legend>${boxes.map(box)}</fieldset>`;
}

// The API calls the only answer `true`.
export const named = (names) => [...new Set(names)].map((name) => [name, name === "true" ? "The answer" : name]);

export function Labels({ labels, options: { labels: ticked = [] }, setOptions }) {
  const boxes = named([...Object.keys(labels).map((name) => name || "true"), ...ticked]).map(([name, text]) => {
    const values = labels[name === "true" ? "" : name];
    if (!values) return [name, text];
    return [name, `${text}: ${values.slice(0, LABELS_SHOWN).join(", ")}${values.length > LABELS_SHOWN ? "…" : ""}`];
  });
  const onChange = (names) => setOptions({ labels: names });
  return html`<${Boxes}
    legend="Tell the model the possible values of"
    boxes=${boxes}
    ticked=${ticked}
    onChange=${onChange}
  />`;
}
