// An edition's races, and the form that starts one.

import { editionPath, get, getAll, post } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { Aside, Card, Fold, Loaded, Note } from "../../parts/layout.js";
import { RaceForm } from "./race-form.js";

function standing({ state, chosen }) {
  if (state === "running") return "is under way";
  return state === "done" ? `chose ${chosen}` : "has stopped";
}

const RaceLine = (race) => html`<li key=${race.id}>
  <a href=${to("choice", { id: race.id })}>Race ${race.id}</a> ${standing(race)}
  <${Aside}>${count(race.candidates.length, "candidate")}: ${race.candidates.map(({ model }) => model).join(", ")}<//>
</li>`;

function NewRace({ name }) {
  const prospect = useData(() => get(`${editionPath(name)}/prospect`), [name]);
  async function start(terms) {
    const race = await (await post("/choices", { edition: name, suggested: false, ...terms })).json();
    go(to("choice", { id: race.id }));
  }
  return html`
    <${Note}>The candidates race on the practice cases, and only the chosen one is scored.<//>
    <${Loaded} of=${prospect}>${(data) => html`<${RaceForm} keep=${name} prospect=${data} start=${start} />`}<//>
  `;
}

const NoPractice = () => html`<p class="note">
  ${"A race needs practice cases, and none were set apart here. Bring the table in again under "}
  <a href=${to("new")}>New work</a>, with a share for practice.
</p>`;

// `edition` is its record.
export function FindBest({ edition: { name, families, dated_from: base } }) {
  const races = useData(() => getAll("/choices", { edition: name }), [name]);
  if (base) return null;
  const hasPractice = families.some((family) => family.practice_cases > 0);
  const form = hasPractice ? html`<${NewRace} name=${name} />` : html`<${NoPractice} />`;
  function draw(listed) {
    if (listed.length === 0) return form;
    return html`
      <ol class="items races" aria-label="Races">${listed.map(RaceLine).reverse()}</ol>
      <${Fold} class="another-race" title="Start another race" keep="another race ${name}">${form}<//>
    `;
  }
  return html`<${Card} title="Find the best model"><${Loaded} of=${races}>${draw}<//><//>`;
}
