// One case in one run, with everything that was said.

import { correctionCard } from "../amending.js";
import { editionPath, get, getAll, runPath } from "../api.js";
import { h } from "../dom.js";
import { followUpNotice, officialOf } from "../follow-ups.js";
import { DASH, duration, figure, machineOf, points } from "../format.js";
import { aside, card, caseLink, chooser, datedNotice, facts, heading, link, outcomeBadge, runLink } from "../parts.js";
import { to } from "../routes.js";
import { voidNotice } from "./run.js";

export const title = "Case";
export const tab = "results";

export async function load({ run: name = "", id }) {
  const [run, repetitions] = await Promise.all([get(runPath(name)), getAll(`${runPath(name)}/case`, { id })]);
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

// Remarks stay outside the <pre>, so that nothing of ours can be taken for the model's words.
function quoted(label, text, absent) {
  const body = text ? h("pre", { tabindex: 0 }, text) : h("p", { class: "absent" }, text === "" ? "Empty." : absent);
  return h("div", { class: "quoted", role: "group", "aria-label": label }, h("h3", null, label), body);
}

function turnOf(turn, expected) {
  const prompt = turn.messages.map(({ role, content }) => quoted(`Prompt (${role})`, content));
  const measured = [
    `finish reason ${turn.finish_reason ?? DASH}`,
    `tokens read ${figure(turn.prompt_tokens)}`,
    `written ${figure(turn.completion_tokens)}`,
    `time ${duration(turn.wall_seconds)}`,
  ];
  const reply = [
    turn.reasoning ? quoted("Reasoning (not judged)", turn.reasoning) : null,
    quoted("Raw reply", turn.content, "No reply is stored."),
    aside(measured.join(" · ")),
  ];
  return h("div", { class: "turn columns" }, h("div", null, prompt), h("div", null, reply, expected));
}

function attemptLabel({ attempt }, index, turns) {
  if (turns.at(-1).attempt === 0 || turns[index - 1]?.attempt === attempt) return null;
  return h("h3", { class: "attempt" }, `Attempt ${attempt + 1}: ${attempt === 0 ? "the official reply" : `retry ${attempt}`}`);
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

function repetitionCard(detail, _, all) {
  const { outcome, reason, stage, fixes, turns, earlier_verdicts: earlier } = detail;
  const judged = outcome != null && outcome !== "fault";
  const verdict = [
    ["Reason", reason || DASH],
    ["Fixes", fixes.length > 0 ? fixes.map((fix) => [h("code", null, fix), " "]) : judged ? "none" : DASH],
    ["Points", points(detail.points)],
    ...(stage ? [["Stopped at", stage]] : []),
    ...(earlier.length > 0 ? earlierVerdicts(earlier) : []),
  ];
  const expected = quoted("Expected answer", detail.expected);
  return card(
    all.length > 1 ? `Repetition ${detail.repetition + 1} of ${all.length}` : "Verdict",
    [
      facts(verdict, "facts verdict"),
      judging(detail.detail),
      turns.map((turn, index) => [attemptLabel(turn, index, turns), turnOf(turn, index === 0 && expected)]),
    ],
    outcomeBadge(outcome),
  );
}

export function render({ run, repetitions, edition: record, report }) {
  const [first] = repetitions;
  const { id, family } = inEdition(first, run, record);
  const { edition } = run;
  const others = report.results
    .filter((result) => result.family === family && result.verdict !== "omitted")
    .map((result) => [`${result.model} · ${result.run}`, to("case", { run: result.run, id }), result.run === run.run]);
  return [
    heading(`Case ${first.id}`, [`${run.model} · `, runLink(run.run), ` · ${machineOf(run)}`], [
      link(to("results", { edition }), `Edition ${edition}`),
      link(to("cases", { edition, family }), family),
    ]),
    voidNotice(run),
    followUpNotice(run, caseLink(officialOf(run), id, "See the official reply")),
    datedNotice(record.dated_from),
    run.kind === "official" && others.length > 1 && chooser("Reply of", others),
    repetitions.map(repetitionCard),
    first.can_amend && correctionCard(record, id, first.expected),
  ];
}
