// Draws the sections of a view, which the daemon has worded and laid out in views/.

import { post } from "../lib/api.js";
import { h, svg } from "./dom.js";
import { queueFollowUp } from "./follow-ups.js";
import { button } from "./forms.js";
import { aside, badge, card, link, note } from "./parts.js";
import { to } from "../lib/routes.js";

function shape({ shape: kind, style, start, end }) {
  if (kind === "band")
    return svg("rect", { class: style, x: `${start}%`, width: `${end - start}%`, y: "20%", height: "60%" });
  if (kind === "line") return svg("line", { class: style, x1: `${start}%`, x2: `${start}%`, y1: 0, y2: "100%" });
  return svg("circle", { class: style, cx: `${start}%`, cy: "50%", r: 4 });
}

async function act({ path, body }) {
  if (!path.startsWith("/jobs/")) return queueFollowUp(path, body);
  const job = await (await post(path)).json();
  return `Job ${job.id} is ${job.state}.`;
}

function text({ text: said, notes, tone, link: target, action, marks }) {
  const chart =
    marks.length > 0 && svg("svg", { class: `marks ${tone ?? ""}`, "aria-hidden": "true" }, marks.map(shape));
  const shown = tone && said ? badge(said, tone) : said;
  if (action) return button(said, () => act(action), action.label);
  return [chart, target ? link(to(target.page, target.params), shown) : shown, notes.map((each) => aside(each))];
}

const answer = ({ label, values }) =>
  h(
    "div",
    { class: `said ${label.tone}`, "data-key": label.text },
    h("h3", null, `${label.text}: ${values[0].text}`),
    label.notes.map((each) => aside(each)),
    h("p", null, values[1].text),
  );

function table({ name, columns, groups }) {
  const kind = (place) => ({ figure: "number", chart: "chart" })[columns[place].kind];
  const cell = (each, place) =>
    place ? h("td", { class: kind(place) }, text(each)) : h("th", { scope: "row" }, text(each));
  const header = h(
    "tr",
    null,
    columns.map(({ title }, place) => h("th", { scope: "col", class: kind(place) }, text(title))),
  );
  const bodies = groups.map((rows) =>
    h(
      "tbody",
      null,
      rows.map((row) => h("tr", { "data-key": row.find(({ action }) => action)?.action.label }, row.map(cell))),
    ),
  );
  const label = { "aria-label": name };
  return h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", ...label },
    h("table", { class: "drawn", ...label }, h("thead", null, header), bodies),
  );
}

function facts(found, kind) {
  const values = (each) => (each.length > 0 ? each.map((value, place) => [place > 0 && ", ", text(value)]) : "none");
  return (
    found.length > 0 &&
    h(
      "dl",
      { class: kind },
      found.map((each) =>
        h("div", null, h("dt", null, text(each.label)), h("dd", { class: "names" }, values(each.values))),
      ),
    )
  );
}

export function sectionBody({ finding, answers, intro, terms, legend, facts: listed, tables, notes }) {
  return [
    finding && h("p", { class: "finding" }, finding),
    answers.map(answer),
    facts(listed, "facts listed"),
    tables.map(table),
    legend.length > 0 &&
      h(
        "ul",
        { class: "legend" },
        legend.map((each) => h("li", null, text(each))),
      ),
    facts(terms, "facts terms"),
    intro && note(intro),
    notes.map((each) => note(each.tone ? h("span", { class: "heed" }, each.text) : text(each))),
  ].map((part) => part || null);
}

// `actions` has what goes beside a section's heading, by its id.
export const sectionCards = (sections, actions = {}) =>
  sections.map((each) => card(each.heading, sectionBody(each), actions[each.id]));
