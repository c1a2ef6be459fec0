// Two passes over the same cases: a diagnostic against its official run, or two official runs.

import { h } from "./dom.js";
import { pairedText, pValue } from "./follow-ups.js";
import { duration, figure, score, significant } from "./format.js";
import { aside, card, caseLink, cell, facts, head, note, numberCell, numberColumn, row, runLink, table } from "./parts.js";

export function caseLinks(run, ids, prefix = "") {
  return ids.length > 0 ? h("div", { class: "names" }, ids.map((id) => [caseLink(run, prefix + id, id), " "])) : "none";
}

function familiesTable({ families, against, run }) {
  const rows = families.map((each) => {
    const figures = [score(each.score_before), score(each.score_after), each.corrected.length, each.broken.length, pValue(each.p_value)];
    return row(each.family, head(each.family), figures.map((text) => numberCell(text)), h("td", { class: "whole" }, each.conclusion));
  });
  const columns = [`Score in ${against}`, `Score in ${run}`, "Corrected", "Broken", "p"].map(numberColumn);
  return table("By family", ["Family", ...columns, "Conclusion"], rows, "middling");
}

function spentTable({ before, after }) {
  const rows = [before, after].map((side) => {
    const tokens = [side.context_tokens, side.prompt_tokens, side.completion_tokens].map((value) => figure(value));
    const figures = [...tokens, duration(side.wall_seconds), significant(side.energy_wh), figure(side.peak_memory_mib), figure(side.reasoning_observed)];
    return row(side.run, head(runLink(side.run), aside(`${side.model} · edition ${side.edition}`)), figures.map((text) => numberCell(text)));
  });
  const columns = ["Context", "Tokens read", "Tokens written", "Time", "Wh", "Peak MiB", "Replies that reasoned"].map(numberColumn);
  return table("Spent", ["Run", ...columns], rows, "wide");
}

export function comparisonCards(found) {
  const { run, against, left_out: leftOut, remarks = [] } = found;
  return [
    card(`From ${against} to ${run}`, [
      h("p", { class: "finding" }, pairedText(found)),
      facts([["Corrected", caseLinks(run, found.corrected)], ["Broken", caseLinks(run, found.broken)], ["p", pValue(found.p_value)]], "facts verdict"),
      familiesTable(found),
      note("p is of the exact McNemar test, two-sided. A repeated case counts once."),
      leftOut.length > 0 && note(`Left out, since one of the two was omitted from it: ${leftOut.join(", ")}.`),
      remarks.map((remark) => note(remark)),
    ]),
    card("What each spent on these families", spentTable(found)),
  ];
}
