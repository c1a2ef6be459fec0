// A study, wherever it is named or summed up.

import { h } from "./dom.js";
import { count } from "../lib/format.js";
import { link } from "./parts.js";
import { to } from "../lib/routes.js";

export const studyLink = (study, text = study) => link(to("study", { study }), text);
export const studyTrail = (study) => [link(to("studies"), "Studies"), studyLink(study, `Study ${study}`)];

export const studyTerms = ({ n_tasks: tasks, varies }) =>
  `${count(tasks, "locked task")}, one pass for each arm.${varies ? ` The arms differ in: ${varies}.` : ""}`;

export function armNotice({ run }, { study, smoke_runs: smokeRuns }) {
  const label = smokeRuns.includes(run)
    ? "This is a smoke run, and does not count. "
    : "This is one arm of a study, and counts in no official result. ";
  return h("p", { class: "callout apart" }, h("strong", null, label), studyLink(study, `See the study ${study}`));
}
