// An input with a list of labels. Typing narrows the list, the arrows move in it, and Enter or Tab picks.

import { html, useId, useLayoutEffect, useRef, useState } from "../../lib/html.js";

const loosely = (text) =>
  text
    .toLowerCase()
    .replace(/[\s_\-./]+/g, " ")
    .trim();

const keepFocus = (event) => event.preventDefault();

const beginsWords = (label, text) =>
  loosely(text)
    .split(" ")
    .every((word) => ` ${loosely(label)}`.includes(` ${word}`));

// The label itself comes first, then those that begin so, then those in which each typed word begins a word.
function matching(labels, text) {
  const wanted = loosely(text);
  const words = wanted.split(" ");
  const tests = [
    (label) => label === text.trim(),
    (label) => loosely(label) === wanted,
    (label) => loosely(label).startsWith(wanted),
    (label) => beginsWords(label, text),
    (label) => words.every((word) => loosely(label).includes(word)),
  ];
  return [...new Set(tests.flatMap((test) => labels.filter(test)))];
}

function optionsFor({ labels, new_labels: newLabels }, text, taken) {
  const options = matching(labels, text)
    .filter((label) => !taken.includes(label))
    .map((label) => ({ label }));
  const isListed = labels.some((label) => label.toLowerCase() === text.trim().toLowerCase());
  if (text.trim() && !isListed && newLabels !== "never") options.push({ label: text.trim(), isNew: true });
  return options;
}

// A slip must not become a label, so that option has to be chosen. Where any value is allowed, so has a label that
// only has the typed letters somewhere in it: whoever types ING does not mean Boeing.
function isTakenUnasked(option, text, { new_labels: newLabels }) {
  if (!option || option.isNew || !text.trim()) return false;
  return newLabels !== "free" || beginsWords(option.label, text);
}

// `onPick(label, isNew)` follows a choice from the list. The Enter that picks goes on to the form, unless `holdsEnter`.
// `taken` are labels that are not offered.
export function PickList({ input, text, onText, onPick, taken = [], holdsEnter = false, onKeyDown, ...attributes }) {
  const id = useId();
  const list = useRef();
  // Null while it is closed. `narrowedBy` is what was typed, and `place` the option that the arrows have reached.
  const [open, setOpen] = useState(null);
  const options = open ? optionsFor(input, open.narrowedBy, taken) : [];
  const isSuggested = open && isTakenUnasked(options[0], open.narrowedBy, input);
  const place = open?.place ?? (isSuggested ? 0 : -1);
  const active = options[place];

  useLayoutEffect(() => {
    list.current?.children[place]?.scrollIntoView({ block: "nearest" });
  }, [place, open]);

  function pick({ label, isNew }) {
    setOpen(null);
    onPick(label, Boolean(isNew));
  }

  function openWhole() {
    const current = optionsFor(input, "", taken).findIndex(({ label }) => label === text);
    if (current < 0 && text.trim()) setOpen({ narrowedBy: text });
    else setOpen({ narrowedBy: "", place: current < 0 ? undefined : current });
  }

  function onKey(event) {
    const { key } = event;
    if (event.altKey || event.isComposing) return;
    if (key === "ArrowDown" || key === "ArrowUp") {
      event.preventDefault();
      const by = key === "ArrowDown" ? 1 : -1;
      if (open) setOpen({ ...open, place: Math.max(0, Math.min(options.length - 1, place + by)) });
      else openWhole();
    } else if (open && key === "Escape") {
      event.stopPropagation();
      setOpen(null);
    } else if (active && (key === "Enter" || key === "Tab")) {
      if (key === "Enter" && holdsEnter) event.preventDefault();
      pick(active);
    } else if (key === "Enter" && options[0]?.isNew && input.new_labels !== "free") {
      event.preventDefault();
    } else onKeyDown?.(event);
  }

  function onInput({ currentTarget: { value } }) {
    setOpen({ narrowedBy: value });
    onText(value);
  }

  const option = (offered, index) => html`<li
    id="${id}-${index}"
    role="option"
    class=${offered.isNew ? "new-label" : ""}
    aria-selected=${index === place}
    onClick=${() => pick(offered)}
  >${offered.isNew ? `Add “${offered.label}” as a new label (↓, then Enter)` : offered.label}</li>`;

  return html`<div class="pick-list">
    <input
      role="combobox"
      aria-autocomplete="list"
      aria-expanded=${Boolean(open)}
      aria-controls=${open ? id : null}
      aria-activedescendant=${active ? `${id}-${place}` : null}
      value=${text}
      onInput=${onInput}
      onKeyDown=${onKey}
      onClick=${() => (open ? setOpen(null) : openWhole())}
      onBlur=${() => setOpen(null)}
      ...${attributes}
    />
    ${
      open &&
      html`<ul id=${id} role="listbox" aria-label="Labels" tabindex="-1" ref=${list} onMouseDown=${keepFocus}>
      ${options.map(option)}
      ${options.length === 0 && html`<li class="absent" role="presentation">No other label fits.</li>`}
    </ul>`
    }
  </div>`;
}
