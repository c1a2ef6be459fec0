// The controls for what is usually detected: the file's layout, and how it writes numbers and dates.

import { html } from "../../lib/html.js";
import { Field } from "../../parts/forms.js";
import { Boxes, named } from "./columns.js";

const ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  macintosh: "Western European, Mac",
  shift_jis: "Japanese",
  gb18030: "Chinese, simplified",
  big5: "Chinese, traditional",
  "euc-kr": "Korean",
  "utf-16le": "Unicode, 16 bits",
};

// By option: its label, the question that it settles, and its choices, unless those come from the upload.
export const FILE_OPTIONS = {
  table: { label: "Table", question: "Which file is to be read?", from: "tables" },
  sheet: { label: "Sheet", question: "Which sheet is to be read?", from: "sheets" },
  separator: {
    label: "Separator",
    question: "Which mark separates the columns?",
    choices: { comma: "a comma", semicolon: "a semicolon", tab: "a tab", bar: "a bar: |" },
  },
  header_row: { label: "Header row", question: "Which row has the titles?" },
  encoding: {
    label: "Encoding",
    question: "In which language was the file saved?",
    choices: Object.fromEntries(Object.entries(ENCODINGS).map(([name, text]) => [name, `${text} (${name})`])),
  },
  decimal: {
    label: "Decimal mark",
    question: "Which mark comes before the decimals?",
    choices: { point: "a point: 1,234.50", comma: "a comma: 1.234,50" },
  },
  dates: {
    label: "Order of dates",
    question: "Does the day or the month come first?",
    choices: { dmy: "day first", mdy: "month first", ymd: "year first" },
  },
  pdf_pages: {
    label: "Pages of PDFs",
    question: "How should the model see attached PDFs?",
    choices: { text: "as text", images: "as images, for a vision model" },
  },
  blank: {
    label: "Rows without an answer",
    question: "What does a row without an answer mean?",
    choices: { unknown: "leave them out", null: "the right answer is none" },
  },
  lists: { label: "Columns with several values, such as red|blue", question: "Does that column hold several values?" },
  as_text: { label: "Columns that only look like numbers or dates", question: "Is that column text?" },
};

// The option that would settle a problem, by its name here.
export const neededBy = (problem) => (problem?.option === "list" ? "lists" : problem?.option?.replace("-", "_"));

export function FileOption({ name, offered, options, setOptions, isNeeded }) {
  const { label, choices, from } = FILE_OPTIONS[name];
  const value = options[name] ?? "";
  if (name === "lists" || name === "as_text") {
    const ticked = options[name] ?? [];
    const titles = offered.titles.length === 0 && isNeeded ? ["true"] : offered.titles;
    const onChange = (names) => setOptions({ [name]: names });
    return html`<${Boxes}
      legend=${label}
      boxes=${named([...titles, ...ticked])}
      ticked=${ticked}
      onChange=${onChange}
    />`;
  }
  const shared = { label, name, value, isNeeded, onInput: ({ target }) => setOptions({ [name]: target.value }) };
  if (name === "header_row") {
    return html`<${Field} ...${shared} inputmode="numeric" placeholder="as detected" hint="0 if there is none." />`;
  }
  const listed = from ? offered[from].map((choice) => [choice, choice]) : Object.entries(choices);
  if (from && listed.length < 2 && !value && !isNeeded && !offered.documents) return null;
  // What was recalled from last month is shown, whether or not it is on offer.
  if (value && !listed.some(([choice]) => choice === value)) listed.push([value, value]);
  if (listed.length === 0) return null;
  const unset = name === "table" && offered.documents ? "none: each file is a case" : "as detected";
  return html`<${Field} ...${shared} options=${[["", isNeeded ? "choose…" : unset], ...listed]} />`;
}
