// The controls for reading a file of items otherwise than its task's table, for when that has failed.

import { html } from "../../lib/html.js";
import { Checkbox, Field } from "../../parts/forms.js";

const SEPARATORS = ["comma", "semicolon", "tab", "bar"];
const ENCODINGS = ["windows-1252", "windows-1250", "windows-1251", "windows-1255", "macintosh", "shift_jis", "gbk"];
const PLAIN = ["table", "sheet", "separator", "header_row", "encoding"];
const ROLES = ["prompt", "attachment", "id"];

const QUESTIONS = {
  column: "Which column holds what is asked?",
  table: "Which file lists the items?",
  sheet: "Which sheet holds the items?",
  separator: "What separates the columns?",
  "header-row": "Which row has the titles?",
  encoding: "In which encoding was it saved?",
};

export const questionFor = (problem) => QUESTIONS[problem.option];

export function readingFrom(values) {
  const column = ROLES.flatMap((role) =>
    values
      .getAll(role)
      .filter(Boolean)
      .map((title) => `${role}=${title}`),
  );
  const plain = PLAIN.map((name) => [name, values.get(name)]).filter(([, value]) => value);
  return { ...Object.fromEntries(plain), column };
}

const choices = (names, first) => [["", first], ...names.map((name) => [name, name])];

export const EncodingField = ({ isNeeded }) => html`<${Field}
  label="Encoding"
  name="encoding"
  suggestions=${ENCODINGS}
  hint="Western European Excel saves windows-1252."
  isNeeded=${isNeeded}
/>`;

// `problem` is the refusal, with the `tables`, `sheets` and `titles` that the upload has. `reading` is what was sent.
export function ReadingFields({ problem: { option, tables = [], sheets = [], titles = [] }, reading = {} }) {
  const named = [...new Set(titles.filter(Boolean))];
  const isText = sheets.filter(Boolean).length === 0;
  const pick = (label, name, names, first) =>
    html`<${Field} label=${label} name=${name} options=${choices(names, first)} isNeeded=${option === name} />`;
  return html`
    ${
      named.length > 0 &&
      html`<fieldset class="wide inline ${option === "column" ? "needed" : ""}">
        <legend>Columns with the text that is asked</legend>
        ${named.map((title) => html`<${Checkbox} key=${title} name="prompt" value=${title}>${title}<//>`)}
      </fieldset>
      ${pick("Column that names files", "attachment", named, "as before")}
      ${pick("Column with your own id", "id", named, "as before")}`
    }
    ${(tables.length > 1 || reading.table) && pick("File with the items", "table", tables, "not chosen")}
    ${sheets.length > 1 && pick("Sheet", "sheet", sheets, "not chosen")}
    ${
      sheets.length < 2 &&
      (option === "sheet" || reading.sheet) &&
      html`<${Field} label="Sheet" name="sheet" suggestions=${sheets} isNeeded=${option === "sheet"} />`
    }
    <${Field}
      label="Row with the titles"
      name="header_row"
      type="number"
      min="0"
      hint="0 if there is none."
      isNeeded=${option === "header-row"}
    />
    ${(isText || option === "separator" || reading.separator) && pick("Separator", "separator", SEPARATORS, "find it")}
    ${(option === "encoding" || reading.encoding) && html`<${EncodingField} isNeeded=${option === "encoding"} />`}
  `;
}
