// Answers that models have drafted, to confirm one by one.

import { typedValues, valueInputs } from "../amending.js";
import { download, draftPath, fetchFile, get, post } from "../api.js";
import { h } from "../dom.js";
import { count, figure } from "../format.js";
import { button, form } from "../forms.js";
import { loadList } from "../lists.js";
import { aside, badge, callout, card, cell, head, heading, link, note, quoted, row, table } from "../parts.js";
import { to } from "../routes.js";
import { showCurrent, step, stepOnKey, stepper } from "../stepping.js";
import { pictured } from "../transcript.js";
import { bringIn } from "./new-work.js";

export const title = "Drafts";
export const tab = "new";
export const drawn = showCurrent;

export async function load({ name = "", id }, _, last) {
  const path = draftPath(name);
  const draft = await get(path);
  const kept = last?.draft.confirmed === draft.confirmed ? last.list : null;
  const list = await loadList(`${path}/cases`, {}, { kept, wanted: id && ((each) => each.id === id) });
  return { draft, list, opened: await get(`${path}/case`, { id: id ?? list.items[0].id }) };
}

const addressIn = (name) => (id) => to("draft", { name, id });
export const onKey = (event, { draft, list, opened }, { id }) =>
  stepOnKey(event, list, id ?? opened.id, addressIn(draft.name));

const mark = ({ confirmed, disagreement }) => (confirmed ? badge("confirmed") : disagreement && badge("disputed"));

function proposals({ values, by_model: said }) {
  const models = Object.keys(said);
  const isDisputed = (name) => new Set(models.map((model) => said[model]?.[name])).size > 1;
  const line = (name) =>
    row(
      name,
      head(name || "Answer", isDisputed(name) && [" ", badge("disputed")]),
      models.map((model) =>
        cell(said[model] ? said[model][name] || h("span", { class: "absent" }, "none") : "unreadable"),
      ),
    );
  return (
    models.length > 0 && table("What each model gave", ["Field", ...models], Object.keys(values).map(line), "compared")
  );
}

function confirming({ name }, list, opened) {
  const { id, values, by_model: said } = opened;
  const send = (typed) => post(`${draftPath(name)}/confirmations`, { id, values: typed });
  const confirm = async (typed) => {
    await send(typedValues(values, typed));
    await step(list, id, 1, addressIn(name));
  };
  const choices = Object.fromEntries(
    Object.keys(values).map((field) => [
      field,
      Object.values(said)
        .map((each) => each?.[field])
        .filter(Boolean),
    ]),
  );
  const inputs = h(
    "div",
    { "data-key": `${id} ${Object.keys(said)}` },
    form(valueInputs(values, choices), "Confirm, and go to the next", confirm),
  );
  const undo =
    opened.confirmed && Object.keys(said).length > 0 && button("Take it back", async () => void (await send(null)));
  return card("The answer", [proposals(opened), inputs], h("div", { class: "buttons" }, mark(opened), undo));
}

export function render({ draft, list, opened }) {
  const path = `${draftPath(draft.name)}/table`;
  const unfinished = draft.jobs.filter(({ state }) => state !== "done");
  const use = async () => {
    bringIn(await fetchFile(path));
    location.hash = to("new");
  };
  const told =
    opened.instructions &&
    h("details", { class: "quoted" }, h("summary", null, "Instructions"), quoted("Instructions", opened.instructions));
  const body = [
    card(`Case ${opened.id}`, [pictured("Prompt", opened.prompt), told || null]),
    confirming(draft, list, opened),
  ];
  return [
    heading(`Drafts for ${draft.family}`, "Disagreements come first. Only the rows that you confirm will count.", [
      link(to("new"), "New work"),
    ]),
    unfinished.map((job) =>
      callout(
        `${job.model} has no say yet: its job is ${job.state}. `,
        job.message,
        " ",
        link(to(""), "See the queue"),
      ),
    ),
    card(
      `${figure(draft.confirmed)} of ${count(draft.cases, "case")} confirmed here`,
      note("A key that models drafted favours them, and the sheet will say so."),
      h(
        "div",
        { class: "buttons" },
        button("Download the table", () => download(path)),
        button("Use the confirmed rows", use),
      ),
    ),
    stepper(
      { list, id: opened.id, address: addressIn(draft.name), label: (each) => mark(each) || aside("to check") },
      body,
    ),
  ];
}
