// The form that corrects a case's key: its values, and its rules.

import { editionPath } from "../../lib/api.js";
import { useGet } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { once } from "../../parts/actions.js";
import { Checkbox, Field, useField } from "../../parts/forms.js";
import { Fold, Loaded } from "../../parts/layout.js";
import { AnswerFields } from "../review/answer-fields.js";
import { AmendmentForm } from "./proposal.js";
import { fieldTitle, keyTitle } from "./verdict.js";

const MOST_KEY_ROWS = 16;
const OF_OWN_CHECKS = "The check itself is code, so it is corrected in its file on the machine, and not from a page.";

const ruleTitle = ({ field, label }) => (field ? `${fieldTitle(field)}: ${label}` : label);
const ruleName = ({ field, name, value }) => JSON.stringify([field, name, value]);
const changeable = (key) => key.rules.filter((rule) => !rule.is_fixed);

// Only what was edited is sent, or this page could undo what someone else has corrected since it was loaded.
function correctionsOf(key, typed) {
  const isEdited = ([field, text]) => Object.hasOwn(key.values, field) && text !== key.values[field];
  const values = Object.entries(typed.values ?? {}).filter(isEdited);
  const edited = changeable(key).flatMap((rule) => {
    const before = rule.value ?? "";
    const after = typed[`remove=${ruleName(rule)}`] ? null : (typed[ruleName(rule)] ?? before);
    return after === before ? [] : { field: rule.field, name: rule.name, before, after };
  });
  const added = (typed.added ?? []).map(({ field, name, value }) => ({ field, name, after: value ?? "" }));
  const corrections = {
    ...(values.length > 0 && { values: { [key.id]: Object.fromEntries(values) } }),
    ...((typed.whole ?? key.whole) !== key.whole && { keys: { [key.id]: typed.whole } }),
    ...(edited.length + added.length > 0 && { rules: { [key.id]: [...edited, ...added] } }),
  };
  if (Object.keys(corrections).length === 0) throw new Error("The key is as it was. Change a value or a rule first.");
  return corrections;
}

function Values({ caseKey: { values, inputs, examples } }) {
  const [edited, setEdited] = useField("values", {});
  const shown = Object.entries(values).map(([field, text]) => [
    field,
    Object.hasOwn(edited, field) ? edited[field] : text,
  ]);
  const onlyAnExample = html`<small>Only an example. It must keep the rules, and no reply is compared with it.</small>`;
  return html`
    <${AnswerFields}
      inputs=${inputs}
      values=${Object.fromEntries(shown)}
      onChange=${(field, text) => setEdited({ ...edited, [field]: text })}
      remarks=${Object.fromEntries(examples.map((field) => [field, onlyAnExample]))}
    />
    <p class="note wide">Empty means that there is no such value. A changed value loses its accepted spellings.</p>
  `;
}

function Whole({ caseKey: { id, kind, whole } }) {
  const rows = Math.min(MOST_KEY_ROWS, whole.split("\n").length + Math.ceil(whole.length / 60) + 1);
  const field = html`<${Field} label=${keyTitle(kind)} name="whole" value=${whole} rows=${rows} class="code" isWide />`;
  if (kind !== "promptfoo") return field;
  return html`<${Fold} class="wide" title="Write the whole key as JSON" keep="whole key of ${id}">${field}<//>`;
}

function StatedRule({ rule }) {
  const name = ruleName(rule);
  const [isRemoved] = useField(`remove=${name}`, false);
  const input = { name, value: rule.value, rows: rule.value?.includes("\n") ? 3 : null, disabled: isRemoved };
  return html`<div class="rule ${isRemoved ? "removed" : ""}" role="group" aria-label=${ruleTitle(rule)}>
    ${
      rule.value == null
        ? html`<span>${ruleTitle(rule)}</span>`
        : html`<${Field} label=${ruleTitle(rule)} ...${input} />`
    }
    <${Checkbox} name="remove" value=${name}>Remove<//>
  </div>`;
}

function AddedRules({ offered }) {
  const [added, setAdded] = useField("added", []);
  const [chosen] = useField("new rule", "");
  const next = offered.find((rule) => ruleName(rule) === chosen) ?? offered[0];
  function entry(rule, place) {
    const onInput = ({ currentTarget: { value } }) => setAdded(added.with(place, { ...rule, value }));
    const title = `${ruleTitle(rule)} (new)`;
    return html`<div class="rule" role="group" aria-label=${title}>
      ${
        rule.value == null
          ? html`<span>${title}</span>`
          : html`<${Field} label=${title} name="added ${place}" value=${rule.value} onInput=${onInput} />`
      }
      <button type="button" onClick=${once(() => setAdded(added.toSpliced(place, 1)))}>Drop</button>
    </div>`;
  }
  const options = offered.map((rule) => [ruleName(rule), ruleTitle(rule)]);
  const adding = html`<div class="rule">
    <${Field} label="Another rule" name="new rule" options=${options} />
    <button type="button" onClick=${once(() => setAdded([...added, next]))}>Add</button>
  </div>`;
  return html`${added.map(entry)}${next && adding}`;
}

function Inputs({ caseKey }) {
  const rules = changeable(caseKey);
  const hasRules = rules.length + caseKey.addable_rules.length > 0;
  return html`
    ${Object.keys(caseKey.values).length > 0 && html`<${Values} caseKey=${caseKey} />`}
    ${caseKey.whole != null && html`<${Whole} caseKey=${caseKey} />`}
    ${
      hasRules &&
      html`<fieldset class="wide rule-editor">
        <legend>Rules of this case</legend>
        ${rules.map((rule) => html`<${StatedRule} key=${ruleName(rule)} rule=${rule} />`)}
        <${AddedRules} offered=${caseKey.addable_rules} />
      </fieldset>`
    }
    ${caseKey.kind === "own-check" && html`<p class="note wide">${OF_OWN_CHECKS}</p>`}
  `;
}

export function Correction({ edition, id }) {
  const form = (caseKey) => html`<${AmendmentForm}
    edition=${edition}
    keep="key of ${edition.name} ${id}"
    correctionsOf=${(typed) => correctionsOf(caseKey, typed)}
  >
    <${Inputs} caseKey=${caseKey} />
  <//>`;
  return html`<${Loaded} of=${useGet(`${editionPath(edition.name)}/key`, { id })}>${form}<//>`;
}
