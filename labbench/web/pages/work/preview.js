// The first cases of an upload, as a model will see them.

import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Aside, Card, Facts, Note, Quoted } from "../../parts/layout.js";

function Case({ id, prompt, values, expected }) {
  const pairs = Object.entries(values).map(([name, value]) => [`Expected ${name}`.trim(), value || "none"]);
  const part = ({ text, image }) =>
    image ? html`<img src=${image} alt="An image in case ${id}" />` : html`<pre tabindex="0">${text}</pre>`;
  return html`<li>
    <div class="quoted pictured" role="group" aria-label="Case ${id}"><h3>Case ${id}</h3>${prompt.map(part)}</div>
    ${pairs.length > 0 ? html`<${Facts} pairs=${pairs} />` : html`<${Quoted} label="Expected" text=${expected} />`}
  </li>`;
}

export function PreviewCard({ family: { cases, remarks, preview }, isOutdated }) {
  const told = preview[0].messages.filter(({ role }) => role === "system");
  const size = html`<${Aside}>${isOutdated ? "As it was read before" : count(cases, "case")}<//>`;
  return html`<${Card}
    title="3. What a model will see"
    class="first-cases ${isOutdated ? "outdated" : ""}"
    action=${size}
  >
    ${told.map(({ content }) => html`<${Quoted} label="Before every case" text=${content} />`)}
    <ol>${preview.map(Case)}</ol>
    ${remarks.map((remark) => html`<${Note}>${remark}<//>`)}
  <//>`;
}
