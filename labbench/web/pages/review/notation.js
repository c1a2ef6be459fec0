// A field's value is one text, as in a table's cell. A list and its rows are written in it as JSON.

const TOKENS = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const NUMBER = "\u0000number";

// A number keeps its digits: 1.10 stays 1.10, and a long account number loses none.
function parsed(text) {
  const wrap = (token) => (token.startsWith('"') ? token : JSON.stringify({ [NUMBER]: token }));
  try {
    JSON.parse(text);
    return JSON.parse(text.replace(TOKENS, wrap));
  } catch {
    return undefined;
  }
}

const isPlain = (value) => value === null || typeof value !== "object" || NUMBER in value;

// A cell is `{ text, json }`: what a person sees, and what is sent. One that nobody edits is sent as it came.
function cellOf(value, { decimal }) {
  const digits = value?.[NUMBER];
  if (digits) return { text: decimal === "comma" ? digits.replace(".", ",") : digits, json: digits };
  return { text: String(value ?? ""), json: JSON.stringify(value ?? null) };
}

// Any other way to write a number goes as a text, for the daemon to read or refuse.
export function typedCell(text, { kind, decimal }) {
  const bare = text.trim();
  const number = decimal === "comma" ? /^-?(0|[1-9]\d*)(,\d+)?$/ : /^-?(0|[1-9]\d*)(\.\d+)?$/;
  if (bare === "") return { text, json: "null" };
  if (kind === "number" && number.test(bare)) return { text, json: bare.replace(",", ".") };
  if (kind === "boolean" && ["true", "false"].includes(bare)) return { text, json: bare };
  return { text, json: JSON.stringify(bare) };
}

const isFilled = (cell) => cell.json !== "null";

function listText(items, { may_be_null: mayBeNull }) {
  return items.length === 0 && mayBeNull ? "" : `[${items.join(", ")}]`;
}

// This and `rowsIn` give null for a text of another form, which is then edited as it is.
export function itemsIn(text, input) {
  const list = parsed(text);
  if (Array.isArray(list)) return list.every(isPlain) ? list.map((value) => cellOf(value, input)) : null;
  if (/^\s*[[{]/.test(text)) return null;
  return text
    .split("|")
    .map((item) => typedCell(item.trim(), input))
    .filter(isFilled);
}

export const itemsText = (cells, input) =>
  listText(
    cells.filter(isFilled).map((cell) => cell.json),
    input,
  );

export function rowsIn(text, { columns }) {
  const list = text.trim() === "" ? [] : parsed(text);
  const isKnown = ([name, value]) => isPlain(value) && columns.some((column) => column.name === name);
  const isRow = (row) => !isPlain(row) && Object.entries(row).every(isKnown);
  if (!Array.isArray(list) || !list.every(isRow)) return null;
  const cellIn = (row, column) =>
    Object.hasOwn(row, column.name) ? cellOf(row[column.name], column) : { text: "", json: "null", isAbsent: true };
  return list.map((row) => columns.map((column) => cellIn(row, column)));
}

// A row that was left empty is no row.
export function rowsText(rows, input) {
  const member = (cell, place) => (cell.isAbsent ? [] : `${JSON.stringify(input.columns[place].name)}: ${cell.json}`);
  const objects = rows.filter((row) => row.some(isFilled)).map((row) => `{${row.flatMap(member).join(", ")}}`);
  return listText(objects, input);
}
