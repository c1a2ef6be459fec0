// The loads of a run's context search, as a plot and as the table behind it.

import { h } from "../dom.js";
import { amount, figure, limitOf } from "../../lib/format.js";
import { aside, badge, cell, empty, numberCell, numberColumn, row, table } from "../parts.js";
import { plot, ticksUpTo } from "../plot.js";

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

function picture({ loads, budget_mib: budget, context_tokens: chosen }) {
  const mark = (load, shape) => ({
    x: load.context_tokens,
    y: load.peak_memory_mib,
    shape,
    title: `${amount(load.context_tokens, "tokens")}: ${peakOf(load)}`,
  });
  const ticks = ticksUpTo(Math.max(...loads.map((load) => load.context_tokens)), 2);
  return plot({
    label: "Peak memory of each load against its context. The table has the same figures.",
    height: 270,
    x: { title: "Context, tokens", from: 0, to: ticks.at(-1), ticks: ticks.map((value) => [value, figure(value)]) },
    y: {
      title: "Peak memory, MiB",
      ticks: ticksUpTo(Math.max(budget, ...loads.map((load) => load.peak_memory_mib ?? 0))),
    },
    rule: { y: budget, text: `budget, ${amount(budget, "MiB")}` },
    lane: loads.some((load) => load.peak_memory_mib == null) ? "out of memory" : null,
    marks: [
      ...loads.map((load) => mark(load, shapeOf(load))),
      ...loads.filter((load) => load.context_tokens === chosen).map((load) => mark(load, "ring")),
    ],
    legend: LEGEND,
  });
}

function loadRow(load, index) {
  return row(
    index,
    numberCell(figure(load.context_tokens)),
    numberCell(figure(load.filled_tokens)),
    numberCell(peakOf(load)),
    cell(badge(verdictOf(load)), load.remembered && aside("measured earlier")),
  );
}

export function contextSearch(fit) {
  if (!fit?.loads?.length)
    return empty("No context search", "labbench measures memory only for models that it loads itself.");
  const columns = [...["Context", "Filled to", "Peak"].map(numberColumn), "Load"];
  return [
    h(
      "p",
      { class: "lead" },
      h("strong", null, amount(fit.context_tokens, "tokens")),
      `, limited by ${limitOf(fit.limited_by)}. Filled to ${amount(fit.filled_tokens, "tokens")}, it took `,
      `${amount(fit.peak_memory_mib, "MiB", 1)} of a budget of ${amount(fit.budget_mib, "MiB")}.`,
      fit.bound_mib != null &&
        ` Its growth so far bounds it at ${amount(fit.bound_mib, "MiB")} when full, so the rest was skipped.`,
      fit.cpu_expert_layers != null &&
        ` To hold the edition, the experts of ${fit.cpu_expert_layers} layers stay in host memory.`,
    ),
    h("div", { class: "columns" }, picture(fit), table("Loads", columns, fit.loads.map(loadRow))),
  ];
}
