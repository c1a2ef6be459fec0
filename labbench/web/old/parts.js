// Pieces that several views share.

import { h, svg } from "./dom.js";
import { DASH, machineOf, words } from "../lib/format.js";
import { to } from "../lib/routes.js";

// Each state has a sign and a word, so that colour only repeats them.
const STATES = {
  meets: ["good", "✓"],
  delegate: ["good", "✓"],
  verifies: ["good", "✓"],
  review: ["warn", "?"],
  keep_with_a_person: ["bad", "✕"],
  does_not_verify: ["bad", "✕"],
  correct: ["good", "✓"],
  confirmed: ["good", "✓"],
  disputed: ["warn", "?"],
  near_miss: ["warn", "≈"],
  weak: ["bad", "!"],
  drift: ["warn", "!"],
  missed: ["warn", "∅"],
  fits: ["good", "✓"],
  done: ["plain", "✓"],
  does_not_meet: ["bad", "✕"],
  does_not_fit: ["bad", "✕"],
  incorrect: ["bad", "✕"],
  invalid: ["bad", "!"],
  no_delivery: ["warn", "∅"],
  out_of_context: ["warn", "»"],
  fault: ["warn", "!"],
  gone: ["bad", "!"],
  running: ["good", "▸"],
  faulted: ["warn", "!"],
  incomplete: ["plain", "…"],
  complete: ["plain", "✓"],
  unfinished: ["plain", "…"],
  awaiting_harness: ["plain", "…"],
  no_verdict_yet: ["plain", "…"],
};

export function badge(state, otherwise = "plain") {
  const [tone, sign] = STATES[state.replaceAll(" ", "_")] ?? [otherwise, otherwise === "good" ? "✓" : DASH];
  return h("span", { class: `badge ${tone}` }, h("span", { class: "sign", "aria-hidden": "true" }, sign), words(state));
}

export const outcomeBadge = (outcome) => badge(outcome ?? "no_verdict_yet");
export const link = (href, ...children) => h("a", { href }, children);
export const runLink = (run) => h("a", { href: to("run", { run }), class: "whole" }, run);
export const caseLink = (run, id, text = id) => link(to("case", { run, id }), text);
export const aside = (...children) => h("div", { class: "aside" }, children);
export const note = (...children) => h("p", { class: "note" }, children);
export const callout = (...children) => h("p", { class: "callout" }, children);
export const empty = (title, ...text) => h("div", { class: "empty" }, h("strong", null, title), h("p", null, text));

// Remarks stay outside the <pre>, so that nothing of ours can be taken for the model's words.
export function quoted(label, text, absent) {
  const title = h("h3", null, label);
  const body = text ? h("pre", { tabindex: 0 }, text) : h("p", { class: "absent" }, text === "" ? "Empty." : absent);
  return h("div", { class: "quoted", role: "group", "aria-label": title.textContent }, title, body);
}

// Two runs can have the same model name.
export const runLabel = (result) => [
  h("strong", null, result.model),
  aside(runLink(result.run), ` · ${machineOf(result)}`),
];

export function heading(title, subtitle, trail = []) {
  return h(
    "div",
    { class: "heading" },
    trail.length > 0 && h("nav", { class: "trail", "aria-label": "Breadcrumb" }, trail),
    h("h1", null, title),
    subtitle && h("p", null, subtitle),
  );
}

export function card(title, children, action) {
  const head = h("div", { class: "card-head" }, h("h2", null, title), action);
  return h("section", { class: "card", "data-key": title, "aria-label": title }, head, children);
}

// A card for what is rarely done. What was typed into it belongs to `key`, and goes when that changes.
export function foldedCard(title, key, children) {
  return h(
    "details",
    { class: "card", "data-key": `${title} ${key}`, "aria-label": title },
    h("summary", null, title),
    children,
  );
}

// `choices` are [text, href, whether it is the current one].
export function chooser(label, choices) {
  const links = choices.map(([text, href, current]) => h("a", { href, "aria-current": current && "true" }, text));
  return h("nav", { class: "chooser", "aria-label": label }, h("span", null, label), links);
}

export const row = (key, ...cells) => h("tr", { "data-key": key }, cells);
export const head = (...children) => h("th", { scope: "row" }, children);
export const cell = (...children) => h("td", null, children);
export const numberCell = (...children) => h("td", { class: "number" }, children);
export const column = (...children) => h("th", { scope: "col" }, children);
export const numberColumn = (text) => h("th", { scope: "col", class: "number" }, text);

// A wide table scrolls by itself, also from the keyboard, and leaves the page's width alone.
export function table(label, columns, rows, kind, end) {
  const header = h(
    "tr",
    null,
    columns.map((each) => (typeof each === "string" ? column(each) : each)),
  );
  return h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    h("table", { class: kind, "aria-label": label }, h("thead", null, header), h("tbody", null, rows)),
    end,
  );
}

export function facts(pairs, kind = "facts") {
  const fact = ([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value ?? DASH));
  return h("dl", { class: kind }, pairs.map(fact));
}

const percent = (share) => `${100 * Math.min(1, Math.max(0, share))}%`;

// It only pictures figures that stand beside it.
export function bar(share, { tone = "" } = {}) {
  return svg(
    "svg",
    { class: `bar ${tone}`, "aria-hidden": "true" },
    svg("rect", { class: "track", y: 3, width: "100%", height: 6, rx: 3 }),
    share != null && svg("rect", { class: "filled", y: 3, width: percent(share), height: 6, rx: 3 }),
  );
}

export function datedNotice(base) {
  const text = [`It repeats ${base} to watch for drift, and is no part of ${base}'s results. `];
  return (
    base && callout(h("strong", null, "Dated edition. "), text, link(to("trends", { edition: base }), "See the trend"))
  );
}

export const baseOf = (summary, edition) => summary.editions.find(({ name }) => name === edition)?.dated_from;
