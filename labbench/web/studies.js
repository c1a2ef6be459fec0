// A study, wherever it is named or summed up. The words follow studies/writing.py.

import { h } from "./dom.js";
import { pValue } from "./follow-ups.js";
import { count } from "./format.js";
import { link } from "./parts.js";
import { to } from "./routes.js";

const STATES = {
  frozen: "It is frozen, and no arm has begun.",
  unfinished: "It is unfinished, so it has no result yet.",
  awaiting_harness: "The patches wait for SWE-bench's harness, so it has no result yet.",
};

export const studyLink = (study, text = study) => link(to("study", { study }), text);
export const studyTrail = (study) => [link(to("studies"), "Studies"), studyLink(study, `Study ${study}`)];

export function studyFinding({ state, paired, arms: [first, second] }) {
  if (!paired) return STATES[state];
  const p = `p = ${pValue(paired.p_value)}`.replace("= <", "<");
  return (
    `${second.arm} against ${first.arm}: ${paired.conclusion}. Tasks that only ${second.arm} resolves: ` +
    `${paired.corrected.length}; only ${first.arm}: ${paired.broken.length} ` +
    `(exact McNemar test, ${p.replaceAll(" ", "\u00a0")}).`
  );
}

export const studyTerms = ({ n_tasks: tasks, varies }) =>
  `${count(tasks, "locked task")}, one pass for each arm.${varies ? ` The arms differ in: ${varies}.` : ""}`;

export function armNotice({ run }, { study, smoke_runs: smokeRuns }) {
  const label = smokeRuns.includes(run) ? "This is a smoke run, and does not count. " : "This is one arm of a study, and counts in no official result. ";
  return h("p", { class: "callout apart" }, h("strong", null, label), studyLink(study, `See the study ${study}`));
}
