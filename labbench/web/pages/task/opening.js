// The decision, in four figures and one picture. The daemon has worded all of it.

import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Aside } from "../../parts/layout.js";

const linked = ({ text, link }) => (link ? html`<a href=${to(link.page, link.params)}>${text}</a>` : text);

const Figure = ({ label, values: [value] }) => html`<div class=${value.tone !== "plain" && value.tone}>
  <dt>${label.text}</dt>
  <dd><b>${linked(value)}</b>${value.notes.map((note) => html`<${Aside}>${note}<//>`)}</dd>
</div>`;

const Warning = ({ text, link }) =>
  html`<p class="callout apart">${text} ${link && linked({ text: "See more", link })}</p>`;

function Shares({ shares }) {
  if (shares.length === 0) return null;
  return html`<figure class="shares" aria-label="Who does the items">
    <div class="pieces" aria-hidden="true">
      ${shares.map((share) => html`<span class=${share.style} style=${{ flexGrow: share.percent }}></span>`)}
    </div>
    <figcaption>${shares.map((share) => html`<span class=${share.style}>${share.text}</span>`)}</figcaption>
  </figure>`;
}

// The children stand beside it. It is stale while the figures that were typed there are being worked out.
export function Opening({
  opening: { decision, warnings, figures, shares, reasons, links, notes },
  isStale,
  children,
}) {
  return html`<div class="card opening">
    <section class="view" aria-label="The decision" aria-busy=${isStale || null}>
      <h2 class="decision ${decision.tone}">${decision.text}</h2>
      <dl class="figures">${figures.map(Figure)}</dl>
      ${warnings.map(Warning)}
      <${Shares} shares=${shares} />
      ${reasons && html`<p>${reasons}</p>`}
      <ul class="caveats">${notes.map((note) => html`<li>${note.text}</li>`)}</ul>
      <div class="onward">${links.map(linked)}</div>
    </section>
    ${children}
  </div>`;
}
