// The cases of a diagnostic, a probe or a study's arm.

import { h } from "../dom.js";
import { aside, card, caseLink, cell, chooser, head, outcomeBadge, row, table } from "../parts.js";
import { to } from "../routes.js";

const ROWS_PER_PAGE = 200;

const caseHead = (run, { id, repetition }) => head(caseLink(run, id), repetition > 0 && aside(`repetition ${repetition + 1}`));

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
