// Amendments: those that an edition has, and the preview that comes before a new one.

import { download, editionPath, post, query } from "../lib/api.js";
import { h } from "./dom.js";
import { count, moment, points, score } from "../lib/format.js";
import { button, field, form } from "./forms.js";
import * as parts from "./parts.js";

const { aside, badge, card, caseLink, cell, foldedCard, head, note, outcomeBadge, row, runLink, table } = parts;

const MOST_KEY_ROWS = 16;
const MOST_CHANGES = 100;

const sendTo = async (edition, body) =>
  (await post(`${editionPath(edition.dated_from ?? edition.name)}/amendments`, body)).json();

function caseChange(run, { id, before, after, points_before: had, points_after: has }) {
  const change =
    before === after ? `${points(had)} → ${points(has)} points` : [outcomeBadge(before), " → ", outcomeBadge(after)];
  return h("div", null, caseLink(run, id), ": ", change);
}

function familyChange({ family, before, after }) {
  return h(
    "div",
    null,
    `${family}: ${score(before.score)} `,
    badge(before.verdict),
    ` → ${score(after.score)} `,
    badge(after.verdict),
  );
}

// One table for each kind of run, as everywhere.
function changesTable(kind, runs) {
  const rows = runs
    .filter(({ run }) => run.startsWith(kind))
    .map(({ run, model, edition, cases, families }) =>
      row(
        run,
        head(h("strong", null, model), aside(runLink(run), ` · edition ${edition}`)),
        cell(cases.map((each) => caseChange(run, each))),
        kind === "official" && cell(families.map(familyChange)),
      ),
    );
  const columns = [`In ${kind} runs`, "Cases", ...(kind === "official" ? ["Families"] : [])];
  return rows.length > 0 && table(`Changes in ${kind} runs`, columns, rows, kind === "official" && "middling");
}

function keyTable(label, found) {
  const line = ({ id, field: name, before, after }) =>
    row(`${id} ${name}`, head(id), cell(name || "Answer"), cell(h("del", null, before)), cell(h("ins", null, after)));
  const more = found.length > MOST_CHANGES && note(`And ${count(found.length - MOST_CHANGES, "more change")}.`);
  return (
    found.length > 0 && [
      table(
        label,
        ["Case", "Field", "Expected before", "Expected after"],
        found.slice(0, MOST_CHANGES).map(line),
        "compared",
      ),
      more,
    ]
  );
}

function changes({ amendment, applied, runs, changes: keys }) {
  const changed = runs.filter(({ cases, families }) => cases.length + families.length > 0);
  const verdicts = count(
    changed.reduce((sum, { cases }) => sum + cases.length, 0),
    "verdict",
  );
  const title = applied
    ? `Amendment ${amendment} changed`
    : `Nothing is stored yet. Amendment ${amendment} would change`;
  return [
    h("p", null, h("strong", null, `${title} ${verdicts}, in ${changed.length} of ${count(runs.length, "run")}.`)),
    keyTable("Changes to the key", keys),
    ["official", "diagnostic", "probe"].map((kind) => changesTable(kind, changed)),
  ];
}

// The button that applies comes with the preview and goes at any edit, so only what was previewed can be applied.
function amendmentForm(edition, fields, keysOf) {
  const send = (body) => sendTo(edition, body);
  const areaOf = (element) => element.closest(".amending").querySelector(".preview");
  const bodyOf = (values) => ({ reason: values.get("reason"), ...keysOf(values) });

  async function preview(values, element) {
    const [area, body] = [areaOf(element), bodyOf(values)];
    const apply = async () => {
      const done = await send({ ...body, previewed: found.token });
      area.replaceChildren(h("div", null, changes(done)));
      return `Amendment ${done.amendment} of ${done.edition} is applied.`;
    };
    area.replaceChildren();
    const found = await send({ ...body, dry_run: true });
    if (JSON.stringify(bodyOf(new FormData(element))) !== JSON.stringify(body))
      return "The form has changed. Preview it again.";
    area.replaceChildren(
      h("div", null, changes(found), button(`Apply amendment ${found.amendment} to ${found.edition}`, apply)),
    );
    return null;
  }

  const reason = field("Reason for the amendment", "reason", {
    required: true,
    wide: true,
    hint: "It is kept with the edition for good.",
  });
  const base =
    edition.dated_from &&
    ` This is a dated edition, so ${edition.dated_from} is amended, and its dated editions follow.`;
  return h(
    "div",
    { class: "amending", "data-key": edition.name, oninput: (event) => areaOf(event.target).replaceChildren() },
    form(
      [
        h(
          "p",
          { class: "note wide" },
          "Every model's replies to the corrected cases are judged again, with no inference. Earlier verdicts are kept.",
          base,
        ),
        fields,
        reason,
      ],
      "Preview",
      preview,
    ),
    h("div", { class: "preview", "data-own": true }),
  );
}

