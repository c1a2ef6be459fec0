// One edition's cases against its runs.

import { editionPath, get, getAll } from "../api.js";
import { h } from "../dom.js";
import { count, figure, words } from "../format.js";
import * as parts from "../parts.js";
import { to } from "../routes.js";
import { runsOf } from "../scores.js";

const { aside, badge, card, cell, chooser, column, datedNotice, empty, head, heading, link, row, table } = parts;

export const title = "Cases";
export const tab = "results";

const ROWS_PER_PAGE = 200;
const FILTERS = [
  [undefined, "All", "Every case that a run faces."],
  ["not_correct", "Not correct", "Cases in which at least one run has an outcome other than correct."],
  ["disagree", "Models disagree", "Cases that one run got right and another did not. A fault is no disagreement."],
];

export async function load({ edition: name = "", family, only }) {
  const path = editionPath(name);
  const [edition, rows] = await Promise.all([get(path), getAll(`${path}/cases`, { family, only })]);
  // Fetched last, so that every run in the rows has a column.
  return { edition, rows, report: await get(`${path}/results`) };
}

function outcomeCell({ id, family, outcomes }, { run, model }, results) {
  if (!(run in outcomes)) {
    const omitted = results.some((each) => each.run === run && each.family === family && each.verdict === "omitted");
    return cell(omitted ? badge("omitted") : parts.outcomeBadge(null));
  }
  const label = `${words(outcomes[run] ?? "no verdict yet")}: ${id}, ${model}, ${run}`;
  return cell(h("a", { class: "outcome", href: to("case", { run, id }), "aria-label": label }, parts.outcomeBadge(outcomes[run])));
}

function grid(rows, { families }, { results }) {
  const runs = runsOf(results);
  const repetitions = new Map(families.map((family) => [family.name, family.repetitions]));
  const line = (each) =>
    row(
      `${each.id} ${each.repetition}`,
      head(each.id, repetitions.get(each.family) > 1 && aside(`repetition ${each.repetition + 1} of ${repetitions.get(each.family)}`)),
      runs.map((run) => outcomeCell(each, run, results)),
    );
  return table("Cases by model", ["Case", ...runs.map((run) => column(parts.runLabel(run)))], rows.map(line), "cases");
}

export function render({ edition, rows, report }, params) {
  const { family, only } = params;
  const address = (changes) => to("cases", { edition: edition.name, family, only, ...changes });
  const pages = Math.ceil(rows.length / ROWS_PER_PAGE);
  const page = Math.max(1, Math.min(pages, parseInt(params.page) || 1));
  const first = (page - 1) * ROWS_PER_PAGE;
  const shown = rows.slice(first, first + ROWS_PER_PAGE);
  const repeated = edition.families.some((each) => each.repetitions > 1 && (family ?? each.name) === each.name);
  const total = count(rows.length, repeated ? "row" : "case");
  const names = [undefined, ...edition.families.map(({ name }) => name)];
  const numbers = Array.from({ length: pages }, (_, index) => index + 1);
  return [
    heading(`Cases of ${family ?? edition.name}`, FILTERS.find(([value]) => value === only)?.[2], [
      link(to("results", { edition: edition.name }), `Edition ${edition.name}`),
    ]),
    datedNotice(edition.dated_from),
    h(
      "div",
      { class: "filters" },
      chooser("Show", FILTERS.map(([value, text]) => [text, address({ only: value }), value === only])),
      chooser("Family", names.map((name) => [name ?? "All", address({ family: name }), name === family])),
    ),
    card(
      "Cases by model",
      [
        pages > 1 && chooser("Page", numbers.map((number) => [number, address({ page: number }), number === page])),
        rows.length > 0
          ? grid(shown, edition, report)
          : empty("No case to show", report.results.length > 0 ? "None passes these filters." : "No model has run this edition."),
      ],
      aside(pages > 1 ? `${figure(first + 1)} to ${figure(first + shown.length)} of ${total}` : total),
    ),
  ];
}
