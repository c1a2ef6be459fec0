// Two official runs against each other.

import { editionPath, get } from "../../lib/api.js";
import { sectionCards } from "../document.js";
import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { baseOf, callout, card, heading, link } from "../parts.js";
import { to } from "../../lib/routes.js";
import { runsOf } from "../scores.js";

export const title = "Comparison";
export const tab = "results";

export async function load({ edition = "", run, other }, summary) {
  const base = baseOf(summary, edition) ?? edition;
  const [report, trends] = await Promise.all([
    get(`${editionPath(base)}/results`),
    get("/dashboard/trends", { edition: base, last: 366 }),
  ]);
  const dated = trends.series.flatMap(({ points }) =>
    points.map((point) => ({ ...point.result, dated: point.edition })),
  );
  // Other editions of the same name, such as last month's, are compared on the cases that they share.
  const stem = (name) => name.replace(/-\d+$/, "");
  const kin = summary.editions.filter(
    (each) => !each.dated_from && each.name !== base && stem(each.name) === stem(base),
  );
  const earlier = await Promise.all(kin.map(({ name }) => get(`${editionPath(name)}/results`)));
  const runs = runsOf([
    ...report.results,
    ...dated,
    ...earlier.flatMap((each) => each.results.map((result) => ({ ...result, dated: each.edition }))),
  ]);
  if (!run || !other) return { runs };
  // A refusal leaves the form on the page, so that other runs can be chosen.
  return get("/dashboard/comparison", { run, other }).then(
    (found) => ({ runs, found }),
    (error) => ({ runs, refusal: error.message }),
  );
}

export function compareCard(edition, runs, { run = runs[0]?.run, other = runs[1]?.run }, action) {
  const options = runs.map((each) => [
    each.run,
    `${each.model} (${[each.dated, each.run].filter(Boolean).join(", ")})`,
  ]);
  const fields = [field("From", "run", { options, value: run }), field("To", "other", { options, value: other })];
  const open = (values) => void (location.hash = to("compare", { edition, ...Object.fromEntries(values) }));
  const choosing = h("div", { "data-key": `${edition} ${run} ${other}` }, form(fields, "Compare", open));
  return card("Compare two models", runs.length > 1 && choosing, action);
}

export function render({ runs, found, refusal }, params) {
  const { edition } = params;
  return [
    heading(title, "What one model corrects and breaks against another, case by case.", [
      link(to("results", { edition }), `Edition ${edition}`),
    ]),
    refusal && h("p", { class: "callout error", role: "alert" }, refusal),
    found && sectionCards(found),
    runs.length > 1
      ? compareCard(edition, runs, params)
      : callout("A comparison takes two official runs, and this edition has fewer."),
  ];
}
