// One edition's cases against its runs.

import { editionPath, get } from "../../lib/api.js";
import { h } from "../dom.js";
import { count, words } from "../../lib/format.js";
import { listEnd, loadList } from "../lists.js";
import * as parts from "../parts.js";
import { to } from "../../lib/routes.js";
import { runsOf } from "../scores.js";

const { aside, badge, card, cell, chooser, column, datedNotice, empty, head, heading, link, row, table } = parts;

export const title = "Cases";
export const tab = "results";

const FILTERS = [
  [undefined, "All", "Every case that a run faces."],
  ["not_correct", "Not correct", "Cases in which at least one run has an outcome other than correct."],
  ["disagree", "Models disagree", "Cases that one run got right and another did not. A fault is no disagreement."],
  ["all_fail", "Every model fails", "Cases that no run got right. Their key may be wrong."],
  ["near_miss", "Near misses", "Cases in which a run's answer was close, so that a person might accept it."],
];

export async function load({ edition: name = "", family, only }) {
  const path = editionPath(name);
  const [edition, rows] = await Promise.all([get(path), loadList(`${path}/cases`, { family, only })]);
  // Fetched last, so that every run in the rows has a column.
  return { edition, rows, report: await get(`${path}/results`) };
}

function outcomeCell({ id, family, outcomes }, { run, model }, results, filter) {
  if (!(run in outcomes)) {
    const omitted = results.some((each) => each.run === run && each.family === family && each.verdict === "omitted");
    return cell(omitted ? badge("omitted") : parts.outcomeBadge(null));
  }
  const label = `${words(outcomes[run] ?? "no verdict yet")}: ${id}, ${model}, ${run}`;
  return cell(
    h(
      "a",
      { class: "outcome", href: to("case", { run, ...filter, id }), "aria-label": label },
      parts.outcomeBadge(outcomes[run]),
    ),
  );
}

function grid(rows, { families }, { results }, filter) {
  const runs = runsOf(results);
  const repetitions = new Map(families.map((family) => [family.name, family.repetitions]));
  const line = (each) =>
    row(
      `${each.id} ${each.repetition}`,
      head(
        each.id,
        repetitions.get(each.family) > 1 &&
          aside(`repetition ${each.repetition + 1} of ${repetitions.get(each.family)}`),
      ),
      runs.map((run) => outcomeCell(each, run, results, filter)),
    );
  return table(
    "Cases by model",
    ["Case", ...runs.map((run) => column(parts.runLabel(run)))],
    rows.items.map(line),
    "cases",
    listEnd(rows),
  );
}

export function render({ edition, rows, report }, params) {
  const { family, only } = params;
  const address = (changes) => to("cases", { edition: edition.name, family, only, ...changes });
  const repeated = edition.families.some((each) => each.repetitions > 1 && (family ?? each.name) === each.name);
  const total = count(rows.items.length, repeated ? "row" : "case") + (rows.next === null ? "" : " so far");
  const names = [undefined, ...edition.families.map(({ name }) => name)];
  return [
    heading(`Cases of ${family ?? edition.name}`, FILTERS.find(([value]) => value === only)?.[2], [
      link(to("results", { edition: edition.name }), `Edition ${edition.name}`),
    ]),
    datedNotice(edition.dated_from),
    h(
      "div",
      { class: "filters" },
      chooser(
        "Show",
        FILTERS.map(([value, text]) => [text, address({ only: value }), value === only]),
      ),
      chooser(
        "Family",
        names.map((name) => [name ?? "All", address({ family: name }), name === family]),
      ),
    ),
    card(
      "Cases by model",
      [
        rows.items.length > 0
          ? h("div", { class: "tall" }, grid(rows, edition, report, { family, only }))
          : empty(
              "No case to show",
              report.results.length > 0 ? "None passes these filters." : "No model has run this edition.",
            ),
      ],
      aside(total),
    ),
  ];
}
