// One edition's official results.

import { editionPath, get } from "../api.js";
import { h } from "../dom.js";
import { count, passes } from "../format.js";
import { measuresTable } from "../measures.js";
import { aside, card, chooser, datedNotice, empty, heading, link } from "../parts.js";
import { to } from "../routes.js";
import { scoreGrid, voidedRuns } from "../scores.js";

export const title = "Results";
export const tab = "results";
export const polled = true;

export async function load(params, summary) {
  const name = params.edition ?? summary.editions.find((edition) => !edition.dated_from)?.name;
  if (!name) return {};
  const [edition, report] = await Promise.all([get(editionPath(name)), get(`${editionPath(name)}/results`)]);
  return { edition, report };
}

function familyItem({ name, description, cases, threshold, repetitions, max_output_tokens: tokens, needs }) {
  const terms = [count(cases, "case"), passes(repetitions), `threshold ${threshold}`, `answers of up to ${count(tokens, "token")}`];
  const text = [...terms, ...needs.map((need) => `needs ${need}`)].join(" · ");
  return h("li", null, h("strong", null, name), h("div", null, description), aside(text));
}

export function render({ edition, report }, _, { summary }) {
  const invitation = ["Results appear once you ", link(to(""), "enqueue a model"), "."];
  if (!edition) return [heading(title), h("div", { class: "card" }, empty("No edition yet", invitation))];
  const { name } = edition;
  const { results, amendment } = report;
  const choices = summary.editions
    .filter((each) => !each.dated_from || each.name === name)
    .map((each) => [each.name, to("results", { edition: each.name }), each.name === name]);
  return [
    heading(
      `Edition ${name}${amendment > 0 ? `, amendment ${amendment}` : ""}`,
      "Official runs. Results are comparable only inside one edition.",
    ),
    choices.length > 1 && chooser("Edition", choices),
    datedNotice(edition.dated_from),
    card(
      "Models by family",
      [results.length > 0 ? scoreGrid(name, results) : empty("No results yet", invitation), voidedRuns(report)],
      results.length > 0 && link(to("cases", { edition: name }), "All cases"),
    ),
    results.length > 0 &&
      card("Time and memory", [
        measuresTable(results),
        h("p", { class: "note" }, "A dash is a figure that was not measured or reported. A run's page has its context search."),
      ]),
    card("Families", h("ul", { class: "items" }, edition.families.map(familyItem))),
  ];
}
