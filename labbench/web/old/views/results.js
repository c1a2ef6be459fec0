// One edition's official results.

import { amendmentsCard, outdatedCard } from "../amending.js";
import { download, editionPath, get, getAll, query } from "../../lib/api.js";
import { sectionBody, sectionCards } from "../document.js";
import { h } from "../dom.js";
import { followUpCards, loadFollowUps } from "../follow-ups.js";
import { count, passes } from "../../lib/format.js";
import { button, field, form } from "../forms.js";
import { aside, card, chooser, datedNotice, empty, heading, link, note } from "../parts.js";
import { to } from "../../lib/routes.js";
import { runsOf } from "../scores.js";
import { compareCard } from "./compare.js";
import { runModelsCard } from "./picking.js";
import { sharingCards } from "./sharing.js";

export const title = "Results";
export const tab = "results";
export const polled = true;

const WORKLOAD = {
  volume: "Items a month",
  manual_minutes: "Minutes to do one",
  review_minutes: "Minutes to check one",
  hourly_cost: "An hour's cost",
  hardware_price: "The hardware's price",
  catch_rate: "Share of errors that a check finds",
  error_cost: "An error's cost",
};
const OF_A_FAMILY = ["volume", "manual_minutes", "review_minutes", "error_cost"];

// In the address, a family's own figure is named FAMILY.FIGURE.
const figuresIn = (params) => Object.entries(params).filter(([name, value]) => value && name.split(".").at(-1) in WORKLOAD);

function workloadIn(params) {
  const given = figuresIn(params);
  const own = given.filter(([name]) => !(name in WORKLOAD)).map(([name, value]) => `${name}=${value}`);
  return { ...Object.fromEntries(given.filter(([name]) => name in WORKLOAD)), per_family: own };
}

export async function load(params, summary, last) {
  const name = params.edition ?? summary.editions.find((edition) => !edition.dated_from)?.name;
  if (!name) return {};
  const path = editionPath(name);
  const edition = await get(path);
  const [report, sections] = await Promise.all([
    get(`${path}/results`),
    get("/dashboard/sheet", { edition: name, ...workloadIn(params) }),
  ]);
  // These read replies and check signatures, which is too much to repeat beside a model that is being timed.
  const slow =
    last?.edition?.name === name && last.edition.amendment === edition.amendment
      ? last.slow
      : await Promise.all([
          loadFollowUps(name),
          getAll("/publications"),
          getAll(`${path}/amendments`),
          edition.dated_from ? [] : getAll(`${path}/to-ask`),
        ]);
  return { edition, report, sections, slow };
}

function downloads(edition, params) {
  const save = (format) => () =>
    download(`${editionPath(edition)}/sheet?${query({ format, ...workloadIn(params) })}`, `${edition}-sheet.${format}`);
  const formats = Object.entries({ html: "HTML", md: "Markdown", csv: "CSV" });
  return h(
    "div",
    { class: "buttons" },
    aside("Download"),
    formats.map(([format, name]) => button(name, save(format), `Download the sheet as ${name}`)),
  );
}

// The figures go in the address, so that a link to the page carries them.
function monthlyCard({ name: edition, families }, params, { workload }, section) {
  const input = (figure, family) => {
    const name = family ? `${family}.${figure}` : figure;
    return field(family ? `${family}: ${WORKLOAD[figure].toLowerCase()}` : WORKLOAD[figure], name, {
      type: "number",
      min: figure === "volume" ? 1 : 0,
      max: figure === "catch_rate" ? 1 : null,
      step: figure === "volume" ? 1 : "any",
      required: name === "volume" && families.length === 1,
      value: params[name] ?? workload[name],
    });
  };
  const byFamily = h(
    "details",
    { open: figuresIn(params).some(([name]) => !(name in WORKLOAD)) },
    h("summary", null, "Figures that differ by family"),
    families.map(({ name }) => h("div", { class: "fields" }, OF_A_FAMILY.map((figure) => input(figure, name)))),
  );
  const inputs = [Object.keys(WORKLOAD).map((figure) => input(figure)), families.length > 1 && byFamily];
  const show = (values) =>
    void (location.hash = to("results", { edition, ...Object.fromEntries(figuresIn(Object.fromEntries(values))) }));
  return card("What a month costs", [
    section ? sectionBody(section) : note("Give your own figures, to see each model beside doing the work by hand."),
    h("div", { class: "workload" }, form(inputs, "Work it out", show)),
  ]);
}

function familyItem({
  name,
  description,
  cases,
  practice_cases: practice,
  threshold,
  repetitions,
  max_output_tokens: tokens,
  needs,
}) {
  const terms = [
    count(cases, "case") + (practice ? `, and ${practice} for practice` : ""),
    passes(repetitions),
    `threshold ${threshold}`,
    `answers of up to ${count(tokens, "token")}`,
  ];
  const text = [...terms, ...needs.map((need) => `needs ${need}`)].join(" · ");
  return h("li", null, h("strong", null, name), h("div", null, description), aside(text));
}

export function render({ edition, report, sections, slow }, params, { summary }) {
  const invitation = ["Results appear once you ", link(to("new"), "bring cases in"), " and run a model."];
  if (!edition) return [heading(title), h("div", { class: "card" }, empty("No edition yet", invitation))];
  const { name } = edition;
  const [followUps, publications, history, earlier] = slow;
  const shown = sections.filter((each) => each.heading && each.id !== "monthly");
  const details = shown.findIndex(({ id }) => id === "losses");
  const actions = {
    answer: downloads(name, params),
    scores: link(to("cases", { edition: name }), "All cases"),
    losses: link(to("tune", { edition: name }), "Tuning"),
  };
  const isWaiting = summary.jobs.queued + summary.jobs.running > 0;
  const { results, amendment } = report;
  const choices = summary.editions
    .filter((each) => !each.dated_from || each.name === name)
    .map((each) => [each.name, to("results", { edition: each.name }), each.name === name]);
  const hasOthers = summary.editions.length > 1;
  const runs = runsOf(results);
  return [
    heading(
      `Edition ${name}${amendment > 0 ? `, amendment ${amendment}` : ""}`,
      "Official runs, with one pass for each model.",
    ),
    choices.length > 1 && chooser("Edition", choices),
    datedNotice(edition.dated_from),
    outdatedCard(edition),
    results.length === 0 &&
      isWaiting &&
      h(
        "div",
        { class: "card" },
        empty("No results yet", ["The ", link(to(""), "Overview"), " shows what runs and what waits."]),
      ),
    sectionCards(details < 0 ? shown : shown.slice(0, details), actions),
    details >= 0 && [
      monthlyCard(
        edition,
        params,
        summary,
        sections.find(({ id }) => id === "monthly"),
      ),
      sectionCards(shown.slice(details), actions),
    ],
    !edition.dated_from && runModelsCard(name, summary, earlier, results.length === 0),
    runs.length > 0 &&
      (runs.length > 1 || hasOthers) &&
      compareCard(name, runs, {}, hasOthers && link(to("compare", { edition: name }), "With other editions")),
    followUpCards(followUps),
    card("Families", h("ul", { class: "items" }, edition.families.map(familyItem))),
    amendmentsCard(edition, history),
    sharingCards(name, publications),
  ];
}
