// One case in one run, with everything that was said.

import { correctionCard } from "../amending.js";
import { editionPath, get, getAll, runPath, studyPath } from "../api.js";
import { h } from "../dom.js";
import { checksOf, finalState } from "../final-state.js";
import { followUpNotice } from "../follow-ups.js";
import { capitalised, DASH, machineOf, points } from "../format.js";
import { aside, card, caseLink, chooser, datedNotice, facts, heading, link, outcomeBadge, quoted, runLink } from "../parts.js";
import { to } from "../routes.js";
import { armNotice, studyTrail } from "../studies.js";
import { plainTranscript, toolTranscript, usedTools } from "../transcript.js";
import { voidNotice } from "./run.js";

export const title = "Case";
export const tab = "results";

export async function load({ run: name = "", id }) {
  const [run, repetitions] = await Promise.all([get(runPath(name)), getAll(`${runPath(name)}/case`, { id })]);
  if (run.kind === "study") return { run, repetitions, study: await get(studyPath(run.edition)), tab: "studies" };
  const path = editionPath(run.edition);
  const [edition, report] = await Promise.all([get(path), get(`${path}/results`)]);
  return { run, repetitions, edition, report };
}

// A probe asks each variant as a family of its own, FAMILY:VARIANT, which the edition does not have.
function inEdition({ id, family }, run, { families }) {
  if (run.kind !== "probe") return { id, family };
  const [name, bare] = [family.slice(0, family.lastIndexOf(":")), id.slice(family.length + 1)];
  return { id: families.length > 1 ? `${name}/${bare}` : bare, family: name };
}

function earlierVerdicts(verdicts) {
  const item = ({ amendment, outcome, reason }) =>
    h("li", null, outcomeBadge(outcome), amendment > 0 ? ` at amendment ${amendment}` : " as frozen", reason && aside(reason));
  return [["Earlier", h("ol", { class: "earlier", "aria-label": "Earlier verdicts" }, verdicts.map(item))]];
}

function iterationOf({ outcome, stage, reason, regressions, log }) {
  const said = [
    ["Second iteration", outcomeBadge(outcome)],
    ...(stage ? [["Stopped at", stage]] : []),
    ["Reason", reason || DASH],
    ["Regressions", regressions == null ? DASH : regressions.join(", ") || "none"],
  ];
  return [facts(said, "facts verdict"), log ? quoted("Log of the second iteration", log) : null];
}

function finding({ file, line, category, points: lost, message, mend }) {
  return h("li", null, h("div", null, `${file}, line ${line}: ${message}`), aside(`−${lost} ${category} · ${mend}`));
}

function judging({ log, iteration, findings }) {
  return [
    findings?.length > 0 && h("ol", { class: "items", "aria-label": "Lost points" }, findings.map(finding)),
    log ? quoted("Log", log) : null,
    iteration && iterationOf(iteration),
  ];
}

function repetitionCards(detail, _, all) {
  const { outcome, reason, stage, fixes, turns, earlier_verdicts: earlier } = detail;
  const judged = outcome != null && outcome !== "fault";
  const verdict = [
    ["Reason", reason || DASH],
    ["Fixes", fixes.length > 0 ? fixes.map((fix) => [h("code", null, fix), " "]) : judged ? "none" : DASH],
    ["Points", points(detail.points)],
    // Every check is run, so none is a stop.
    ...(stage && !detail.detail.checks ? [["Stopped at", stage]] : []),
    ...(earlier.length > 0 ? earlierVerdicts(earlier) : []),
  ];
  const which = all.length > 1 && `Repetition ${detail.repetition + 1} of ${all.length}`;
  const judgement = [facts(verdict, "facts verdict"), checksOf(detail.detail), judging(detail.detail)];
  const verdictCard = (more) => card(which || "Verdict", [judgement, more], outcomeBadge(outcome));
  if (!usedTools(detail)) return verdictCard(plainTranscript(turns, quoted("Expected answer", detail.expected)));
  const part = (name, children) => card(which ? `${name}: ${which.toLowerCase()}` : name, children);
  return [
    verdictCard(),
    part("Transcript", toolTranscript(turns)),
    detail.final && part("What it left", finalState(detail.final)),
    part("Reference", quoted("Reference solution", detail.expected)),
  ];
}

const subtitle = (run) => [`${run.model} · `, runLink(run.run), ` · ${machineOf(run)}`];

function studyTask({ run, repetitions, study }) {
  const [{ id }] = repetitions;
  const arms = study.arms.filter((arm) => arm.run).map((arm) => [`${arm.arm} · ${arm.run}`, to("case", { run: arm.run, id }), arm.run === run.run]);
  return [
    heading(`Task ${id}`, [`${capitalised(run.purpose)} · `, subtitle(run)], studyTrail(study.study)),
    voidNotice(run),
    armNotice(run, study),
    arms.length > 1 && chooser("Arm", arms),
    repetitions.map(repetitionCards),
  ];
}

export function render({ run, repetitions, edition: record, report, study }) {
  if (study) return studyTask({ run, repetitions, study });
  const [first] = repetitions;
  const { id, family } = inEdition(first, run, record);
  const { edition } = run;
  const others = report.results
    .filter((result) => result.family === family && result.verdict !== "omitted")
    .map((result) => [`${result.model} · ${result.run}`, to("case", { run: result.run, id }), result.run === run.run]);
  return [
    heading(`Case ${first.id}`, subtitle(run), [
      link(to("results", { edition }), `Edition ${edition}`),
      link(to("cases", { edition, family }), family),
    ]),
    voidNotice(run),
    followUpNotice(run, caseLink(run.against, id, "See the official reply")),
    datedNotice(record.dated_from),
    run.kind === "official" && others.length > 1 && chooser("Reply of", others),
    repetitions.map(repetitionCards),
    first.can_amend && correctionCard(record, id, first.expected),
  ];
}
