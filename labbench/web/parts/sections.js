// Draws the sections of a document, which the daemon has worded and laid out in views/.

import { html } from "../lib/html.js";
import { submit } from "../lib/jobs.js";
import { to } from "../lib/routes.js";
import { Button } from "./actions.js";
import { Badge } from "./badge.js";
import { Aside, Card, Note } from "./layout.js";
import { Scrolling } from "./tables.js";

const CELL_CLASSES = { figure: "number", chart: "chart" };
const LONG_TABLE_ROWS = 30;

function Mark({ shape, style, start, end }) {
  if (shape === "band") return html`<rect class=${style} x="${start}%" width="${end - start}%" y="20%" height="60%" />`;
  if (shape === "line") return html`<line class=${style} x1="${start}%" x2="${start}%" y1="0" y2="100%" />`;
  return html`<circle class=${style} cx="${start}%" cy="50%" r="4" />`;
}

const asides = (notes) => notes.map((note) => html`<${Aside}>${note}<//>`);

export function Text({ text, notes, tone, link, action, marks }) {
  if (action) return html`<${Button} label=${action.label} work=${() => submit(action.path, action.body)}>${text}<//>`;
  const shown = tone && text ? html`<${Badge} state=${text} tone=${tone} />` : text;
  const chart = html`<svg class="marks ${tone ?? ""}" aria-hidden="true">${marks.map(Mark)}</svg>`;
  return html`
    ${marks.length > 0 && chart}
    ${link ? html`<a href=${to(link.page, link.params)}>${shown}</a>` : shown}
    ${asides(notes)}
  `;
}

const Answer = ({ label, values: [line, paragraph] }) => html`<div class="said ${label.tone}">
  <h3>${Text({ ...label, notes: [], tone: null })}: ${line.text}</h3>
  ${asides(label.notes)}
  <p>${paragraph.text}</p>
</div>`;

function DrawnTable({ name, columns, groups }) {
  const kind = (place) => CELL_CLASSES[columns[place].kind];
  const title = (column, place) => html`<th scope="col" class=${kind(place)}>${Text(column.title)}</th>`;
  const cell = (text, place) =>
    place === 0 ? html`<th scope="row">${Text(text)}</th>` : html`<td class=${kind(place)}>${Text(text)}</td>`;
  const row = (cells) => html`<tr key=${cells.find(({ action }) => action)?.action.label}>${cells.map(cell)}</tr>`;
  const table = html`<${Scrolling} label=${name}>
    <table class="drawn" aria-label=${name}>
      <thead><tr>${columns.map(title)}</tr></thead>
      ${groups.map((rows) => html`<tbody>${rows.map(row)}</tbody>`)}
    </table>
  <//>`;
  return groups.flat().length > LONG_TABLE_ROWS ? html`<div class="bounded">${table}</div>` : table;
}

function DrawnFacts({ facts, class: kind }) {
  if (facts.length === 0) return null;
  const listed = (value, place) => [place > 0 && ", ", Text(value)];
  const fact = ({ label, values }) => html`<div>
    <dt>${Text(label)}</dt>
    <dd class="names">${values.length > 0 ? values.map(listed) : "none"}</dd>
  </div>`;
  return html`<dl class=${kind}>${facts.map(fact)}</dl>`;
}

export function SectionBody({ section: { finding, answers, intro, terms, legend, facts, tables, notes } }) {
  const drawnNote = (note) => (note.tone ? html`<span class="heed">${note.text}</span>` : Text(note));
  return html`
    ${finding && html`<p class="finding">${finding}</p>`}
    ${answers.map(Answer)}
    <${DrawnFacts} facts=${facts} class="facts listed" />
    ${tables.map(DrawnTable)}
    ${legend.length > 0 && html`<ul class="legend">${legend.map((key) => html`<li>${Text(key)}</li>`)}</ul>`}
    <${DrawnFacts} facts=${terms} class="facts terms" />
    ${intro && html`<${Note}>${intro}<//>`}
    ${notes.map((note) => html`<${Note}>${drawnNote(note)}<//>`)}
  `;
}

// `actions` has what goes beside a section's heading, by its id.
export const SectionCards = ({ sections, actions = {} }) =>
  sections.map(
    (section) => html`<${Card} key=${section.heading} title=${section.heading} action=${actions[section.id]}>
      <${SectionBody} section=${section} />
    <//>`,
  );
