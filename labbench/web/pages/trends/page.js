// Drift across dated editions: the one place where editions share a chart, and it says so.

import { get } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Callout, Chooser, Empty, Heading, Loaded } from "../../parts/layout.js";
import { SeriesCard } from "./series.js";

export const title = "Trends";
export const tab = "trends";

const SPANS = [30, 90, 366];

const Nothing = () => html`<div class="card">
  <${Empty} title="No dated edition has results yet">
    A <a href=${to("schedules")}>dated schedule</a> repeats an edition every night, to show drift.
  <//>
</div>`;

function Repeats({ edition, last }) {
  const trends = useData(() => get("/dashboard/trends", { edition, last }), [edition, last]);

  function draw({ series, findings }) {
    if (series.length === 0) return html`<${Nothing} />`;
    const cards = series.map((line, place) => ({ line, finding: findings[place] }));
    const isLowered = ({ line }) => Number(Boolean(line.standing?.withdrawn));
    return cards
      .sort((one, other) => isLowered(other) - isLowered(one))
      .map(({ line, finding }) => html`<${SeriesCard} series=${line} finding=${finding} />`);
  }

  return html`<${Loaded} of=${trends}>${draw}<//>`;
}

export function Page({ params }) {
  const bases = [...new Set(useSummary().editions.flatMap((edition) => edition.dated_from ?? []))];
  const [edition, last] = [params.edition ?? bases[0], Number(params.last ?? SPANS[0])];
  if (!edition) return html`<${Heading} title=${title} /><${Nothing} />`;
  const editions = bases.map((name) => [name, to("trends", { edition: name, last }), name === edition]);
  const spans = SPANS.map((span) => [`${span} dates`, to("trends", { edition, last: span }), span === last]);
  return html`
    <${Heading} title="Trends of ${edition}" trail=${[[`Edition ${edition}`, to("results", { edition })]]} />
    <${Callout}>
      <strong>These are dated editions. </strong>
      ${`Each asks the same cases again. Their scores are no part of ${edition}'s results, `}
      but the latest can lower its advice.
    <//>
    <div class="filters">
      ${bases.length > 1 && html`<${Chooser} label="Base edition" choices=${editions} />`}
      <${Chooser} label="Latest" choices=${spans} />
    </div>
    <${Repeats} edition=${edition} last=${last} />
  `;
}
