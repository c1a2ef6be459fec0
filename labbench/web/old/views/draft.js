// Answers that models have drafted, to confirm one by one.

import { typedValues, valueInputs } from "../amending.js";
import { download, draftPath, fetchFile, get, post } from "../../lib/api.js";
import { h } from "../dom.js";
import { count, figure } from "../../lib/format.js";
import { button, form } from "../forms.js";
import { loadList } from "../lists.js";
import { aside, badge, callout, card, cell, head, heading, link, note, quoted, row, table } from "../parts.js";
import { to } from "../../lib/routes.js";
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

// The revision that the open case had when its form was filled. A refresh of the data must not move it on unseen.
let seen = {};

async function send(name, id, values) {
  try {
    const response = await post(`${draftPath(name)}/confirmations`, { id, values, revision: seen.revision });
    seen.revision = (await response.json()).revision;
  } catch (error) {
    if (error.problem?.status !== 409) throw error;
    const now = await get(`${draftPath(name)}/case`, { id });
    seen.revision = now.revision;
    const answer = Object.entries(now.values).map(([field, text]) => `${field || "the answer"}: ${text || "none"}`);
    const change = now.confirmed ? `confirmed this case (${answer.join("; ")})` : "taken this confirmation back";
    throw new Error(`Nothing was saved, since someone else has ${change}. Press again to overrule them.`);
  }
}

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
  if (seen.name !== name || seen.id !== id) seen = { name, id, revision: opened.revision };
  const confirm = async (typed) => {
    await send(name, id, typedValues(values, typed));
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
  const undo = opened.confirmed && opened.revision > 0 && button("Take it back", () => send(name, id, null));
  const alone = opened.blind && note("No model was asked this case, so your answer can prove them.");
  return card("The answer", [alone, proposals(opened), inputs], h("div", { class: "buttons" }, mark(opened), undo));
}

export function render({ draft, list, opened }) {
  const path = `${draftPath(draft.name)}/table`;
  const unfinished = draft.jobs.filter(({ state }) => state === "queued" || state === "running");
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
    draft.problem && callout(draft.problem),
    draft.lost_documents.length > 0 &&
      callout(`The download lacks ${count(draft.lost_documents.length, "document")}, gone before the upgrade.`),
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
