// Whether one run is detectably better: in words, as a range, and with each run's score and advice.

import { figure, machineOf, score } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Note } from "../../parts/layout.js";
import { RunLink } from "../../parts/links.js";
import { Table } from "../../parts/tables.js";

function Range({ difference: { low, high }, sides: [first, second] }) {
  const reach = Math.min(100, 5 * Math.ceil(Math.max(-low, high) / 5 + 0.2));
  const across = (value) => 50 + (50 * value) / reach;
  const label = "The likely range of the difference, in items right out of 100";
  const tick = (value, anchor, text) => html`<text x="${across(value)}%" y="48" text-anchor=${anchor}>${text}</text>`;
  return html`<figure class="difference">
    <div class="spread"><span>← ${first.name} is better</span><span>${second.name} is better →</span></div>
    <svg height="52" role="img" aria-label=${label}>
      <line class="axis" x1="0" x2="100%" y1="18" y2="18" />
      <rect x="${across(low)}%" width="${across(high) - across(low)}%" y="10" height="16" rx="4" />
      <line class="level" x1="50%" x2="50%" y1="2" y2="34" />
      ${tick(-reach, "start", figure(reach))}${tick(0, "middle", "equal")}${tick(reach, "end", figure(reach))}
    </svg>
    <figcaption class="aside">${label} (95% interval).</figcaption>
  </figure>`;
}

function Standing({ side, family, points }) {
  const result = side.results.find((candidate) => candidate.family === family);
  return html`<td>
    <b>${score(points)}</b> ${result?.advice && html`<${Badge} state=${result.advice} />`}
    ${result?.withdrawn && html`<${Aside}>lowered after drift<//>`}
  </td>`;
}

export function Answer({ section, comparison, sides }) {
  const [line, paragraph] = section.answers[0].values;
  const column = (side) => html`<th scope="col">
    <strong>${side.name}</strong><${Aside}><${RunLink} run=${side.run} /> · ${machineOf(side)}<//>
  </th>`;
  const row = (pair) => html`<tr key=${pair.family}>
    <th scope="row">${pair.family}</th>
    <${Standing} side=${sides[0]} family=${pair.family} points=${pair.score_before} />
    <${Standing} side=${sides[1]} family=${pair.family} points=${pair.score_after} />
  </tr>`;
  return html`
    <div class="conclusion"><h3>${line.text}</h3><p>${paragraph.text}</p></div>
    <div class="columns even">
      <${Range} difference=${comparison.difference} sides=${sides} />
      <${Table} label="Scores and advice" columns=${["Task", ...sides.map(column)]}>${comparison.families.map(row)}<//>
    </div>
    ${section.notes.map((note) => html`<${Note}>${note.text}<//>`)}
  `;
}
