// Which label a model gave for which, as a matrix.

import { figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { Note } from "../../parts/layout.js";
import { Text } from "../../parts/sections.js";
import { Scrolling } from "../../parts/tables.js";

const SHADES = 4;

function Matrix({ label, matrix: { columns, rows } }) {
  const mistakes = rows.flatMap(({ given }, own) =>
    Object.keys(given).map((place) => (+place === own ? 0 : given[place])),
  );
  const most = mistakes.reduce((one, other) => Math.max(one, other), 1);

  function row({ expected, cases, given }, own) {
    function cell(column, place) {
      const times = given[place];
      if (!times) return html`<td class=${place === own ? "matched" : null}>${place === own && "0"}</td>`;
      const kind = place === own ? "matched" : `mistaken-${Math.ceil((SHADES * times) / most)}`;
      const meaning = `Expected ${expected.text}, given ${column}: ${figure(times)} of ${figure(cases)}`;
      return html`<td class=${kind} title=${meaning}>${figure(times)}</td>`;
    }
    return html`<tr key=${expected.text}>
      <th scope="row" title=${expected.text}>${Text(expected)}</th>
      ${columns.map(cell)}
    </tr>`;
  }

  return html`<${Scrolling} label=${label}>
    <table class="matrix" aria-label=${label}>
      <thead>
        <tr>
          <th scope="col">Expected ↓ Given →</th>
          ${columns.map((column) => html`<th scope="col" title=${column}><span>${column}</span></th>`)}
        </tr>
      </thead>
      <tbody>${rows.map(row)}</tbody>
    </table>
  <//>`;
}

export function Confusions({ confusions: { field, note, brief, whole }, keep }) {
  const [wantsAll, setWantsAll] = useKept(`all labels of ${field} in ${keep}`, false);
  const label = field ? `Confusions in ${field}` : "Confusions";
  const shown = wantsAll && whole ? whole : brief;
  return html`<section class="confusions" aria-label=${label}>
    ${field && html`<h3>${field}</h3>`}
    <${Note}>${note}<//>
    <${Matrix} label=${label} matrix=${shown} />
    ${
      whole &&
      html`<button type="button" onClick=${() => setWantsAll(!wantsAll)}>
      Show ${(wantsAll ? brief : whole).rows.length} labels
    </button>`
    }
  </section>`;
}
