// One case in one run, with everything that was said.

import { editionPath, get, getAll, runPath } from "../api.js";
import { h } from "../dom.js";
import { DASH, duration, figure, machineOf } from "../format.js";
import { aside, baseOf, card, chooser, datedNotice, facts, heading, link, outcomeBadge, runLink } from "../parts.js";
import { to } from "../routes.js";
import { voidNotice } from "./run.js";

export const title = "Case";
export const tab = "results";

export async function load({ run: name = "", id }) {
  const [run, repetitions] = await Promise.all([get(runPath(name)), getAll(`${runPath(name)}/case`, { id })]);
  return { run, repetitions, report: await get(`${editionPath(run.edition)}/results`) };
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

function iterationOf({ outcome, stage, reason, regressions, log }) {
  const said = [
    ["Second iteration", outcomeBadge(outcome)],
    ...(stage ? [["Stopped at", stage]] : []),
    ["Reason", reason || DASH],
    ["Regressions", regressions == null ? DASH : regressions.join(", ") || "none"],
  ];
  return [facts(said, "facts verdict"), log ? quoted("Log of the second iteration", log) : null];
}

function finding({ file, line, category, points, message, mend }) {
  return h("li", null, h("div", null, `${file}, line ${line}: ${message}`), aside(`−${points} ${category} · ${mend}`));
}

function judging({ log, iteration, findings }) {
  return [
    findings?.length > 0 && h("ol", { class: "items", "aria-label": "Lost points" }, findings.map(finding)),
    log ? quoted("Log", log) : null,
    iteration && iterationOf(iteration),
  ];
}

function repetitionCard(detail, _, all) {
  const { outcome, reason, stage, fixes, points, turns } = detail;
  const judged = outcome != null && outcome !== "fault";
  const verdict = [
    ["Reason", reason || DASH],
    ["Fixes", fixes.length > 0 ? fixes.map((fix) => [h("code", null, fix), " "]) : judged ? "none" : DASH],
    ["Points", points == null ? DASH : String(Math.floor(points * 1000 + 1e-9) / 1000)],
    ...(stage ? [["Stopped at", stage]] : []),
  ];
  const expected = quoted("Expected answer", detail.expected);
  return card(
    all.length > 1 ? `Repetition ${detail.repetition + 1} of ${all.length}` : "Verdict",
    [
      facts(verdict, "facts verdict"),
      judging(detail.detail),
      turns.map((turn, index) => turnOf(turn, index === 0 && expected)),
    ],
    outcomeBadge(outcome),
  );
}

export function render({ run, repetitions, report }, _, { summary }) {
  const { id, family } = repetitions[0];
  const { edition } = run;
  const others = report.results
    .filter((result) => result.family === family && result.verdict !== "omitted")
    .map((result) => [`${result.model} · ${result.run}`, to("case", { run: result.run, id }), result.run === run.run]);
  return [
    heading(`Case ${id}`, [`${run.model} · `, runLink(run.run), ` · ${machineOf(run)}`], [
      link(to("results", { edition }), `Edition ${edition}`),
      link(to("cases", { edition, family }), family),
    ]),
    voidNotice(run),
    datedNotice(baseOf(summary, edition)),
    others.length > 1 && chooser("Reply of", others),
    repetitions.map(repetitionCard),
  ];
}
