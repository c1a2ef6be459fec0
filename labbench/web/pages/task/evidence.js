// The evidence, folded away under a list of contents.

import { html } from "../../lib/html.js";
import { Fold } from "../../parts/layout.js";
import { SectionBody } from "../../parts/sections.js";
import { Confusions } from "./confusions.js";
import { Tradeoff } from "./tradeoff.js";

export const Chapter = ({ heading, children }) =>
  html`<section class="card chapter" aria-label=${heading}><h2>${heading}</h2>${children}</section>`;

export function Entry({ title, gist, keep, children }) {
  const summary = html`<span>${title}</span><span class="aside">${gist}</span>`;
  return html`<${Fold} class="entry" title=${summary} keep="${title} ${keep}">
    <div class="unfolded">${children}</div>
  <//>`;
}

function Part({ title, sections, confusions, tradeoffs, keep }) {
  const drawn = (section) => html`<section key=${section.id} aria-label=${section.heading}>
    ${section.heading !== title && html`<h3>${section.heading}</h3>`}
    <${SectionBody} section=${section} />
  </section>`;
  return html`
    ${tradeoffs.map((tradeoff) => html`<${Tradeoff} key=${tradeoff.title} tradeoff=${tradeoff} />`)}
    ${confusions.map((field) => html`<${Confusions} key=${field.field} confusions=${field} keep=${keep} />`)}
    ${sections.map(drawn)}
  `;
}

export function Evidence({ contents, keep }) {
  const entry = (part) => html`<${Entry} key=${part.id} title=${part.title} gist=${part.gist} keep=${keep}>
    <${Part} ...${part} keep=${keep} />
  <//>`;
  return contents.map(
    ({ heading, parts }) => html`<${Chapter} key=${heading} heading=${heading}>${parts.map(entry)}<//>`,
  );
}
