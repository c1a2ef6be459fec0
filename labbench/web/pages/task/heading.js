// Which task and edition the page is about, and the way to the others.

import { count } from "../../lib/format.js";
import { html, useId, useLayoutEffect, useRef } from "../../lib/html.js";
import { keep, readKept } from "../../lib/kept.js";
import { go, to } from "../../lib/routes.js";
import { Callout, Heading } from "../../parts/layout.js";

const editionsOf = (tasks, family) => tasks.find((task) => task.family === family)?.editions ?? [];

// A choice draws the page anew, and the focus must come back for the next arrow key.
function Switch({ label, value, choices, address }) {
  const [id, select] = [useId(), useRef()];
  useLayoutEffect(() => {
    if (readKept("switched") !== label) return;
    select.current?.focus();
    keep("switched", null);
  }, []);
  if (choices.length < 2) return null;
  function onChange({ currentTarget }) {
    keep("switched", label);
    go(address(currentTarget.value));
  }
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <select id=${id} ref=${select} value=${value} onChange=${onChange}>
      ${choices.map((choice) => html`<option key=${choice} value=${choice}>${choice}</option>`)}
    </select>
  </div>`;
}

export function TaskHeading({ edition, terms, tasks }) {
  const family = terms.name;
  const amended = edition.amendment > 0 ? `, amendment ${edition.amendment}` : "";
  const facts = [`Edition ${edition.name}${amended}`, count(terms.cases, "case"), terms.description];
  const editions = editionsOf(tasks, family).map(({ name }) => name);

  function addressOfTask(name) {
    const isHere = edition.families.some((other) => other.name === name);
    return to("results", { edition: isHere ? edition.name : editionsOf(tasks, name)[0].name, family: name });
  }

  return html`<div class="task-heading">
    <${Heading} title=${family}>${facts.filter(Boolean).join(" · ")}<//>
    <div class="switches">
      <${Switch} label="Task" value=${family} choices=${tasks.map((task) => task.family)} address=${addressOfTask} />
      <${Switch}
        label="Edition"
        value=${edition.name}
        choices=${editions.includes(edition.name) ? editions : [edition.name, ...editions]}
        address=${(name) => to("results", { edition: name, family })}
      />
    </div>
  </div>`;
}

// Advice from an older edition may be outdated, and a new edition has none until a model has run.
export function OtherEditions({ edition, family, tasks, hasResults }) {
  const editions = editionsOf(tasks, family);
  const place = editions.findIndex(({ name }) => name === edition.name);
  const latest = editions.findIndex((other) => other.has_runs);
  if (place < 0 || latest < 0 || latest === place) return null;
  const { name } = editions[latest];
  const link = html`<a href=${to("results", { edition: name, family })}>edition ${name}</a>`;
  if (latest < place) return html`<${Callout}>This task has newer results, in ${link}.<//>`;
  return !hasResults && html`<${Callout}>This task's latest results are in ${link}.<//>`;
}
