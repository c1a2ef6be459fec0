// Tunings of an edition: start one, follow its trials, and run the best settings.

import { download, editionPath, get, getAll, post, runPath } from "../../lib/api.js";
import { sectionBody } from "../document.js";
import { h } from "../dom.js";
import { button, field, form } from "../forms.js";
import { callout, card, heading, link, note } from "../parts.js";
import { to } from "../../lib/routes.js";
import { runsOf } from "../scores.js";

export const title = "Tuning";
export const tab = "results";
export const polled = true;

export async function load(params) {
  const name = params.edition ?? (await get(runPath(params.run ?? ""))).edition;
  const [edition, report, tunings] = await Promise.all([
    get(editionPath(name)),
    get(`${editionPath(name)}/results`),
    getAll("/tunings", { edition: name }),
  ]);
  const views = await Promise.all(tunings.map(({ id }) => get("/dashboard/tuning", { tuning: id })));
  return { edition, report, tunings: tunings.map((each, place) => ({ ...each, section: views[place][0] })).reverse() };
}

function tuningCard({ id, edition, finished, trials, section }) {
  const best = trials.findLast(({ kept }) => kept);
  const run = async () => {
    const job = await (await post("/jobs", { model: best.run, edition })).json();
    return `${job.model} is ${job.state} on ${edition}, as job ${job.id}.`;
  };
  const buttons = [
    button("Run the best settings", run),
    button("Settings file", () => download(`/tunings/${id}/settings`)),
  ];
  return card(
    `Tuning ${id}. ${section.heading}`,
    sectionBody(section),
    finished && h("div", { class: "buttons" }, buttons),
  );
}

function startCard(edition, { results }, { model_choices: names }, { run }) {
  const options = [
    ...runsOf(results).map((each) => [each.run, `${each.model}, as in ${each.run}`]),
    ...names.map((name) => [name, name]),
  ];
  const start = async (values) => {
    const lines = (name) =>
      values
        .get(name)
        .split(/\r?\n/)
        .map((line) => line.trim())
        .filter(Boolean);
    const told = values.get("system").trim().replaceAll("\r\n", "\n");
    const response = await post("/tunings", {
      model: values.get("model"),
      edition,
      try: [...lines("tries"), ...(told ? [`system_prompt=${told}`] : [])],
    });
    const job = await response.json();
    return response.status === 202 ? `Queued tuning ${job.id}.` : `That is tuning ${job.id} already.`;
  };
  const fields = [
    field("Model", "model", { options, value: run, wide: true }),
    field("A system prompt to try", "system", {
      rows: 3,
      wide: true,
      hint: "Optional. Do not paste scored cases into it.",
    }),
    field("Other settings to try", "tries", {
      rows: 2,
      wide: true,
      placeholder: "temperature=0.3",
      hint: "Optional. One KEY=VALUE on each line.",
    }),
  ];
  return card("Start a tuning", [
    note(
      "It tries constrained output, worked examples, reasoning and the publisher's sampling, and drops what is hopeless early.",
    ),
    form(fields, "Queue the tuning", start),
  ]);
}

export function render({ edition, report, tunings }, params, { summary }) {
  const hasPractice = edition.families.some((family) => family.practice_cases > 0);
  return [
    heading(`Tuning on ${edition.name}`, "Settings are tried on the practice cases, which count in no score.", [
      link(to("results", { edition: edition.name }), `Edition ${edition.name}`),
    ]),
    tunings.map(tuningCard),
    hasPractice
      ? startCard(edition.name, report, summary, params)
      : callout(
          "This edition has no practice cases. ",
          link(to("new"), "Bring its table in again"),
          " with a share set apart for tuning. The replies that it has are taken over.",
        ),
  ];
}
