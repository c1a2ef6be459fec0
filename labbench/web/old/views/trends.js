// Drift across dated editions: the one place where editions share a chart, and it says so.

import { get } from "../../lib/api.js";
import { h } from "../dom.js";
import { DASH, figure, machineOf, passes, score } from "../../lib/format.js";
import * as parts from "../parts.js";
import { plot } from "../plot.js";
import { to } from "../../lib/routes.js";
import { flagNotes, flags, outcomeCounts, scoreText } from "../scores.js";

const { aside, badge, callout, card, cell, chooser, empty, head, heading, link, numberCell, numberColumn, row } = parts;

export const title = "Trends";
export const tab = "trends";

const SPANS = [30, 90, 366];
const LEGEND = {
  dot: "meets",
  cross: "does not meet",
  diamond: "invalid",
  triangle: "no score",
  ring: "replies or circumstances changed",
};
const SHAPES = { meets: "dot", does_not_meet: "cross", invalid: "diamond" };

export async function load(params, summary) {
  const bases = [...new Set(summary.editions.map((edition) => edition.dated_from).filter(Boolean))];
  const [edition, last] = [params.edition ?? bases[0], Number(params.last ?? SPANS[0])];
  return { bases, edition, last, series: edition ? (await get("/dashboard/trends", { edition, last })).series : [] };
}

function picture(points) {
  const marks = points.map(({ date, result }) => ({
    x: Date.parse(date),
    y: result.score,
    shape: SHAPES[result.verdict] ?? "triangle",
    title: `${date}: ${score(result.score)}, needs ${result.threshold}, ${result.outcomes.no_delivery} no delivery`,
  }));
  const ends = [...new Set([points[0].date, points.at(-1).date])];
  const { threshold } = points[0].result;
  return plot({
    label: "Score of each dated edition. The table has the same figures.",
    height: 200,
    x: {
      title: "Dated edition",
      from: marks[0].x,
      to: marks.at(-1).x,
      ticks: ends.map((date) => [Date.parse(date), date]),
    },
    y: { title: "Score", ticks: [0, 25, 50, 75, 100] },
    rule: { y: threshold, text: `threshold, ${threshold}` },
    lane: marks.some((mark) => mark.y == null) ? " " : null,
    // No line crosses a date without a score.
    lines: marks
      .slice(1)
      .map((mark, index) => [marks[index], mark])
      .filter((pair) => pair.every((mark) => mark.y != null)),
    marks: [
      ...marks,
      ...marks
        .filter((_, index) => points[index].changes.length > 0 || points[index].drift)
        .map((mark) => ({ ...mark, shape: "ring" })),
    ],
    legend: LEGEND,
  });
}

function pointRow({ date, edition, result, replies_changed: changed, changes, against, drift }) {
  // The first point has nothing to differ from, which is not the same as no difference.
  const unchanged = changed == null ? DASH : "none";
  return row(
    edition,
    head(h("a", { class: "whole", href: to("results", { edition }) }, date), aside(parts.runLink(result.run))),
    cell(scoreText(result), " ", badge(result.verdict), aside(outcomeCounts(result)), flags(result)),
    numberCell(figure(result.generation_tokens_per_second, 1)),
    numberCell(
      changed > 0
        ? link(to("case", { run: result.run, family: result.family, since: against }), figure(changed))
        : figure(changed),
      drift && [" ", badge("drift")],
    ),
    cell(changes.length > 0 ? changes.map((change) => h("div", null, change)) : unchanged),
  );
}

const missedRow = ({ date, why }) =>
  row(`missed ${date}`, head(h("span", { class: "whole" }, date)), h("td", { colspan: 4 }, badge("missed"), " ", why));

function rowsOf({ points, missed }) {
  const byDate = new Map([
    ...points.map((each) => [each.date, pointRow(each)]),
    ...missed.map((each) => [each.date, missedRow(each)]),
  ]);
  return [...byDate.keys()]
    .sort()
    .reverse()
    .map((date) => byDate.get(date));
}

function seriesCard(series, meanings) {
  const { model, family, points } = series;
  const columns = [
    "Dated edition",
    "Score",
    numberColumn("Write tok/s"),
    numberColumn("Replies changed"),
    "Other changes",
  ];
  return card(
    `${model}: ${family}`,
    [
      h("div", { class: "columns trend" }, picture(points), parts.table("Dated editions", columns, rowsOf(series))),
      flagNotes(
        points.map((point) => point.result),
        meanings,
      ),
    ],
    aside(`${machineOf(series)} · ${passes(points[0].result.repetitions)} per date`),
  );
}

export function render({ bases, edition, last, series }, _, { summary }) {
  const hint = ["A ", link(to("schedules"), "dated schedule"), " repeats an edition every night, to show drift."];
  const nothing = h("div", { class: "card" }, empty("No dated edition has results yet", hint));
  if (!edition) return [heading(title), nothing];
  return [
    heading(
      `Trends of ${edition}`,
      "Each point is compared with the last complete night, for the same model and machine.",
    ),
    callout(
      h("strong", null, "These are dated editions. "),
      `Each date is an edition of its own that watches for drift. They are no part of ${edition}'s results.`,
    ),
    h(
      "div",
      { class: "filters" },
      bases.length > 1 &&
        chooser(
          "Base edition",
          bases.map((name) => [name, to("trends", { edition: name, last }), name === edition]),
        ),
      chooser(
        "Latest",
        SPANS.map((span) => [`${span} dates`, to("trends", { edition, last: span }), span === last]),
      ),
    ),
    series.length > 0 ? series.map((each) => seriesCard(each, summary.flags)) : nothing,
  ];
}
