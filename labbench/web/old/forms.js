// Forms and buttons that change something, and say how it went.

import { notify } from "../parts/actions.js";
import { h } from "./dom.js";
import { progressText } from "../lib/format.js";

const NOTICE_MS = 10_000;

const busy = new WeakSet();
let noticeTimer;

// A second press is ignored. Disabling the button instead would drop the keyboard's focus.
async function attempt(element, work, say) {
  if (busy.has(element)) return;
  busy.add(element);
  try {
    say((await work()) ?? "", "");
    dispatchEvent(new Event("labbench:changed"));
  } catch (error) {
    say(error.message, "error");
  } finally {
    busy.delete(element);
  }
}

export { notify };

// `work` may return a sentence to show.
export function button(text, work, label) {
  // The second click of a double click may land on the button of a row that has moved up.
  const onclick = (event) => event.detail < 2 && attempt(event.currentTarget, work, notify);
  return h("button", { type: "button", "aria-label": label, onclick }, text);
}

// `work` is given the values, the form, and a function that shows progress.
export function form(fields, action, work) {
  function onsubmit(event) {
    event.preventDefault();
    const element = event.currentTarget;
    const say = (text, kind) => element.querySelector("output").replaceChildren(h("span", { class: kind }, text));
    say("Working…", ""); // new weights are hashed or fetched before the daemon answers
    attempt(element, () => work(new FormData(element), element, (now) => say(progressText(now), "")), say);
  }
  const submit = h("button", { class: "primary" }, action);
  return h("form", { onsubmit }, h("div", { class: "fields" }, fields), submit, h("output", { "data-own": true }));
}

// `options` are [value, text].
function control({ options, rows, value, ...attributes }) {
  const option = ([each, text]) => h("option", { value: each, selected: each === value, "data-key": each }, text);
  if (options) return h("select", attributes, options.map(option));
  return rows ? h("textarea", { ...attributes, rows }, value) : h("input", { ...attributes, value });
}

export function field(label, name, { hint, choices, wide, heed, id = `field-${name}`, ...attributes } = {}) {
  const usual = { id, name, autocomplete: "off", spellcheck: "false", autocapitalize: "off" };
  const links = { list: choices && `${id}-choices`, "aria-describedby": hint && `${id}-hint` };
  return h(
    "div",
    { class: ["field", wide && "wide", heed && "needed"].filter(Boolean).join(" "), "data-key": id },
    h("label", { for: id }, label),
    control({ ...usual, ...links, ...attributes }),
    choices &&
      h(
        "datalist",
        { id: links.list },
        [...new Set(choices)].map((value) => h("option", { value })),
      ),
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

export function choice(type, name, value, text, checked) {
  return h(
    "label",
    { class: "choice", "data-key": value },
    h("input", { type, name, value, checked }),
    h("span", null, text),
  );
}

// Boxes that stand for "all" while none is ticked. With one name there is nothing to choose.
export function subset(legend, name, names) {
  const boxes = names.map((each) => choice("checkbox", name, each, each));
  return names.length > 1 && h("fieldset", { class: "wide inline" }, h("legend", null, legend), boxes);
}
