// The controls for reading a file of items otherwise than its task's table, for when that has failed.

import { html } from "../../lib/html.js";
import { Checkbox, Field, useField } from "../../parts/forms.js";
import { FILE_OPTIONS, FileOption, neededBy } from "../work/file-options.js";

const ROLES = ["prompt", "attachment", "id"];
const LAYOUT = ["table", "sheet", "header_row", "separator", "encoding"];

export function questionFor(problem) {
  if (problem.option === "column") return "Which column holds what is asked?";
  return LAYOUT.includes(neededBy(problem)) ? FILE_OPTIONS[neededBy(problem)].question : null;
}

// `values` are those of a Form with these controls.
export function readingFrom(values) {
  const filled = (name) => values.getAll(name).filter(Boolean);
  const column = ROLES.flatMap((role) => filled(role).map((title) => `${role}=${title}`));
  const layout = LAYOUT.flatMap((name) => filled(name).map((value) => [name, value]));
  return { ...Object.fromEntries(layout), column };
}

// `problem` is the refusal, with the `tables`, `sheets` and `titles` that the upload has.
export function LayoutField({ name, problem }) {
  const [value, setValue] = useField(name, "");
  const { tables = [], sheets = [] } = problem;
  const isNeeded = neededBy(problem) === name;
  const isOfNoUse = name === "encoding" || (name === "separator" && sheets.some(Boolean));
  if (isOfNoUse && !isNeeded && !value) return null;
  return html`<${FileOption}
    name=${name}
    offered=${{ tables, sheets }}
    options=${{ [name]: value }}
    setOptions=${(changes) => setValue(changes[name])}
    isNeeded=${isNeeded}
  />`;
}

function Columns({ problem: { option, titles = [] } }) {
  const named = [...new Set(titles.filter(Boolean))];
  if (named.length === 0) return null;
  const options = [["", "as before"], ...named.map((title) => [title, title])];
  return html`
    <fieldset class="wide inline ${option === "column" ? "needed" : ""}">
      <legend>Columns with the text that is asked</legend>
      ${named.map((title) => html`<${Checkbox} key=${title} name="prompt" value=${title}>${title}<//>`)}
    </fieldset>
    <${Field} label="Column that names files" name="attachment" options=${options} />
    <${Field} label="Column with your own id" name="id" options=${options} />
  `;
}

export const ReadingFields = ({ problem }) => html`
  <${Columns} problem=${problem} />
  ${LAYOUT.map((name) => html`<${LayoutField} key=${name} name=${name} problem=${problem} />`)}
`;
