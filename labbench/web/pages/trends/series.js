// One model's dated repeats of one family: what they mean for its advice, a picture, and each night.

import { DASH, figure, machineOf, passes, score, words } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Card, Note } from "../../parts/layout.js";
import { RunLink } from "../../parts/links.js";
import { Plot } from "../../parts/plot.js";
import { numberColumn, Table } from "../../parts/tables.js";

const SHAPES = { delegate: "dot", review: "triangle", keep_with_a_person: "cross" };
const LEGEND = {
  dot: "delegate",
  triangle: "review",
  cross: "keep with a person",
  diamond: "no advice",
  ring: "replies or circumstances changed",
};
const COLUMNS = [
  "Date",
  "Score and advice",
  numberColumn("Replies changed"),
  numberColumn("Write tok/s"),
  "Other changes",
];

// The first night has none before it, so it is held against the base edition's run.
function changeOf({ against, replies_changed: replies, from_base: base }) {
  if (against) return { against, replies };
  return base && { against: base.run, replies: base.replies_changed, isFromBase: true };
}

// The scale starts below the lowest score, since a fall of five points can cost the advice.
function scoreTicks(scores) {
  const step = [5, 10, 25].find((size) => 100 - 4 * size < Math.min(...scores)) ?? 25;
  return [4, 3, 2, 1, 0].map((steps) => 100 - steps * step);
}

function Picture({ points }) {
  const marks = points.map(({ date, result }) => ({
    x: Date.parse(date),
    y: result.score,
    shape: SHAPES[result.advice] ?? "diamond",
    title: `${date}: ${score(result.score)}, ${words(result.advice ?? result.verdict)}`,
  }));
  const hasChanged = (point) => point.changes.length > 0 || changeOf(point)?.replies > 0;
  const rings = marks.filter((_, place) => hasChanged(points[place])).map((mark) => ({ ...mark, shape: "ring" }));
  const pairs = marks.slice(1).map((mark, place) => [marks[place], mark]);
  const ends = [...new Set([points[0].date, points.at(-1).date])];
  const { threshold } = points[0].result;
  return html`<${Plot}
    label="Score of each dated edition. The table has the same figures."
    height=${200}
    x=${{ title: "", from: marks[0].x, to: marks.at(-1).x, ticks: ends.map((date) => [Date.parse(date), date]) }}
    y=${{ title: "Score", ticks: scoreTicks([threshold, ...marks.flatMap((mark) => mark.y ?? [])]) }}
    rule=${{ y: threshold, text: `threshold, ${threshold}` }}
    lane=${marks.some((mark) => mark.y == null) ? "no score" : null}
    lines=${pairs.filter((pair) => pair.every((mark) => mark.y != null))}
    marks=${[...marks, ...rings]}
    legend=${LEGEND}
  />`;
}

const Flag = ({ name }) => html`<span class="flag">⚑ ${words(name)}</span>`;

function Outcomes({ result }) {
  if (result.verdict === "omitted") return `lacks ${result.lacks.join(" and ")}`;
  const { correct, no_delivery, ...others } = result.outcomes;
  const rest = Object.entries({ ...others, not_asked: result.not_asked }).filter(([, cases]) => cases > 0);
  const kind = (name, cases) => (name === "no_delivery" && cases > 0 ? "whole heed" : "whole");
  return [["correct", correct], ["no_delivery", no_delivery], ...rest].map(([name, cases], place) => [
    place > 0 && " · ",
    html`<span class=${kind(name, cases)}>${figure(cases)} ${words(name)}</span>`,
  ]);
}

function Changed({ series, point }) {
  const change = changeOf(point);
  if (!change?.replies) return figure(change?.replies);
  const { edition, family } = series;
  const address = to("compare", { edition, run: change.against, other: point.result.run, family, only: "changed" });
  return html`
    <a href=${address} title="See the old and new replies">${figure(change.replies)}</a>
    ${point.drift && html` <${Badge} state="drift" />`}
    ${change.isFromBase && html`<${Aside}>since ${edition}<//>`}
  `;
}

function Night({ series, point }) {
  const { date, edition, result, changes } = point;
  // The first night has nothing to differ from, which is not the same as no difference.
  const unchanged = point.against ? "none" : DASH;
  const hasGate = result.gate && result.advice !== "delegate";
  const state = result.advice ?? (result.score == null ? result.verdict : "no_advice");
  const flags = result.flags.map((name) => html`<${Flag} name=${name} />`);
  return html`<tr>
    <th scope="row">
      <a class="whole" href=${to("results", { edition })}>${date}</a>
      <${Aside}><${RunLink} run=${result.run} /><//>
    </th>
    <td>
      <b>${score(result.score)}</b> <${Badge} state=${state} />
      ${hasGate && html` <span class="aside whole">${Math.floor(100 * result.automatic_share + 1e-9)}% alone</span>`}
      ${point.from_base?.earns_less && html` <span class="aside whole heed">less than at first</span>`}
      <${Aside}><${Outcomes} result=${result} /><//>
      ${flags.length > 0 && html`<div class="flags">${flags}</div>`}
    </td>
    <td class="number"><${Changed} series=${series} point=${point} /></td>
    <td class="number">${figure(result.generation_tokens_per_second, 1)}</td>
    <td>${changes.length > 0 ? changes.map((change) => html`<div>${change}</div>`) : unchanged}</td>
  </tr>`;
}

const Missed = ({ date, why }) =>
  html`<tr><th scope="row" class="whole">${date}</th><td colspan="4"><${Badge} state="missed" /> ${why}</td></tr>`;

export function SeriesCard({ series, finding }) {
  const { model, family, points, missed } = series;
  const meanings = useSummary().flags;
  const rows = new Map([
    ...points.map((point) => [point.date, html`<${Night} key=${point.date} series=${series} point=${point} />`]),
    ...missed.map((night) => [night.date, html`<${Missed} key=${night.date} ...${night} />`]),
  ]);
  const latestFirst = [...rows.keys()].sort().reverse();
  const flags = [...new Set(points.flatMap((point) => point.result.flags))];
  const replies = finding.link && to(finding.link.page, finding.link.params);
  const about = html`<${Aside}>${machineOf(series)} · ${passes(points[0].result.repetitions)} per date<//>`;
  return html`<${Card} title="${model}: ${family}" action=${about}>
    <div class="said ${finding.tone}">
      <p>${finding.text}</p>
      ${replies && html`<p><a href=${replies}>See the old and new replies</a></p>`}
    </div>
    <div class="columns trend">
      <${Picture} points=${points} />
      <${Table} label="Dated editions" columns=${COLUMNS}>${latestFirst.map((date) => rows.get(date))}<//>
    </div>
    <${Note}>Replies are compared with those of the last complete night.<//>
    ${flags.map((name) => html`<${Note}><${Flag} name=${name} /> ${meanings[name]}<//>`)}
  <//>`;
}
