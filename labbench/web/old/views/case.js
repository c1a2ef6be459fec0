// One case in one run, with everything that was said, beside the others that pass the same filter.

import { acceptButton, correctionCard } from "../amending.js";
import { editionPath, get, getAll, runPath, studyPath } from "../../lib/api.js";
import { h } from "../dom.js";
import { checksOf, finalState } from "../final-state.js";
import { followUpNotice } from "../follow-ups.js";
import { capitalised, DASH, machineOf, points } from "../../lib/format.js";
import { loadList } from "../lists.js";
import * as parts from "../parts.js";
import { to } from "../../lib/routes.js";
import { showCurrent, stepOnKey, stepper } from "../stepping.js";
import { armNotice, studyTrail } from "../studies.js";
import { plainTranscript, toolTranscript, usedTools } from "../transcript.js";
import { voidNotice } from "./run.js";

const {
  aside,
  badge,
  callout,
  card,
  caseLink,
  cell,
  chooser,
  datedNotice,
  empty,
  facts,
  head,
  heading,
  link,
  outcomeBadge,
  quoted,
  row,
  runLink,
  table,
} = parts;

export const title = "Case";
export const tab = "results";
export const drawn = showCurrent;

const FILTERS = [
  [undefined, "All"],
  ["wrong", "Wrong"],
  ["near_miss", "Near misses"],
];
const OF_THE_EDITION = [
  ["all_fail", "Every model fails"],
  ["disagree", "Models disagree"],
  ["not_correct", "Any model fails"],
];

async function surroundings(name) {
  const run = await get(runPath(name));
  if (run.kind === "study") return { run, study: await get(studyPath(run.edition)), tab: "studies" };
  const path = editionPath(run.edition);
  const [edition, report] = await Promise.all([get(path), get(`${path}/results`)]);
  return { run, edition, report };
}

export async function load({ run: name = "", id, family, only, by, name: slice, field, since }, _, last) {
  const around = last?.run.run === name ? last : await surroundings(name);
  const opened = (each) => getAll(`${runPath(name)}/case`, { id: each });
  const repetitions = id == null ? null : await opened(id);
  const wanted = repetitions && ((each) => each.id === repetitions[0].id);
  const list = await loadList(
    `${runPath(name)}/cases`,
    { family, only, by, name: slice, field, since },
    { kept: last?.list, wanted },
  );
  return { ...around, list, repetitions: repetitions ?? (list.items.length > 0 ? await opened(list.items[0].id) : []) };
}

const addressIn = (params) => (id) => to("case", { ...params, id });
export const onKey = (event, { list, repetitions }, params) =>
  stepOnKey(event, list, params.id ?? repetitions[0]?.id, addressIn(params));

