// One result in a few words, for the trends.

import { h } from "./dom.js";
import { figure, score, words } from "../lib/format.js";
import { note } from "./parts.js";

const flag = (name) => h("span", { class: "flag" }, `⚑ ${words(name)}`);
export const flags = (result) => result.flags.length > 0 && h("div", { class: "flags" }, result.flags.map(flag));

export function flagNotes(results, meanings) {
  const names = [...new Set(results.flatMap((result) => result.flags))];
  return names.map((name) => note(flag(name), " ", meanings[name]));
}

export function scoreText(result) {
  return h("span", { class: "score" }, h("b", null, score(result.score)), ` needs ${result.threshold}`);
}

export function outcomeCounts(result) {
  if (result.verdict === "omitted") return `lacks ${result.lacks.join(" and ")}`;
  const { correct, no_delivery, ...others } = result.outcomes;
  const rest = Object.entries({ ...others, not_asked: result.not_asked }).filter(([, number]) => number > 0);
  const shown = [["correct", correct], ["no_delivery", no_delivery], ...rest];
  return shown.map(([name, number], index) => [
    index > 0 && " · ",
    h(
      "span",
      { class: name === "no_delivery" && number > 0 ? "whole heed" : "whole" },
      `${figure(number)} ${words(name)}`,
    ),
  ]);
}

export const runsOf = (results) => [...new Map(results.map((result) => [result.run, result])).values()];
