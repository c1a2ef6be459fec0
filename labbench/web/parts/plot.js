// A small plot. Horizontal positions are percentages, so it fits any width without scaling its text.

import { figure } from "../lib/format.js";
import { html } from "../lib/html.js";

const SHAPES = {
  dot: () => html`<circle r="5" />`,
  cross: () => html`<path d="M-4.5-4.5l9 9m0-9l-9 9" />`,
  triangle: () => html`<path d="M0-6l6 10h-12z" />`,
  ring: () => html`<circle r="10" />`,
  diamond: () => html`<path d="M0-5l5 5-5 5-5-5z" />`,
};

// Round values from zero to at least `highest`.
export function ticksUpTo(highest, base = 10) {
  const power = base ** Math.floor(Math.log(Math.max(highest, 4) / 4) / Math.log(base));
  const steps = (base === 10 ? [1, 2, 5, 10] : [1, 2]).map((times) => times * power);
  const step = steps.find((size) => size * 4 >= highest);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

const symbol = (shape) => html`<g class="mark ${shape}">${SHAPES[shape]()}</g>`;
const key = (drawing, text) => html`<li><svg viewBox="-12 -12 24 24" aria-hidden="true">${drawing}</svg>${text}</li>`;

// `x` is { title, from, to, ticks: [value, text] }, `y` is { title, ticks }, and `rule` is a dashed level { y, text }.
// A mark is { x, y, shape, title }. One whose `y` is null goes in a lane of its own above the scale, named by `lane`.
// `lines` are pairs of marks to join, and `legend` has a text for each shape.
export function Plot({ label, height, x, y, rule, marks, lines = [], lane, legend }) {
  const top = lane ? 52 : 14;
  const bottom = height - 26;
  const across = (value) => `${x.to > x.from ? 2 + (96 * (value - x.from)) / (x.to - x.from) : 50}%`;
  const up = (value) =>
    value == null ? 20 : bottom - ((bottom - top) * (value - y.ticks[0])) / (y.ticks.at(-1) - y.ticks[0]);
  const level = (value, kind) => html`<line class=${kind} x1="0" x2="100%" y1=${up(value)} y2=${up(value)} />`;

  function anchor(value) {
    if (x.to > x.from && value === x.to) return "end";
    if (x.to > x.from && value === x.from) return "start";
    return "middle";
  }

  const yTick = (value) =>
    html`${level(value, "grid")}<text x="-8" y=${up(value) + 4} text-anchor="end">${figure(value)}</text>`;
  const xTick = ([value, text]) => html`
    <line class="tick" x1=${across(value)} x2=${across(value)} y1=${bottom} y2=${bottom + 5} />
    <text x=${across(value)} y=${height - 6} text-anchor=${anchor(value)}>${text}</text>
  `;
  const join = ([from, to]) =>
    html`<line class="join" x1=${across(from.x)} y1=${up(from.y)} x2=${across(to.x)} y2=${up(to.y)} />`;
  const point = (mark) =>
    html`<svg x=${across(mark.x)} y=${up(mark.y)}><title>${mark.title}</title>${symbol(mark.shape)}</svg>`;
  const used = Object.entries(legend).filter(([shape]) => marks.some((mark) => mark.shape === shape));
  return html`<figure class="plot">
    <div class="aside">${y.title}</div>
    <div class="canvas">
      <svg height=${height} role="img" aria-label=${label}>
        ${lane && html`<rect class="lane" y="6" width="100%" height="28" rx="4" /><text x="8" y="24">${lane}</text>`}
        ${y.ticks.map(yTick)}${x.ticks.map(xTick)}${rule && level(rule.y, "rule")}${lines.map(join)}${marks.map(point)}
      </svg>
    </div>
    <div class="aside across">${x.title}</div>
    <ul class="legend">
      ${used.map(([shape, text]) => key(symbol(shape), text))}
      ${rule && key(html`<line class="rule" x1="-12" x2="12" />`, rule.text)}
    </ul>
  </figure>`;
}
