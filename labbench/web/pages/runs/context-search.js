// The loads of a run's context search, as a plot and as the table behind it.

import { amount, figure, limitOf } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Empty } from "../../parts/layout.js";
import { Plot, ticksUpTo } from "../../parts/plot.js";
import { numberColumn, Table } from "../../parts/tables.js";

const LEGEND = {
  dot: "fits",
  cross: "above the budget",
  triangle: "out of memory",
  diamond: "not proved",
  ring: "chosen",
};

const peakOf = (load) => (load.peak_memory_mib == null ? "out of memory" : amount(load.peak_memory_mib, "MiB", 1));
const verdictOf = ({ fits }) => (fits == null ? "not_proved" : fits ? "fits" : "does_not_fit");

function shapeOf(load) {
  if (load.peak_memory_mib == null) return "triangle";
  return { fits: "dot", does_not_fit: "cross", not_proved: "diamond" }[verdictOf(load)];
}

function Picture({ loads, budget_mib: budget, context_tokens: chosen }) {
  const mark = (load, shape) => ({
    x: load.context_tokens,
    y: load.peak_memory_mib,
    shape,
    title: `${amount(load.context_tokens, "tokens")}: ${peakOf(load)}`,
  });
  const contexts = ticksUpTo(Math.max(...loads.map((load) => load.context_tokens)), 2);
  const peaks = ticksUpTo(Math.max(budget, ...loads.map((load) => load.peak_memory_mib ?? 0)));
  const ticks = contexts.map((tokens) => [tokens, figure(tokens)]);
  const marks = [
    ...loads.map((load) => mark(load, shapeOf(load))),
    ...loads.filter((load) => load.context_tokens === chosen).map((load) => mark(load, "ring")),
  ];
  return html`<${Plot}
    label="Peak memory of each load against its context. The table has the same figures."
    height=${270}
    x=${{ title: "Context, tokens", from: 0, to: contexts.at(-1), ticks }}
    y=${{ title: "Peak memory, MiB", ticks: peaks }}
    rule=${{ y: budget, text: `budget, ${amount(budget, "MiB")}` }}
    lane=${loads.some((load) => load.peak_memory_mib == null) ? "out of memory" : null}
    marks=${marks}
    legend=${LEGEND}
  />`;
}

const loadRow = (load) => html`<tr>
  <td class="number">${figure(load.context_tokens)}</td>
  <td class="number">${figure(load.filled_tokens)}</td>
  <td class="number">${peakOf(load)}</td>
  <td><${Badge} state=${verdictOf(load)} />${load.remembered && html`<${Aside}>measured earlier<//>`}</td>
</tr>`;

export function ContextSearch({ fit }) {
  if (!fit?.loads?.length) {
    return html`<${Empty} title="No context search">labbench measures memory only for models that it loads itself.<//>`;
  }
  const sentences = [
    `, limited by ${limitOf(fit.limited_by)}. Filled to ${amount(fit.filled_tokens, "tokens")}, it took `,
    `${amount(fit.peak_memory_mib, "MiB", 1)} of a budget of ${amount(fit.budget_mib, "MiB")}.`,
    fit.bound_mib != null &&
      ` Its growth so far bounds it at ${amount(fit.bound_mib, "MiB")} when full, so the rest was skipped.`,
    fit.cpu_expert_layers != null &&
      ` To hold the edition, the experts of ${fit.cpu_expert_layers} layers stay in host memory.`,
  ];
  const columns = [...["Context", "Filled to", "Peak"].map(numberColumn), "Load"];
  return html`
    <p><strong>${amount(fit.context_tokens, "tokens")}</strong>${sentences}</p>
    <div class="columns">
      <${Picture} ...${fit} />
      <${Table} label="Loads" columns=${columns}>${fit.loads.map(loadRow)}<//>
    </div>
  `;
}