// One input for each field.
export function valueInputs(values, choices = {}) {
  const input = ([name, value], place) => {
    const isLong = value.includes("\n") || value.length > 80;
    const shape = isLong
      ? { wide: true, rows: Math.min(MOST_KEY_ROWS, value.split("\n").length + 2) }
      : { choices: choices[name] };
    return field(name || "Answer", `value-${place}`, { value, placeholder: "empty means none", ...shape });
  };
  return Object.entries(values).map(input);
}

// A browser sends line ends as CR LF.
export const typedValues = (values, typed) =>
  Object.fromEntries(
    Object.keys(values).map((name, place) => [name, typed.get(`value-${place}`).replaceAll("\r\n", "\n")]),
  );

export function correctionCard(edition, id, { expected, fields }) {
  const now = Object.fromEntries(fields.map((each) => [each.field, each.expected]));
  // Only what was edited is sent, or this page could undo what someone else has corrected since it was loaded.
  const edited = (typed) =>
    Object.fromEntries(Object.entries(typedValues(now, typed)).filter(([name, text]) => text !== now[name]));
  const rows = Math.min(MOST_KEY_ROWS, expected.split("\n").length + 1);
  const correcting =
    fields.length > 0
      ? amendmentForm(edition, valueInputs(now), (typed) => ({ values: { [id]: edited(typed) } }))
      : amendmentForm(
          edition,
          field("Corrected key", "key", { required: true, wide: true, rows, value: expected, class: "code" }),
          (typed) => ({ keys: { [id]: typed.get("key") } }),
        );
  return foldedCard("Correct the answer key", `${edition.name} ${id}`, correcting);
}

export function acceptButton(edition, run, id) {
  const accept = async () => {
    const done = await sendTo(edition, {
      accept: [`${run}:${id}`],
      reason: `Accepted the near miss of ${run} in ${id}.`,
    });
    return `Accepted for all models, as amendment ${done.amendment}.`;
  };
  const text = h(
    "span",
    null,
    h("strong", null, "A near miss. "),
    "If this answer is good enough, it counts for every model that gave it.",
  );
  return h(
    "div",
    { class: "callout spread", "data-key": `accept ${id}` },
    text,
    !edition.dated_from && button("Accept this answer", accept),
  );
}

export function outdatedCard(edition) {
  const judges = Object.entries(edition.outdated_judges).map(([old, now]) => `${old} → ${now}`);
  const text = `This labbench has other judges (${judges.join(", ")}). The edition takes no run until it is amended to them.`;
  return (
    judges.length > 0 &&
    card("The judges have changed", [
      h("p", { class: "callout apart" }, text),
      amendmentForm(edition, null, () => ({})),
    ])
  );
}

export function amendmentsCard({ name, families }, history) {
  const item = ({ amendment, reason, created_at: at, changes: keys }) =>
    h(
      "li",
      null,
      h("div", null, h("strong", null, `Amendment ${amendment}. `), reason),
      aside(moment(at)),
      keyTable(`Amendment ${amendment}`, keys),
    );
  const none = note("None. A wrong expected answer is corrected on its case's page.");
  const save = (family) =>
    button(
      families.length > 1 ? family : "The table as it stands",
      () => download(`${editionPath(name)}/table?${query({ family })}`),
      `Download the table of ${family}`,
    );
  const tables = families
    .filter(({ kind }) => ["fields", "sql", "calls", "promptfoo", "own-check"].includes(kind))
    .map((family) => save(family.name));
  const downloads = tables.length > 0 && h("div", { class: "buttons" }, aside("Download"), tables);
  return card("Amendments", history.length > 0 ? h("ol", { class: "items" }, history.map(item)) : none, downloads);
}
