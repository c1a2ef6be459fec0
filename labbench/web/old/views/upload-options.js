// The controls that say how an upload is read. Each stands for an option of the command line.

import { h } from "../dom.js";
import { choice, field } from "../forms.js";

const AUTOMATIC = ["", "as detected"];
const ROLES = [
  AUTOMATIC,
  ["prompt", "what is asked"],
  ["expected", "a right answer"],
  ["line", "a right answer for each line of a case"],
  ["attachment", "a file to attach"],
  ["id", "the case's id"],
  ["tags", "tags"],
  ["practice", "yes for a practice case"],
];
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

// By option: its label, the question that it settles, and its choices.
const CONTROLS = {
  encoding: [
    "Encoding",
    "In which language was the file saved?",
    Object.entries(ENCODINGS).map(([name, text]) => [name, `${text} (${name})`]),
  ],
  separator: [
    "Separator",
    "Which mark separates the columns?",
    [
      ["comma", "a comma"],
      ["semicolon", "a semicolon"],
      ["tab", "a tab"],
      ["bar", "a bar: |"],
    ],
  ],
  decimal: [
    "Decimal mark",
    "Which mark comes before the decimals?",
    [
      ["point", "a point: 1,234.50"],
      ["comma", "a comma: 1.234,50"],
    ],
  ],
  dates: [
    "Order of dates",
    "Does the day or the month come first?",
    [
      ["dmy", "day first"],
      ["mdy", "month first"],
      ["ymd", "year first"],
    ],
  ],
  pdf_pages: [
    "Pages of PDFs",
    "How should the model see attached PDFs?",
    [
      ["text", "as text"],
      ["images", "as images, for a vision model"],
    ],
  ],
  blank: [
    "Rows without an answer",
    "What does a row without an answer mean?",
    [
      ["unknown", "leave them out"],
      ["null", "the right answer is none"],
    ],
  ],
};
const QUESTIONS = {
  sheet: "Which sheet holds the cases?",
  table: "Which file holds the cases?",
  column: "Which column is what?",
  instructions: "What should the model do with each file?",
  "header-row": "Which row has the titles?",
  list: "Does that column hold several values in a cell?",
  "as-text": "Is that column text?",
};

export const questionFor = (option) => CONTROLS[option]?.[1] ?? QUESTIONS[option];

function roleOf(options, title) {
  const given = (options.column ?? []).find((each) => each.slice(each.indexOf("=") + 1) === title) ?? "";
  return given.startsWith("expected.lines.") ? "line" : given.split(/[.=]/)[0];
}

function listControls(titles, options, needed) {
  const chosen = options.lists ?? [];
  const names = [...new Set([...titles, ...chosen])];
  const box = (name) => choice("checkbox", "lists", name, name === "true" ? "The answer" : name, chosen.includes(name));
  return (
    (needed === "list" || chosen.length > 0) &&
    h(
      "fieldset",
      { class: "wide" },
      h("legend", null, "Columns with several values, separated by |"),
      (names.length > 0 ? names : ["true"]).map(box),
    )
  );
}

function columnControls(titles, options, needed) {
  const select = (title, place) =>
    field(title, `role-${place}`, { options: ROLES, value: roleOf(options, title), heed: needed === "column" });
  return (
    titles.length > 0 &&
    h("fieldset", { class: "wide" }, h("legend", null, "Columns"), h("div", { class: "fields" }, titles.map(select)))
  );
}

function labelControls(labels, options) {
  const chosen = (options.labels ?? []).map((each) => (each === "true" ? "" : each));
  const box = (name) => {
    const listed = labels[name] ? `: ${labels[name].slice(0, 6).join(", ")}${labels[name].length > 6 ? "…" : ""}` : "";
    return choice("checkbox", "labels", name || "true", `${name || "The answer"}${listed}`, chosen.includes(name));
  };
  const names = [...new Set([...Object.keys(labels), ...chosen])];
  return (
    names.length > 0 &&
    h("fieldset", { class: "wide" }, h("legend", null, "Tell the model the possible values of"), names.map(box))
  );
}

// `found` is what the daemon said of the upload, whether or not it could read it.
export function readingControls({ titles = [], sheets = [], tables = [], labels = {}, option: needed }, options) {
  const pick = (name, label, choices) =>
    field(label, name, {
      options: [needed === name ? ["", "choose…"] : AUTOMATIC, ...choices],
      value: options[name] ?? "",
      heed: needed === name,
    });
  const among = (name, label, names) =>
    names.length > 1 &&
    pick(
      name,
      label,
      names.map((each) => [each, each]),
    );
  const number = (label, name, placeholder, hint) =>
    field(label, name, { type: "number", min: 1, max: 100, step: "any", value: options[name], placeholder, hint });
  const shares = [["", "none"], ...["0.2", "0.3", "0.5"].map((share) => [share, `${100 * share}% of the cases`])];
  return [
    among("table", "Table", tables),
    among("sheet", "Sheet", sheets),
    Object.entries(CONTROLS).map(([name, [label, , choices]]) => pick(name, label, choices)),
    field("Header row", "header_row", {
      type: "number",
      min: 0,
      value: options.header_row,
      placeholder: "as detected",
      heed: needed === "header-row",
      hint: "0 if there is none.",
    }),
    columnControls(titles, options, needed),
    listControls(titles, options, needed),
    (needed === "as-text" || needed === "list" || options.as_text) &&
      field("A column to read as text", "as_text", {
        options: [["", "none"], ...titles.map((each) => [each, each])],
        value: options.as_text?.[0],
        heed: needed === "as-text",
      }),
    field("Instructions", "instructions", {
      rows: 3,
      wide: true,
      value: options.instructions,
      heed: needed === "instructions",
      hint: "What the model is told before every case. Do not paste cases here.",
    }),
    labelControls(labels, options),
    field("Name", "name", { value: options.name, placeholder: "the file's" }),
    number("Threshold", "threshold", "80", "The lowest acceptable score."),
    number("Bar for delegating", "delegate_at", "95", "For work without review."),
    field("Set apart for tuning", "practice", {
      options: shares,
      value: options.practice ?? "",
      hint: "These never count.",
    }),
    field("Description", "description", {
      wide: true,
      value: options.description,
      placeholder: "for the manager's sheet",
    }),
  ];
}

export function optionsFrom(values, titles = []) {
  const roles = titles.map((title, place) => [values.get(`role-${place}`), title]).filter(([role]) => role);
  const hasLines = roles.some(([role]) => role === "line");
  const isPlain = !hasLines && roles.filter(([role]) => role === "expected").length === 1;
  const column = roles.map(([role, title]) => {
    const name = title.replace(/^expected\W*/i, "").replaceAll("=", " ");
    if (role === "line") return `expected.lines.${name}=${title}`;
    return role === "expected" && !isPlain ? `expected.${name}=${title}` : `${role}=${title}`;
  });
  const single = [...values].filter(
    ([name, value]) => value && !name.startsWith("role-") && !["labels", "lists", "as_text"].includes(name),
  );
  const lists = Object.entries({
    column,
    labels: values.getAll("labels"),
    lists: values.getAll("lists"),
    as_text: values.getAll("as_text").filter(Boolean),
  });
  return Object.fromEntries([...single, ...lists.filter(([, list]) => list.length > 0)]);
}
