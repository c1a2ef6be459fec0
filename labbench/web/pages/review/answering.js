// The form in which a person answers the open item.

import { useListener } from "../../lib/events.js";
import { html, useLayoutEffect, useRef, useState } from "../../lib/html.js";
import { keep, readKept, useKept } from "../../lib/kept.js";
import { go } from "../../lib/routes.js";
import { once, useAttempt } from "../../parts/actions.js";
import { Badge } from "../../parts/badge.js";
import { Alert, Card } from "../../parts/layout.js";
import { AnswerFields } from "./answer-fields.js";
import { Conflict, proposalsFor, Provenance } from "./proposals.js";
import { useSeen } from "./seen.js";

const INPUTS = "input, textarea";

function enter(input) {
  input?.focus({ preventScroll: true });
  if (input?.tagName === "INPUT") input.select();
}

function Keys({ goesByField }) {
  const keys = [
    goesByField ? ["Enter", "next field, then confirm"] : ["Enter", "confirm"],
    ["Ctrl+Enter", "confirm from any field"],
    ["Alt+↓", "skip"],
    ["Alt+↑", "previous"],
    ["Alt+Z", "enlarge"],
    ["Esc", "leave the field, to step with j and k"],
  ];
  const entry = ([key, use]) => html`<li><kbd>${key}</kbd> ${use}</li>`;
  return html`<ul class="review-keys" aria-label="Keys">${keys.map(entry)}</ul>`;
}

// What is typed is kept with the revision that it was typed against, so a refresh cannot hide someone else's answer.
export function Answering({ source, inputs, opened, onward, takesFocus, reload }) {
  const keptAs = `answer ${source.name} ${opened.key}`;
  const [typed] = useKept(keptAs, null);
  const [attempt, isWorking] = useAttempt({ changesLab: false });
  const [problem, setProblem] = useState("");
  // What has just been stored stays on the screen, and cannot be sent again, until the next data comes.
  const [sent, setSent] = useState(null);
  const isSent = sent?.of === opened;
  const [isSeen, markSeen] = useSeen(
    JSON.stringify([opened.revision, typed?.revision ?? opened.revision, opened.values]),
  );
  const [form, overrule, isShown] = [useRef(), useRef(), useRef(true)];

  const startsEmpty = !opened.confirmed && (opened.blind || !Object.values(opened.by_model).some(Boolean));
  const untouched = { values: opened.values, revision: opened.revision, newLabels: [], startsEmpty };
  const current = () => readKept(keptAs) ?? untouched;
  const values = isSent ? sent.values : current().values;
  const isInConflict = !isSent && current().revision !== opened.revision;
  // Where every field starts empty, an Enter after the first must not confirm the others as having no value.
  // They stay empty if the models' answers arrive while a person types.
  const goesByField = current().startsEmpty;

  function change(field, text) {
    keep(keptAs, { ...current(), values: { ...current().values, [field]: text } });
    setProblem("");
    if (!isInConflict) markSeen();
  }

  const addLabel = (label) => keep(keptAs, { ...current(), newLabels: [...current().newLabels, label] });

  function firstInput() {
    const fields = [...form.current.querySelectorAll("[data-field]")];
    return (fields.find(({ dataset }) => opened.disputed.includes(dataset.field)) ?? fields[0])?.querySelector(INPUTS);
  }

  useLayoutEffect(() => {
    if (takesFocus) enter(firstInput());
    return () => (isShown.current = false);
  }, []);

  const wasRefused = useRef(false);
  useLayoutEffect(() => {
    if (isInConflict && wasRefused.current) overrule.current.focus();
    wasRefused.current = false;
  }, [opened]);

  function send(work) {
    if (!isSeen || isSent) return;
    attempt(async () => {
      try {
        await work(current());
      } catch (error) {
        if (error.problem?.status === 409) {
          wasRefused.current = true;
          reload();
        }
        throw error;
      }
    }, setProblem);
  }

  const confirm = () =>
    send(async (answer) => {
      keep(keptAs, answer); // an answer that was accepted as it stood is also this person's, should it be refused
      await source.confirm(opened.key, opened.revision, answer.values, answer.newLabels);
      keep(keptAs, null);
      setSent({ of: opened, values: answer.values });
      if (isShown.current) go(onward);
    });

  const takeBack = () =>
    send(async (answer) => {
      const { revision } = await (await source.confirm(opened.key, opened.revision, null)).json();
      setSent({ of: opened, values: answer.values });
      keep(keptAs, { ...answer, revision });
      if (isShown.current) enter(firstInput());
      await reload();
    });

  function dropMine() {
    keep(keptAs, null);
    setProblem("");
    enter(firstInput());
  }

  function onKeyDown(event) {
    const { key, target } = event;
    if (key === "Escape") target.blur();
    if (key !== "Enter" || event.isComposing || event.defaultPrevented) return;
    const isForced = event.ctrlKey || event.metaKey;
    if (target.tagName === "TEXTAREA" && !isForced) return;
    if (target.tagName === "BUTTON" && !isForced && !event.repeat) return;
    event.preventDefault();
    if (event.repeat || !isSeen) return;
    const all = [...form.current.querySelectorAll(INPUTS)];
    const following = goesByField && !isForced && all[all.indexOf(target) + 1];
    if (following) following.focus();
    else if (isInConflict) overrule.current.focus();
    else confirm();
  }

  useListener("keydown", (event) => {
    if (event.key !== "Enter" || event.repeat || event.target.closest("form, a, button, summary, :modal")) return;
    event.preventDefault();
    enter(firstInput());
  });

  const button = (text, act, attributes) => html`<button
    type="button"
    aria-disabled=${!isSeen || isSent || null}
    onClick=${once(act)}
    ...${attributes}
  >${text}</button>`;
  const primary = `primary ${isWorking ? "at-work" : ""}`;
  const isEdited = JSON.stringify(values) !== JSON.stringify(opened.values);
  const state = isEdited && !isSent ? "changed, not confirmed" : "confirmed";
  const overruling = opened.confirmed ? "Replace theirs with mine" : "Confirm mine";
  const remarks = proposalsFor(opened, inputs, values, change);

  return html`<${Card} title="The answer" action=${opened.confirmed && html`<${Badge} state=${state} />`}>
    <form ref=${form} onKeyDown=${onKeyDown} onSubmit=${(event) => event.preventDefault()}>
      <${Provenance} opened=${opened} />
      <${AnswerFields} inputs=${inputs} values=${values} onChange=${change} onNewLabel=${addLabel} remarks=${remarks} />
      ${Object.keys(values).length > 1 && html`<p class="note">An empty field means that there is no such value.</p>`}
      ${problem && !isInConflict && html`<${Alert}>${problem}<//>`}
      ${
        isInConflict &&
        html`<${Conflict} opened=${opened} inputs=${inputs} noun=${source.noun}>
        ${button(overruling, confirm, { class: primary, ref: overrule })}
        ${button("Drop mine", dropMine)}
      <//>`
      }
      ${
        !isInConflict &&
        html`<div class="buttons">
        ${button("Confirm, and go to the next", confirm, { class: primary })}
        <button type="button" onClick=${once(() => go(onward))}>Skip</button>
        ${opened.can_take_back && button("Take it back", takeBack)}
      </div>`
      }
      <${Keys} goesByField=${goesByField && (inputs.length > 1 || inputs[0].kind === "rows")} />
    </form>
  <//>`;
}
