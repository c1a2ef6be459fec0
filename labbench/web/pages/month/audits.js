// A task's audits over time, and what they say of its promise.

import { runPath } from "../../lib/api.js";
import { POLL_MS, useGet } from "../../lib/data.js";
import { DASH, figure } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Aside, Card, Loaded, Note } from "../../parts/layout.js";
import { Plot, ticksUpTo } from "../../parts/plot.js";
import { numberColumn, Table } from "../../parts/tables.js";

const MOST_DATES = 4;

const day = (iso, year) => new Date(iso).toLocaleDateString("en-GB", { day: "numeric", month: "short", year });
const percent = (share, round = Math.round) => `${round(Number((1000 * share).toFixed(6))) / 10}%`;
// Rounded outwards, so that it never seems to clear a bound that it does not.
const range = ({ low, high }) => `${percent(low, Math.floor)} to ${percent(high, Math.ceil)}`;

export const useAudit = ({ run, family }) => useGet(`${runPath(run)}/assurance`, { family }, { pollMs: POLL_MS });

export const Audits = (task) => html`<${AuditsCard} audit=${useAudit(task)} />`;

export function AuditsCard({ audit }) {
  return html`<${Card} title="Audits" class="audits">
    <${Loaded} of=${audit}>
      ${(data) => html`<${Finding} finding=${data.finding} /><${History} audit=${data} />`}
    <//>
  <//>`;
}

export function Finding({ finding: { tone, headline, evidence, action } }) {
  return html`<div class="said standing ${tone}">
    <h3>${headline}</h3>
    <p>${evidence}</p>
    <p><strong>What to do: </strong>${action}</p>
  </div>`;
}

function History({ audit }) {
  if (audit.batches.length === 0) return null;
  const columns = ["Batch", ...["Audited", "Wrong", "Share wrong", "To do"].map(numberColumn)];
  return html`
    ${audit.assurance.all && html`<${Picture} audit=${audit} />`}
    <${Table} label="Audits by batch" columns=${columns}>
      ${audit.batches.map((batch) => html`<${Row} key=${batch.batch} batch=${batch} audit=${audit} />`)}
      ${
        audit.batches.length > 1 &&
        html`<tr class="total">
        <th scope="row">All</th>
        <${Figures} counts=${audit} rate=${audit.assurance.all} />
        <td />
      </tr>`
      }
    <//>
    <${Note}>
      Audited items are those of the blind sample that would have been automatic. The range is what the true
      share could be, with 95% confidence. So that the audit stays blind, the wrong ones are not named here: once a
      month is finished, they are scored cases of its new result.
    <//>
  `;
}

const Figures = ({ counts, rate }) => html`
  <td class="number">${figure(counts.audited)}</td>
  <td class="number">${figure(counts.wrong)}</td>
  <td class="number">${rate ? html`${percent(rate.rate)}<${Aside}>${range(rate)}<//>` : DASH}</td>
`;

function Row({ batch, audit }) {
  const date = day(batch.applied_at, "numeric");
  return html`<tr>
    <th scope="row" class="whole">
      ${batch.forgotten ? date : html`<a href=${to("batch", { name: batch.batch })}>${date}</a>`}
      <${Aside}>${batch.run}${batch.forgotten && ", forgotten"}<//>
    </th>
    <${Figures} counts=${batch} rate=${audit.assurance.by_batch[batch.batch]} />
    <td class="number ${batch.unanswered > 0 ? "heed" : ""}">${figure(batch.unanswered)}</td>
  </tr>`;
}

function Picture({ audit: { batches, assurance, error_bound } }) {
  const audited = batches.filter(({ batch }) => assurance.by_batch[batch]);
  const rates = audited.map(({ batch }) => assurance.by_batch[batch]);
  const marks = rates.map((rate, place) => ({
    x: place,
    y: 100 * rate.rate,
    shape: rate.rate > error_bound ? "triangle" : "dot",
    title: `${day(audited[place].applied_at)}: ${figure(rate.wrong)} wrong of ${figure(rate.audited)}`,
  }));
  const lines = rates.map(({ low, high }, place) => [low, high].map((end) => ({ x: place, y: 100 * end })));
  const dates = audited.map(({ applied_at }, place) => [place, day(applied_at)]);
  const ticks = dates.filter(([place]) => place % Math.ceil(dates.length / MOST_DATES) === 0);
  const highest = 100 * Math.max(error_bound, ...rates.map(({ high }) => high));
  return html`<${Plot}
    label="The share of audited items that were wrong, batch by batch"
    height=${190}
    x=${{ title: "Batches. Each line spans what the true share could be.", from: -0.5, to: rates.length - 0.5, ticks }}
    y=${{ title: "Wrong, in %", ticks: ticksUpTo(highest) }}
    rule=${{ y: 100 * error_bound, text: `promised: at most ${percent(error_bound)}` }}
    marks=${marks}
    lines=${lines}
    legend=${{ dot: "found, at or below the promise", triangle: "found, above it" }}
  />`;
}
