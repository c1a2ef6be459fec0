// Holds delivered JavaScript in a process of its own, and does with it what the tests ask. The twin of host.py.
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { types } from "node:util";

const socket = new Socket({ fd: Number(process.argv.pop()) });
const folder = `${process.cwd()}/`;
const objects = [];

const isErrorClass = (value) => value === Error || value?.prototype instanceof Error;
const isClass = (value) => isErrorClass(value) || /^class\b/.test(Function.prototype.toString.call(value));
const bound = (value, owner) => (typeof value === "function" && !isClass(value) ? value.bind(owner) : value);
const handle = (value) => (objects.includes(value) ? objects.indexOf(value) : objects.push(value) - 1);
const asObject = (value) => ({ $object: [handle(value), value?.constructor?.name ?? "Object"] });

function tagged(value) {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : { $float: String(value) };
  if (typeof value === "bigint") return { $int: value.toString(16) };
  if (Array.isArray(value)) return Array.from(value, tagged);
  if (value instanceof Date) return { $datetime: value.toISOString() };
  if (value instanceof Set) return { $set: Array.from(value, tagged) };
  if (value instanceof Map) return { $dict: Array.from(value, tagged) };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString("hex") };
  if (isErrorClass(value)) {
    const base = value === Error ? { $builtin: "Exception" } : tagged(Object.getPrototypeOf(value));
    return { $error: [handle(value), value.name, [base], ""] };
  }
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isPlain || types.isModuleNamespaceObject(value)) return asObject(value);
  return { $dict: Object.entries(value).map(([key, item]) => [key, tagged(bound(item, value))]) };
}

const READERS = {
  $object: (number) => objects[number],
  $tuple: (items) => items,
  $set: (items) => new Set(items),
  $dict: Object.fromEntries,
  $float: Number,
  $int: (digits) => (digits[0] === "-" ? -BigInt(digits.slice(1)) : BigInt(digits)),
  $bytes: (hex) => Buffer.from(hex, "hex"),
  $datetime: (text) => new Date(text),
};

function untag(_, entry) {
  const [tag] = Object.keys(entry ?? {});
  if (!tag?.startsWith("$")) return entry;
  if (!READERS[tag]) throw new TypeError(`A test cannot pass a ${tag.slice(1)} to JavaScript`);
  return READERS[tag](entry[tag]);
}

const OPERATIONS = {
  import: (path) => import(pathToFileURL(path)),
  getattr: (owner, name) => bound(owner[name], owner),
  setattr: (owner, name, value) => void (owner[name] = value),
  getitem: (owner, key) => owner[key],
  len: (owner) => owner.length ?? owner.size,
  list: (owner) => Array.from(owner),
  str: String,
  call(called, given, keywords) {
    if (Object.keys(keywords).length > 0) throw new TypeError("A test cannot pass keyword arguments to JavaScript");
    return isClass(called) ? new called(...given) : called(...given);
  },
};

async function answer(line) {
  try {
    const [operation, ...operands] = JSON.parse(line, untag);
    // A CommonJS module's names are on its default export.
    if (operation === "getattr" && !(operands[1] in operands[0])) operands[0] = operands[0].default ?? operands[0];
    if (operation === "getattr" && !(operands[1] in operands[0])) {
      return ["raised", { $builtin: "AttributeError" }, null, `there is no ${operands[1]}`, "", null, null];
    }
    const value = await OPERATIONS[operation](...operands);
    return tagged(["returned", value, operation === "call" ? operands.slice(1) : null]);
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const frames = String(error.stack).split("\n").filter((frame) => frame.includes(folder)).slice(0, 4);
    const [, file = null, number = null] = frames[0]?.split(folder)[1].match(/^(.+?):(\d+)/) ?? [];
    const trace = frames.join("\n").replaceAll(`file://${folder}`, "").replaceAll(folder, "");
    return ["raised", tagged(error.constructor), asObject(error), error.message, trace, file, number && Number(number)];
  }
}

for await (const line of createInterface({ input: socket, crlfDelay: Infinity })) {
  socket.write(`${JSON.stringify(await answer(line))}\n`);
}
process.exit();
