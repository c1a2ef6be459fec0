// What a diagnostic or a probe found, and its cases.

import { h } from "../dom.js";
import { pValue } from "../follow-ups.js";
import { count, DASH, duration, figure, words } from "../format.js";
import { caseLinks, comparisonCards } from "../paired.js";
import * as parts from "../parts.js";
import { to } from "../routes.js";

const { aside, card, caseLink, cell, chooser, empty, facts, head, note, numberCell, numberColumn, outcomeBadge, row, table } = parts;

const ROWS_PER_PAGE = 200;

const caseHead = (run, { id, repetition }) => head(caseLink(run, id), repetition > 0 && aside(`repetition ${repetition + 1}`));

function retriesCard({ run, retried }) {
  const line = (each) =>
    row(
      `${each.id} ${each.repetition}`,
      caseHead(run, each),
      cell(outcomeBadge(each.outcome)),
      [each.attempts, duration(each.seconds_to_correct)].map((text) => numberCell(text)),
    );
  const columns = ["Case", "Outcome", ...["Attempts", "Until correct"].map(numberColumn)];
  return retried && card("Retries", [table("Retries", columns, retried.map(line)), note("Attempts and time include the official one.")]);
}

function variantRow(run, family, { variant, outcomes, against_first: paired, same_replies: same, ...spent }) {
  const counts = Object.entries(outcomes).filter(([name, cases]) => cases > 0 || name === "correct");
  const changed = (ids) => cell(paired ? caseLinks(run, paired[ids], `${family}:${variant}/`) : DASH);
  const figures = [paired ? pValue(paired.p_value) : DASH, figure(same), figure(spent.completion_tokens), duration(spent.wall_seconds)];
  return row(
    variant,
    head(variant),
    cell(counts.map(([name, cases]) => `${figure(cases)} ${words(name)}`).join(" · ")),
    ["corrected", "broken"].map(changed),
    figures.map((text) => numberCell(text)),
  );
}

function probeCards({ run, families, wordings, wordings_used_as: usedAs }) {
  const columns = ["Variant", "Outcomes", "Corrected", "Broken", ...["p", "Same replies", "Tokens written", "Time"].map(numberColumn)];
  const familyCard = ({ family, cases, variants, finding }) =>
    card(
      `By variant: ${family}`,
      [
        h("p", { class: "finding" }, finding),
        table(`Variants of ${family}`, columns, variants.map((variant) => variantRow(run, family, variant)), "wide"),
        note("Each variant is compared with the first. p is of the exact McNemar test, two-sided."),
      ],
      aside(count(cases, "case")),
    );
  return [
    families.map(familyCard),
    usedAs && card("Wordings", [facts([["First", wordings[0]], ["Second", wordings[1]]], "facts verdict"), note(`Used as ${usedAs}.`)]),
  ];
}

export function casesCard({ run }, cases, params) {
  const pages = Array.from({ length: Math.ceil(cases.length / ROWS_PER_PAGE) }, (_, index) => index + 1);
  const page = Math.max(1, Math.min(pages.length, parseInt(params.page) || 1));
  const line = (each) => row(`${each.id} ${each.repetition}`, caseHead(run, each), cell(outcomeBadge(each.outcome), aside(each.reason)));
  const rows = cases.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE).map(line);
  return card(`Cases of ${run}`, [
    pages.length > 1 && chooser("Page", pages.map((number) => [number, to("run", { run, page: number }), number === page])),
    h("div", { class: "bounded" }, table(`Cases of ${run}`, ["Case", "Outcome"], rows, "outcomes")),
  ]);
}

export function findingCards(run, cases, params) {
  const { diagnosis, probe } = run;
  return [
    diagnosis && [comparisonCards(diagnosis), retriesCard(diagnosis)],
    probe && probeCards(probe),
    !diagnosis && !probe && h("div", { class: "card" }, empty("No findings yet", `They appear once every case of this ${run.kind} has a verdict.`)),
    casesCard(run, cases, params),
  ];
}