function earlierVerdicts(verdicts) {
  const item = ({ amendment, outcome, reason }) =>
    h(
      "li",
      null,
      outcomeBadge(outcome),
      amendment > 0 ? ` at amendment ${amendment}` : " as frozen",
      reason && aside(reason),
    );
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

function fieldsTable(fields) {
  const value = (text, absent) => (text ? h("span", { class: "value" }, text) : h("span", { class: "absent" }, absent));
  const line = ({ field, expected, given, correct }) =>
    row(
      field,
      head(field || "Answer"),
      cell(value(expected, "none")),
      cell(value(given, given == null ? "not given" : "none")),
      cell(correct != null && badge(correct ? "correct" : "incorrect")),
    );
  return table("Expected and given", ["Field", "Expected", "Given", "Verdict"], fields.map(line), "compared paired");
}

const ITEM_TONES = { found: "good", misread: "bad", missed: "bad", invented: "warn" };

function listTable({ field, items }) {
  const value = (text) => (text == null ? DASH : h("span", { class: "value" }, text));
  const line = ({ outcome, expected, given, wrong_fields: wrong }, place) =>
    row(
      place,
      cell(value(expected)),
      cell(value(given)),
      cell([badge(outcome, ITEM_TONES[outcome]), wrong.length > 0 && aside(wrong.join(", "))]),
    );
  const name = field || "The list";
  return table(`${name}, item by item`, [`${name}: expected`, "Given", "Item"], items.map(line), "compared");
}

function repetitionCards(detail, _, all) {
  const { outcome, reason, stage, fixes, turns } = detail;
  // An amendment often leaves the verdict as it was.
  const earlier = detail.earlier_verdicts.filter((each) => each.outcome !== outcome || each.reason !== reason);
  const judged = outcome != null && outcome !== "fault";
  const verdict = [
    ["Reason", reason || DASH],
    ["Fixes", fixes.length > 0 ? fixes.map((fix) => [h("code", null, fix), " "]) : judged ? "none" : DASH],
    ["Points", points(detail.points)],
    ...(detail.tags.length > 0 ? [["Tags", detail.tags.join(", ")]] : []),
    // Every check is run, so none is a stop.
    ...(stage && !detail.detail.checks ? [["Stopped at", stage]] : []),
    ...(earlier.length > 0 ? earlierVerdicts(earlier) : []),
  ];
  const which = all.length > 1 && `Repetition ${detail.repetition + 1} of ${all.length}`;
  const hasFields = detail.fields.length > 0;
  const judgement = [
    hasFields && fieldsTable(detail.fields),
    detail.lists.map(listTable),
    facts(verdict, "facts verdict"),
    checksOf(detail.detail),
    judging(detail.detail),
  ];
  const verdictCard = (more) => card(which || "Verdict", [judgement, more], outcomeBadge(outcome));
  if (!usedTools(detail))
    return verdictCard(plainTranscript(turns, !hasFields && quoted("Expected answer", detail.expected), detail.prompt));
  const part = (name, children) => card(which ? `${name}: ${which.toLowerCase()}` : name, children);
  return [
    verdictCard(),
    part("Transcript", toolTranscript(turns)),
    detail.final && part("What it left", finalState(detail.final)),
    part("Reference", quoted("Reference solution", detail.expected)),
  ];
}

const subtitle = (run) => [`${run.model} · `, runLink(run.run), ` · ${machineOf(run)}`];

function filters(params, { kind }) {
  const { only, by, name, field, since } = params;
  const address = (changes) => to("case", { ...params, id: null, ...changes });
  const choices = [...FILTERS, ...(kind === "official" ? OF_THE_EDITION : [])];
  const slice = by === "label" && field ? `${field} = ${name}` : `the ${by} ${name}`;
  const narrowed = by ? `Only ${slice}. ` : since && `Only the replies that differ from those of ${since}. `;
  return [
    chooser(
      "Show",
      choices.map(([value, text]) => [text, address({ only: value }), value === only]),
    ),
    narrowed &&
      callout(narrowed, link(address({ by: null, name: null, field: null, since: null }), "Drop this filter")),
  ].map((part) => part || null);
}

function others({ run, report, study }, family, address) {
  if (study)
    return study.arms
      .filter((arm) => arm.run)
      .map((arm) => [`${arm.arm} · ${arm.run}`, address(arm.run), arm.run === run.run]);
  const asked = report.results.filter(
    (result) => run.kind === "official" && result.family === family && result.verdict !== "omitted",
  );
  return asked.map((result) => [`${result.model} · ${result.run}`, address(result.run), result.run === run.run]);
}

export function render(data, params) {
  const { run, list, repetitions, edition: record, study } = data;
  const [first] = repetitions;
  const [id, family] = first && record ? [first.base_id, first.base_family] : [first?.id, params.family];
  const choices = first ? others(data, family, (other) => to("case", { ...params, run: other, id })) : [];
  const trail = study
    ? studyTrail(study.study)
    : [
        link(to("results", { edition: run.edition }), `Edition ${run.edition}`),
        family && link(to("cases", { edition: run.edition, family }), family),
      ];
  const canAmend = first?.can_amend && run.kind !== "trial";
  const body = [
    choices.length > 1 && chooser(study ? "Arm" : "Reply of", choices),
    params.since && first && callout(caseLink(params.since, first.id, `See the earlier reply, in ${params.since}`)),
    canAmend &&
      run.kind === "official" &&
      run.void_reason == null &&
      repetitions.some((each) => each.near_miss) &&
      acceptButton(record, run.run, id),
    repetitions.map(repetitionCards),
    canAmend && correctionCard(record, id, first),
  ];
  return [
    heading(
      first ? `${study ? "Task" : "Case"} ${first.id}` : "Cases",
      [study && `${capitalised(run.purpose)} · `, subtitle(run)],
      trail,
    ),
    voidNotice(run),
    study ? armNotice(run, study) : followUpNotice(run, first && caseLink(run.against, id, "See the official reply")),
    datedNotice(record?.dated_from),
    filters(params, run),
    first
      ? stepper(
          {
            list,
            id: first.id,
            address: addressIn(params),
            label: (each) => (each.near_miss ? badge("near miss", "warn") : outcomeBadge(each.outcome)),
          },
          body,
        )
      : h("div", { class: "card" }, empty("No case to show", "None passes these filters.")),
  ];
}
