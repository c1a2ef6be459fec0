// Amendments: those that an edition has, and the preview that comes before a new one.

import { editionPath, post } from "./api.js";
import { h } from "./dom.js";
import { count, moment, points, score } from "./format.js";
import { button, field, form } from "./forms.js";
import * as parts from "./parts.js";

const { aside, badge, card, caseLink, cell, foldedCard, head, note, outcomeBadge, row, runLink, table } = parts;

const MOST_KEY_ROWS = 16;

function caseChange(run, { id, before, after, points_before: had, points_after: has }) {
  const change = before === after ? `${points(had)} → ${points(has)} points` : [outcomeBadge(before), " → ", outcomeBadge(after)];
  return h("div", null, caseLink(run, id), ": ", change);
}

function familyChange({ family, before, after }) {
  return h("div", null, `${family}: ${score(before.score)} `, badge(before.verdict), ` → ${score(after.score)} `, badge(after.verdict));
}

// One table for each kind of run, as everywhere.
function changesTable(kind, runs) {
  const rows = runs.filter(({ run }) => run.startsWith(kind)).map(({ run, model, edition, cases, families }) =>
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

function changes({ amendment, applied, runs }) {
  const changed = runs.filter(({ cases, families }) => cases.length + families.length > 0);
  const verdicts = count(changed.reduce((sum, { cases }) => sum + cases.length, 0), "verdict");
  const title = applied ? `Amendment ${amendment} changed` : `Nothing is stored yet. Amendment ${amendment} would change`;
  return [
    h("p", null, h("strong", null, `${title} ${verdicts}, in ${changed.length} of ${count(runs.length, "run")}.`)),
    ["official", "diagnostic", "probe"].map((kind) => changesTable(kind, changed)),
  ];
}

// The button that applies comes with the preview and goes at any edit, so only what was previewed can be applied.
function amendmentForm(edition, fields, keysOf) {
  const send = async (body) => (await post(`${editionPath(edition.dated_from ?? edition.name)}/amendments`, body)).json();
  const areaOf = (element) => element.closest(".amending").querySelector(".preview");
  const bodyOf = (values) => ({ reason: values.get("reason"), keys: keysOf(values) });

  async function preview(values, element) {
    const [area, body] = [areaOf(element), bodyOf(values)];
    const apply = async () => {
      const done = await send(body);
      area.replaceChildren(h("div", null, changes(done)));
      return `Amendment ${done.amendment} of ${done.edition} is applied.`;
    };
    area.replaceChildren();
    const found = await send({ ...body, dry_run: true });
    if (JSON.stringify(bodyOf(new FormData(element))) !== JSON.stringify(body)) return "The form has changed. Preview it again.";
    area.replaceChildren(h("div", null, changes(found), button(`Apply amendment ${found.amendment} to ${found.edition}`, apply)));
    return null;
  }

  const reason = field("Reason for the amendment", "reason", { required: true, wide: true, hint: "It is kept with the edition for good." });
  const base = edition.dated_from && ` This is a dated edition, so ${edition.dated_from} is amended, and its dated editions follow.`;
  return h(
    "div",
    { class: "amending", "data-key": edition.name, oninput: (event) => areaOf(event.target).replaceChildren() },
    form([h("p", { class: "note wide" }, "Every model's stored replies are judged again, with no inference. Earlier verdicts are kept.", base), fields, reason], "Preview", preview),
    h("div", { class: "preview", "data-own": true }),
  );
}

export function correctionCard(edition, id, expected) {
  const rows = Math.min(MOST_KEY_ROWS, expected.split("\n").length + 1);
  const key = field("Corrected key", "key", { required: true, wide: true, rows, value: expected, class: "code" });
  const correcting = amendmentForm(edition, key, (values) => ({ [id]: values.get("key") }));
  return foldedCard("Correct the answer key", `${edition.name} ${id}`, correcting);
}

export function outdatedCard(edition) {
  const judges = Object.entries(edition.outdated_judges).map(([old, now]) => `${old} → ${now}`);
  const text = `This labbench has other judges (${judges.join(", ")}). The edition takes no run until it is amended to them.`;
  return judges.length > 0 && card("The judges have changed", [h("p", { class: "callout apart" }, text), amendmentForm(edition, null, () => ({}))]);
}

export function amendmentsCard({ amendments }) {
  const item = ({ amendment, reason, created_at: at, key_hash: hash }) =>
    h("li", null, h("div", null, h("strong", null, `Amendment ${amendment}. `), reason), aside(`${moment(at)} · answer key ${hash.slice(0, 12)}`));
  const none = note("None. A wrong expected answer is corrected on its case's page.");
  return card("Amendments", amendments.length > 0 ? h("ol", { class: "items" }, amendments.map(item)) : none);
}
