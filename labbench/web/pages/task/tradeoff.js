// Score against cost. Each point has a letter, which the table beside it explains, since names would overlap.

import { figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Aside, Note } from "../../parts/layout.js";
import { Text } from "../../parts/sections.js";
import { numberColumn, Table } from "../../parts/tables.js";

const HEIGHT = 260;
const TOP = 14;
const BOTTOM = HEIGHT - 26;
const MOST_TICKS = 4;

// Costs differ a thousandfold, so each step is a power of ten. What costs nothing stands a step below the cheapest.
function costScale(points) {
  const powers = points.filter(({ cost }) => cost > 0).map(({ cost }) => Math.log10(cost));
  const least = Math.floor(Math.min(...(powers.length > 0 ? powers : [0])));
  const last = Math.max(least + 1, Math.ceil(Math.max(...powers)));
  const every = Math.ceil((last - least + 1) / MOST_TICKS);
  const hasFree = powers.length < points.length;
  const first = hasFree ? least - every : least;
  const ticks = hasFree ? [[0, "0"]] : [];
  for (let power = least; power <= last; power += every) {
    ticks.push([10 ** power, figure(10 ** power, Math.max(0, -power))]);
  }
  return { ticks, across: (cost) => `${5 + (90 * ((cost > 0 ? Math.log10(cost) : first) - first)) / (last - first)}%` };
}

function heightScale(points, threshold) {
  const lowest = Math.min(threshold ?? 50, 80, ...points.map(({ height, interval }) => interval?.[0] ?? height));
  const step = lowest < 50 ? 20 : 10;
  const first = step * Math.floor(lowest / step);
  const ticks = Array.from({ length: (100 - first) / step + 1 }, (_, place) => first + step * place);
  return { ticks, up: (value) => BOTTOM - ((BOTTOM - TOP) * (value - first)) / (100 - first) };
}

function Chart({ title, is_official: isOfficial, across: costTitle, up: heightTitle, threshold, points }) {
  const { across, ticks: costs } = costScale(points);
  const { up, ticks: heights } = heightScale(points, threshold);
  const level = (value, kind) => html`<line class=${kind} x1="0" x2="100%" y1=${up(value)} y2=${up(value)} />`;
  const range = ({ cost, interval, standing }) =>
    interval &&
    html`<line
      class="range ${standing.tone}"
      x1=${across(cost)}
      x2=${across(cost)}
      y1=${up(interval[0])}
      y2=${up(interval[1])}
    />`;
  const mark = (point) => html`<svg
    x=${across(point.cost)}
    y=${up(point.height)}
    class="candidate ${isOfficial ? point.standing.tone : "unjudged"}"
  >
    <title>${`${point.model.text}: ${point.height_text}, ${point.cost_text}`}</title>
    ${point.is_best && html`<circle class="chosen" r="13" />`}
    <circle r="9" />
    <text y="4" text-anchor="middle">${point.letter}</text>
  </svg>`;
  // The best is drawn last, so that nothing covers it.
  const marks = [...points].sort((one, other) => one.is_best - other.is_best);
  return html`<figure class="plot">
    <${Aside}>${heightTitle}${threshold != null && ` (the dashed line is the ${threshold} that it needs)`}<//>
    <div class="canvas">
      <svg height=${HEIGHT} role="img" aria-label=${title}>
        ${heights.map(
          (value) => html`${level(value, "grid")}<text x="-8" y=${up(value) + 4} text-anchor="end">${value}</text>`,
        )}
        ${costs.map(
          ([cost, text]) => html`
            <line class="grid" x1=${across(cost)} x2=${across(cost)} y1=${TOP} y2=${BOTTOM + 5} />
            <text x=${across(cost)} y=${HEIGHT - 6} text-anchor="middle">${text}</text>
          `,
        )}
        ${threshold != null && level(threshold, "rule")}${points.map(range)}
        ${marks.map(mark)}
      </svg>
    </div>
    <div class="aside across">${costTitle}</div>
  </figure>`;
}

export function Tradeoff({ tradeoff }) {
  const { title, points, notes } = tradeoff;
  const row = (point) => html`<tr>
    <th scope="row">
      <span class="place">${point.letter}</span>${Text(point.model)}
      <${Aside}>${Text(point.standing)}<//>
    </th>
    <td class="number">${point.height_text}</td>
    <td class="number">${point.cost_text}</td>
  </tr>`;
  const columns = ["Model", numberColumn(tradeoff.height_title), numberColumn(tradeoff.cost_title)];
  return html`<section class="tradeoff" aria-label=${title}>
    <h3>${title}</h3>
    <div class="columns even">
      <${Chart} ...${tradeoff} />
      <${Table} label=${title} columns=${columns}>${points.map(row)}<//>
    </div>
    ${notes.map((note) => html`<${Note}>${note.text}<//>`)}
  </section>`;
}
