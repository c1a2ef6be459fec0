// The cases in which two runs differ, one at a time.

import { useList } from "../../lib/data.js";
import { figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Card, Chooser, Empty, Loaded } from "../../parts/layout.js";
import { Stepper, useStepping } from "../../parts/stepping.js";
import { BothReplies } from "./replies.js";

const CHANGES = { broken: "bad", corrected: "good", reworded: "plain" };
const label = ({ change }) => html`<span class="badge ${CHANGES[change]}">${change}</span>`;

export function DifferingCases({ params, path, comparison, sides }) {
  const { family, only = "differ" } = params;
  const list = useList(`${path}/cases`, { family, only }, { wanted: params.id && ((item) => item.id === params.id) });
  const items = list.data?.items ?? [];
  // An amendment may have made the two agree on the case in the address.
  const open = items.find((item) => item.id === params.id) ?? items[0];
  const stepping = useStepping({ list, id: open?.id, address: (id) => to("compare", { ...params, id }) });

  const { broken, corrected } = comparison;
  const filters = [
    ["differ", `Verdict differs (${figure(broken.length + corrected.length)})`],
    ["broken", `Broken (${figure(broken.length)})`],
    ["corrected", `Corrected (${figure(corrected.length)})`],
    ...(comparison.has_same_cases ? [["changed", "Reply differs"]] : []),
  ];
  const choices = filters.map(([name, text]) => [
    text,
    to("compare", { ...params, only: name, id: null }),
    name === only,
  ]);

  function draw() {
    if (!open)
      return html`<${Card} title="Cases that differ"><${Empty} title="None">No case differs in this way.<//><//>`;
    return html`<${Stepper} stepping=${stepping} label=${label}><${BothReplies} pair=${open} sides=${sides} /><//>`;
  }

  return html`
    <div class="filters"><${Chooser} label="Show" choices=${choices} /></div>
    <${Loaded} of=${list}>${draw}<//>
  `;
}
