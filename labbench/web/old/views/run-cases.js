// A run's cases, on its own page.

import { h } from "../dom.js";
import { listEnd } from "../lists.js";
import { aside, card, caseLink, cell, head, link, outcomeBadge, row, table } from "../parts.js";
import { to } from "../../lib/routes.js";

const caseHead = (run, { id, repetition }) =>
  head(caseLink(run, id), repetition > 0 && aside(`repetition ${repetition + 1}`));

export function casesCard({ run }, cases) {
  const line = (each) =>
    row(`${each.id} ${each.repetition}`, caseHead(run, each), cell(outcomeBadge(each.outcome), aside(each.reason)));
  return card(
    `Cases of ${run}`,
    h(
      "div",
      { class: "bounded" },
      table(`Cases of ${run}`, ["Case", "Outcome"], cases.items.map(line), "outcomes", listEnd(cases)),
    ),
    link(to("case", { run, only: "wrong" }), "Step through the wrong ones"),
  );
}
