// A small plot. Horizontal positions are percentages, so it fits any width without scaling its text.

import { h, svg } from "./dom.js";
import { figure } from "../lib/format.js";

const SHAPES = {
  dot: () => svg("circle", { r: 5 }),
  cross: () => svg("path", { d: "M-4.5-4.5l9 9m0-9l-9 9" }),
  triangle: () => svg("path", { d: "M0-6l6 10h-12z" }),
  ring: () => svg("circle", { r: 10 }),
  diamond: () => svg("path", { d: "M0-5l5 5-5 5-5-5z" }),
};

// Round values from zero to at least `highest`.
export function ticksUpTo(highest, base = 10) {
  const power = base ** Math.floor(Math.log(Math.max(highest, 4) / 4) / Math.log(base));
  const step = (base === 10 ? [1, 2, 5, 10] : [1, 2]).map((times) => times * power).find((each) => each * 4 >= highest);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

const symbol = (shape) => svg("g", { class: `mark ${shape}` }, SHAPES[shape]());

// A mark whose `y` is null has no value, and goes in a lane of its own above the scale, named by `lane`.
export function plot({ label, height, x, y, rule, marks, lines = [], lane, legend }) {
  const top = lane ? 52 : 14;
  const bottom = height - 26;
  const across = (value) => `${x.to > x.from ? 2 + (96 * (value - x.from)) / (x.to - x.from) : 50}%`;
  const up = (value) => (value == null ? 20 : bottom - ((bottom - top) * value) / y.ticks.at(-1));
  const level = (value, kind) => svg("line", { class: kind, x1: 0, x2: "100%", y1: up(value), y2: up(value) });
  const anchor = (value) =>
    x.to === x.from ? "middle" : value === x.to ? "end" : value === x.from ? "start" : "middle";
  const picture = svg(
    "svg",
    { height, role: "img", "aria-label": label },
    lane && [
      svg("rect", { class: "lane", y: 6, width: "100%", height: 28, rx: 4 }),
      svg("text", { x: 8, y: 24 }, lane),
    ],
    y.ticks.map((value) => [
      level(value, "grid"),
      svg("text", { x: -8, y: up(value) + 4, "text-anchor": "end" }, figure(value)),
    ]),
    x.ticks.map(([value, text]) => [
      svg("line", { class: "tick", x1: across(value), x2: across(value), y1: bottom, y2: bottom + 5 }),
      svg("text", { x: across(value), y: height - 6, "text-anchor": anchor(value) }, text),
    ]),
    level(rule.y, "rule"),
    lines.map(([a, b]) => svg("line", { class: "join", x1: across(a.x), y1: up(a.y), x2: across(b.x), y2: up(b.y) })),
    marks.map((mark) =>
      svg("svg", { x: across(mark.x), y: up(mark.y) }, svg("title", null, mark.title), symbol(mark.shape)),
    ),
  );
  const key = (drawing, text) =>
    h("li", null, svg("svg", { viewBox: "-12 -12 24 24", "aria-hidden": "true" }, drawing), text);
  const used = Object.entries(legend).filter(([shape]) => marks.some((mark) => mark.shape === shape));
  return h(
    "figure",
    { class: "plot" },
    h("div", { class: "aside" }, y.title),
    h("div", { class: "canvas" }, picture),
    h("div", { class: "aside across" }, x.title),
    h(
      "ul",
      { class: "legend" },
      used.map(([shape, text]) => key(symbol(shape), text)),
      key(svg("line", { class: "rule", x1: -12, x2: 12 }), rule.text),
    ),
  );
}
