// How a result is shown, wherever it appears: verdict, score against threshold, no-delivery count and flags.

import { h } from "./dom.js";
import { count, duration, figure, passes, score, words } from "./format.js";
import { aside, badge, bar, cell, column, head, link, note, row, runLabel, table } from "./parts.js";
import { to } from "./routes.js";

const FLAGS = {
  intruded: "Another program came onto the device, so memory and speed are not this model's alone.",
  throttled: "The device slowed itself down (heat or power), so speeds may be low.",
  over_budget: "Memory went above the budget.",
  unbudgeted_reasoning: "The model reasons at the cost of its answer's budget. Give it a reasoning_budget.",
  reasoning_cut: "Reasoning was cut short by its budget in some replies. A larger reasoning_budget may score higher.",
  shared_processor: "Other work ran on the processor meanwhile, so speeds and times are not the best it can do.",
  scalar_engine:
    "The engine was built without this processor's vector instructions. Speeds and times can be several times " +
    "worse than the machine's own, and can rank quantisations wrongly.",
};
const TONES = { meets: "good", does_not_meet: "bad", invalid: "bad" };

const flag = (name) => h("span", { class: "flag", title: FLAGS[name] }, `⚑ ${words(name)}`);
export const flags = (result) => result.flags.length > 0 && h("div", { class: "flags" }, result.flags.map(flag));

export function flagNotes(results) {
  const names = [...new Set(results.flatMap((result) => result.flags))];
  return names.map((name) => note(flag(name), " ", FLAGS[name]));
}

export function scoreText(result) {
  return h("span", { class: "score" }, h("b", null, score(result.score)), ` needs ${result.threshold}`);
}

export function outcomeCounts(result) {
  if (result.verdict === "omitted") return "lacks a needed capability";
  const { correct, no_delivery, ...others } = result.outcomes;
  const rest = Object.entries({ ...others, not_asked: result.not_asked }).filter(([, number]) => number > 0);
  const shown = [["correct", correct], ["no_delivery", no_delivery], ...rest];
  return shown.map(([name, number], index) => [
    index > 0 && " · ",
    h("span", { class: name === "no_delivery" && number > 0 ? "whole heed" : "whole" }, `${figure(number)} ${words(name)}`),
  ]);
}

function staging({ stages, extended, second_iteration: second, confined, grade }) {
  const stops = (stages ?? []).filter(({ stopped }) => stopped > 0).map(({ name, stopped }) => `${stopped} at ${name}`);
  return [
    grade && `Grade ${grade}`,
    stops.length > 0 && `Stopped: ${stops.join(", ")}`,
    extended && `Base ${score(extended.base)} · extended ${score(extended.plus)} · drop ${figure(extended.drop, 1)}`,
    second?.judged > 0 && `Continued in ${second.continued} of ${second.judged} · ${count(second.regressions, "regression")}`,
    confined === false && "Its code ran without a sandbox",
  ].filter(Boolean).map((line) => aside(line));
}

function toolUse({ tool_use: use }) {
  if (!use) return null;
  const calls = `${count(use.tool_calls, "tool call")} (${figure(use.malformed_calls)} malformed)`;
  return [
    aside(`${count(use.turns, "turn")} · ${calls} · ${duration(use.tool_seconds)} in tools`),
    use.restarted_cases > 0 && aside(`${count(use.restarted_cases, "case")} restarted from a clean folder`),
  ];
}

export const runsOf = (results) => [...new Map(results.map((result) => [result.run, result])).values()];

const terms = ({ cases, repetitions }) => `${count(cases, "case")} · ${passes(repetitions)}`;

function resultCell(edition, result) {
  if (!result) return cell();
  const share = result.score == null ? null : result.score / 100;
  return cell(
    h(
      "a",
      { class: "result", href: to("cases", { edition, family: result.family }) },
      h("div", { class: "family" }, `${result.family} · ${terms(result)}`),
      h("div", { class: "spread" }, scoreText(result), badge(result.verdict)),
      bar(share, { tone: TONES[result.verdict], mark: result.threshold / 100 }),
      aside(outcomeCounts(result)),
      staging(result),
      toolUse(result),
      flags(result),
    ),
  );
}

// The rows keep the report's order, in which runs that share weights stand together. It is no ranking.
export function scoreGrid(edition, results) {
  const families = [...new Map(results.map((result) => [result.family, result])).values()];
  const columns = families.map((each) =>
    column(link(to("cases", { edition, family: each.family }), each.family), aside(terms(each))),
  );
  const find = (run, family) => results.find((result) => result.run === run && result.family === family);
  const rows = runsOf(results).map((first) =>
    row(first.run, head(runLabel(first)), families.map(({ family }) => resultCell(edition, find(first.run, family)))),
  );
  const repeated = families.some(({ repetitions }) => repetitions > 1) ? ", except where a family declares repetitions" : "";
  return [
    table("Models by family", ["Model", ...columns], rows, "scores"),
    note(`Scores are out of 100, rounded down. Each run is one pass${repeated}. The order is no ranking.`),
    flagNotes(results),
  ];
}

export function voidedRuns(report) {
  return report.voided.map(({ run, model, reason }) =>
    note(badge("void"), " ", link(to("run", { run }), run), ` (${model}) does not count. ${reason}`),
  );
}
