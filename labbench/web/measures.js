// The table of what a run cost: time, speed, memory and energy.

import { amount, count, duration, figure, limitOf } from "./format.js";
import { aside, cell, head, numberCell, numberColumn, row, runLabel, table } from "./parts.js";
import { flags } from "./scores.js";

const FIGURES = ["Context", "Wall time", "Read tok/s", "Write tok/s", "Peak MiB", "Energy"];

function remarks(result) {
  const { sampling, reasoning_asked: asked, reasoning_observed: seen, repaired, draft_acceptance: drafted } = result;
  const unusual = [
    seen > 0 && `reasoned in ${count(seen, "reply", "replies")}`,
    repaired > 0 && `${count(repaired, "reply", "replies")} repaired`,
    drafted != null && `${figure(100 * drafted)}% of drafted tokens accepted`,
  ];
  return [aside(`${sampling} sampling · reasoning ${asked}`), aside(unusual.filter(Boolean).join(" · "))];
}

export function measuresTable(results) {
  const rows = results.map((result) =>
    row(
      `${result.run} ${result.family}`,
      head(runLabel(result)),
      cell(result.family, remarks(result), flags(result)),
      numberCell(figure(result.context_tokens), result.limited_by && aside(`limited by ${limitOf(result.limited_by)}`)),
      numberCell(duration(result.wall_seconds), result.tool_use && aside(`and ${duration(result.tool_use.tool_seconds)} in tools`)),
      numberCell(figure(result.prompt_tokens_per_second, 1)),
      numberCell(figure(result.generation_tokens_per_second, 1)),
      numberCell(figure(result.peak_memory_mib), result.budget_mib != null && aside(`of ${figure(result.budget_mib)}`)),
      numberCell(amount(result.energy_wh, "Wh", 3)),
    ),
  );
  return table("Time and memory", ["Model", "Family", ...FIGURES.map(numberColumn)], rows, "wide");
}

const speedCell = (speed) =>
  numberCell(figure(speed?.tokens_per_second, 1), speed && aside(`${figure(speed.slowest, 1)} to ${figure(speed.fastest, 1)}`));

export function speedsTable({ speeds }) {
  const rows = speeds.map(({ depth, replies, prompt_tokens: tokens, reading, generation, draft_acceptance: drafted }) =>
    row(
      depth,
      head(figure(depth)),
      [replies, tokens].map((value) => numberCell(figure(value))),
      [reading, generation].map(speedCell),
      numberCell(amount(drafted == null ? null : 100 * drafted, "%")),
    ),
  );
  const columns = ["Replies", "Prompt tokens", "Read tok/s", "Write tok/s", "Drafts accepted"].map(numberColumn);
  return table("Speed by depth", ["Depth", ...columns], rows, "wide");
}
