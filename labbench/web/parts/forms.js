// Forms. What is sent is what is on the screen, and what was typed is kept until the form has done its work.

import { progressText } from "../lib/format.js";
import { createContext, html, useContext, useId, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { ignoreHeldEnter, isRepeatedClick, useAttempt } from "./actions.js";

// Outside a Form, a Field shows its `value`, and its `onInput` has to keep it.
const Typed = createContext({ typed: {} });

// What has been typed into the form with this `keep`, by the field's name. A field that is untouched is absent.
export const useTyped = (keep) => useKept(`form ${keep}`, {});

// `keep` names the form and what it belongs to: `void ${run}`. `action` is the button's text, and `buttons` go beside
// it. `work(values, showProgress)` is given a FormData, and may return a sentence to show.
// With `isLasting`, what was typed stays after the work is done. `lasting` says that of some fields only.
// With `isBlocked`, it cannot be sent yet.
export function Form({
  keep,
  action,
  work,
  buttons,
  isLasting = false,
  lasting = [],
  isBlocked,
  changesLab,
  children,
}) {
  const [typed, setTyped] = useTyped(keep);
  const [attempt, isWorking] = useAttempt({ changesLab });
  const [said, setSaid] = useState(null);
  const say = (text, kind = "") => setSaid({ keep, text, kind });

  function onSubmit(event) {
    event.preventDefault();
    if (isBlocked) return;
    const values = new FormData(event.currentTarget, event.submitter);
    attempt(async () => {
      say("Working…");
      const sentence = await work(values, (progress) => say(progressText(progress)));
      // The work can be slow, and the next entry may be half typed by now.
      const stays = ([name, value]) => lasting.includes(name) || value !== typed[name];
      if (!isLasting) setTyped((now) => Object.fromEntries(Object.entries(now).filter(stays)));
      return sentence;
    }, say);
  }

  const ignoreRepeatedClick = (event) =>
    isRepeatedClick(event) && event.target.closest("button") && event.preventDefault();
  const type = (name, value) => setTyped((before) => ({ ...before, [name]: value }));
  return html`<form onSubmit=${onSubmit} onKeyDown=${ignoreHeldEnter} onClick=${ignoreRepeatedClick}>
    <${Typed.Provider} value=${{ typed, type }}>
      <div class="fields">${children}</div>
    <//>
    <div class="buttons">
      <button class="primary ${isWorking ? "at-work" : ""}" aria-disabled=${isBlocked || null}>${action}</button>
      ${buttons}
    </div>
    <output>${said?.keep === keep && html`<span class=${said.kind}>${said.text}</span>`}</output>
  </form>`;
}

// For an input of your own inside a Form: its value, which is `initial` until it is changed, and how to change it.
export function useField(name, initial) {
  const { typed, type } = useContext(Typed);
  return [Object.hasOwn(typed, name) ? typed[name] : initial, (value) => type(name, value)];
}

function Control({ name, options, rows, value: initial, ...attributes }) {
  const [value, setValue] = useField(name, initial);
  const shared = { name, onInput: (event) => setValue(event.currentTarget.value), ...attributes };
  if (attributes.type === "password") return html`<input name=${name} ...${attributes} />`; // never kept
  if (rows) return html`<textarea rows=${rows} value=${value ?? ""} ...${shared} />`;
  if (!options) return html`<input value=${value ?? ""} ...${shared} />`;
  // What was chosen may be on offer no longer.
  const offered = options.map(([option]) => String(option));
  const chosen = [value, initial].map(String).find((option) => offered.includes(option)) ?? offered[0];
  return html`<select value=${chosen} ...${shared}>
    ${options.map(([option, text]) => html`<option key=${option} value=${option}>${text}</option>`)}
  </select>`;
}

// With `options`, as [value, text], it is a pick list, and with `rows` a text area. `suggestions` help with typing.
// `isNeeded` draws the eye to it. Anything else goes to the input.
export function Field({ label, hint, suggestions, isWide, isNeeded, ...attributes }) {
  const id = useId();
  const kinds = ["field", isWide && "wide", isNeeded && "needed"].filter(Boolean).join(" ");
  const suggested = [...new Set(suggestions)].map((value) => html`<option value=${value} />`);
  return html`<div class=${kinds}>
    <label for=${id}>${label}</label>
    <${Control}
      id=${id}
      autocomplete="off"
      spellcheck=${false}
      autocapitalize="off"
      list=${suggestions && `${id}-suggestions`}
      aria-describedby=${hint && `${id}-hint`}
      ...${attributes}
    />
    ${suggestions && html`<datalist id="${id}-suggestions">${suggested}</datalist>`}
    ${hint && html`<small id="${id}-hint">${hint}</small>`}
  </div>`;
}

export function Checkbox({ name, value = "on", isChecked: initial = false, children }) {
  const [isChecked, setChecked] = useField(`${name}=${value}`, initial);
  const onChange = (event) => setChecked(event.currentTarget.checked);
  return html`<label class="choice">
    <input type="checkbox" name=${name} value=${value} checked=${isChecked} onChange=${onChange} />
    <span>${children}</span>
  </label>`;
}

// `options` are [value, text]. The first is chosen, unless `value` says otherwise.
export function Radios({ legend, name, options, value = options[0][0] }) {
  const [typed, choose] = useField(name, value);
  const chosen = options.some(([option]) => option === typed) ? typed : value;
  const radio = ([option, text]) => html`<label class="choice" key=${option}>
    <input type="radio" name=${name} value=${option} checked=${option === chosen} onChange=${() => choose(option)} />
    <span>${text}</span>
  </label>`;
  return html`<fieldset class="wide"><legend>${legend}</legend>${options.map(radio)}</fieldset>`;
}

// Boxes that stand for "all" while none is ticked. With one name there is nothing to choose.
export function Subset({ legend, name, names }) {
  if (names.length < 2) return null;
  return html`<fieldset class="wide inline">
    <legend>${legend}</legend>
    ${names.map((value) => html`<${Checkbox} key=${value} name=${name} value=${value}>${value}<//>`)}
  </fieldset>`;
}
