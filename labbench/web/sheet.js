// The delegation sheet: what to do with each family, and what that costs. The words follow reports/sheet.py.

import { download, editionPath } from "./api.js";
import { h } from "./dom.js";
import { queueFollowUp } from "./follow-ups.js";
import { capitalised, DASH, figure, interval, score, significant, words } from "./format.js";
import { button } from "./forms.js";
import { aside, badge, bar, card, cell, head, note, numberCell, numberColumn, runLabel, table } from "./parts.js";
import { runsOf, scoreText } from "./scores.js";

const FORMATS = { html: "HTML", md: "Markdown", csv: "CSV" };
const TONES = { delegate: "good", review: "warn", keep_with_a_person: "bad" };
const RULE =
  "Delegate: the score reaches the family's delegate_at, and its whole 95% interval meets the threshold. " +
  "Review: the criterion is met, but not that. Keep with a person: it is not met.";

function doubt({ no_interval_because: because, spans_threshold: spans, cases_to_settle: cases }) {
  if (because) return `No interval is valid, since ${because}, so the advice cannot be to delegate.`;
  if (!spans) return null;
  if (cases == null) return "It spans the threshold, and no number of cases would settle a score that equals it.";
  return `It spans the threshold; at this score, about ${figure(cases)} cases would settle it.`;
}

function scoreCell(result) {
  const { interval: ends, advice, threshold } = result;
  if (!advice) return cell(DASH);
  const span = ends && [ends.low / 100, ends.high / 100];
  return cell(
    scoreText(result),
    bar(result.score / 100, { tone: TONES[advice], mark: threshold / 100, span }),
    aside(ends && `95% interval ${interval(ends)}. `, doubt(result)),
  );
}

function errorsCell({ error_rate: rate, lost }) {
  const causes = Object.entries(lost ?? {}).filter(([, cases]) => cases > 0);
  const text = causes.map(([cause, cases]) => `${figure(cases)} to ${words(cause)}`).join(", ");
  return cell(rate ? capitalised(rate) : DASH, text && aside(`Lost ${text}`));
}

function nextCell({ run, family, next_diagnostic: set }) {
  const queue = () => queueFollowUp("/diagnostics", { run, set, families: [family] });
  return h("td", { "data-label": "Try next" }, set ? button(set, queue, `Queue the diagnostic ${set} for ${family} of ${run}`) : DASH);
}

// The report keeps runs of the same weights next to each other, and a stripe joins them.
function rowsOf(results, cellsOf) {
  const runs = runsOf(results);
  return results.map((result, index) => {
    const kin = runs.filter((other) => other.weights_hash === result.weights_hash && other.run !== result.run);
    const continued = results[index - 1]?.run === result.run;
    const label = [runLabel(result), kin.length > 0 && aside(`Same weights as ${kin.map(({ run }) => run).join(", ")}`)];
    const place = continued ? "continued" : results[index - 1]?.weights_hash === result.weights_hash ? "next-run" : "next-weights";
    return h(
      "tr",
      { "data-key": `${result.run} ${result.family}`, class: `${kin.length > 0 ? "kin" : "alone"} ${place}` },
      head(continued ? h("span", { class: "unseen" }, `${result.model}, ${result.run}`) : label),
      h("td", { "data-label": "Family" }, result.family),
      cellsOf(result),
    );
  });
}

function adviceCells(result) {
  const { advice, verdict, delegate_at: level } = result;
  const terms = advice && aside(`${capitalised(words(verdict))} · delegate at ${level}`);
  return [cell(badge(advice ?? verdict), terms), scoreCell(result), errorsCell(result), nextCell(result)];
}

function costCells(result) {
  const repair = [score(result.score), score(result.score_without_repair), figure(result.rescues), figure(result.regressions)];
  const spent = [result.seconds_per_correct, result.wh_per_correct].map(significant);
  return [
    [...repair, ...spent].map((text) => numberCell(text)),
    numberCell(significant(result.cost_per_correct), result.cost_basis && aside(result.cost_basis)),
  ];
}

function downloads(edition) {
  const save = (format) => () => download(`${editionPath(edition)}/sheet?format=${format}`, `${edition}-sheet.${format}`);
  const buttons = Object.entries(FORMATS).map(([format, name]) => button(name, save(format), `Download the sheet as ${name}`));
  return h("div", { class: "buttons" }, aside("Download"), buttons);
}

export function sheetCards({ edition, results, currency }) {
  if (results.length === 0) return null;
  const advice = ["Model", "Family", "Advice", "Score", "Errors", "Try next"];
  const figures = ["Score", "Without repair", "Rescues", "Regressions", "Seconds", "Wh", currency ?? "Cost"].map(numberColumn);
  return [
    card(
      "Delegation sheet",
      [
        table("Delegation sheet", advice, rowsOf(results, adviceCells), "sheet advice"),
        note(RULE, " A button under “Try next” queues that diagnostic, which changes nothing on this sheet."),
      ],
      downloads(edition),
    ),
    card("Repair, and cost per correct task", [
      table("Repair and cost", ["Model", "Family", ...figures], rowsOf(results, costCells), "sheet wide"),
      note("Costs include the lost cases. A dash is a figure that is not known, or a family without a correct case."),
      results.some((result) => result.tool_use) && note("Seconds leave out the time in tools."),
    ]),
  ];
}
