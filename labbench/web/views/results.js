// One edition's official results.

import { amendmentsCard, outdatedCard } from "../amending.js";
import { download, editionPath, get, getAll } from "../api.js";
import { sectionCards } from "../document.js";
import { h } from "../dom.js";
import { followUpCards, loadFollowUps } from "../follow-ups.js";
import { count, passes } from "../format.js";
import { button } from "../forms.js";
import { aside, card, chooser, datedNotice, empty, heading, link } from "../parts.js";
import { to } from "../routes.js";
import { runsOf } from "../scores.js";
import { compareCard } from "./compare.js";
import { sharingCards } from "./sharing.js";

export const title = "Results";
export const tab = "results";
export const polled = true;

export async function load(params, summary, last) {
  const name = params.edition ?? summary.editions.find((edition) => !edition.dated_from)?.name;
  if (!name) return {};
  const edition = await get(editionPath(name));
  const [report, sections] = await Promise.all([get(`${editionPath(name)}/results`), get("/dashboard/sheet", { edition: name })]);
  // These read replies and check signatures, which is too much to repeat beside a model that is being timed.
  const [followUps, publications] =
    last?.edition?.name === name && last.edition.amendment === edition.amendment
      ? [last.followUps, last.publications]
      : await Promise.all([loadFollowUps(name), getAll("/publications")]);
  return { edition, report, sections, followUps, publications };
}

function downloads(edition) {
  const save = (format) => () => download(`${editionPath(edition)}/sheet?format=${format}`, `${edition}-sheet.${format}`);
  const formats = Object.entries({ html: "HTML", md: "Markdown", csv: "CSV" });
  return h("div", { class: "buttons" }, aside("Download"), formats.map(([format, name]) => button(name, save(format), `Download the sheet as ${name}`)));
}

function familyItem({ name, description, cases, threshold, repetitions, max_output_tokens: tokens, needs }) {
  const terms = [count(cases, "case"), passes(repetitions), `threshold ${threshold}`, `answers of up to ${count(tokens, "token")}`];
  const text = [...terms, ...needs.map((need) => `needs ${need}`)].join(" · ");
  return h("li", null, h("strong", null, name), h("div", null, description), aside(text));
}

export function render({ edition, report, sections, followUps, publications }, _, { summary }) {
  const invitation = ["Results appear once you ", link(to(""), "enqueue a model"), "."];
  if (!edition) return [heading(title), h("div", { class: "card" }, empty("No edition yet", invitation))];
  const { name } = edition;
  const { results, amendment } = report;
  const choices = summary.editions
    .filter((each) => !each.dated_from || each.name === name)
    .map((each) => [each.name, to("results", { edition: each.name }), each.name === name]);
  const hasRepeats = Boolean(edition.dated_from) || summary.editions.some((each) => each.dated_from === name);
  const runs = runsOf(results);
  return [
    heading(
      `Edition ${name}${amendment > 0 ? `, amendment ${amendment}` : ""}`,
      "Official runs. Results are comparable only inside one edition.",
    ),
    choices.length > 1 && chooser("Edition", choices),
    datedNotice(edition.dated_from),
    outdatedCard(edition),
    results.length === 0 && h("div", { class: "card" }, empty("No results yet", invitation)),
    sectionCards(sections.filter((each) => each.heading), { decisions: downloads(name), scores: link(to("cases", { edition: name }), "All cases") }),
    (runs.length > 1 || hasRepeats) &&
      compareCard(name, runs, {}, hasRepeats && link(to("compare", { edition: name }), "With dated editions")),
    followUpCards(followUps),
    card("Families", h("ul", { class: "items" }, edition.families.map(familyItem))),
    amendmentsCard(edition),
    sharingCards(name, publications),
  ];
}
