// An edition's amendments, each of which can be undone, and its key as a table.

import { download, editionPath, getAll, query } from "../../lib/api.js";
import { useData, useGet } from "../../lib/data.js";
import { count, moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Card, Loaded, Note } from "../../parts/layout.js";
import { KeyChanges } from "./changes.js";
import { AmendmentForm, Proposal, UndoButton, useProposal } from "./proposal.js";

const KINDS_IN_TABLES = ["fields", "sql", "calls", "promptfoo", "own-check"];

function Entry({ edition, entry, isOfOneCase }) {
  const { amendment, reason, created_at: at, changes, cases, is_undone: isUndone } = entry;
  const proposal = useProposal(edition);
  const mayUndo = cases > 0 && !isUndone && !edition.dated_from;
  const others = isOfOneCase && cases > 1 && ` · with ${count(cases - 1, "other case")}`;
  return html`<li>
    <div class="spread">
      <div><strong>Amendment ${amendment}. </strong>${reason}<${Aside}>${moment(at)}${others}<//></div>
      ${isUndone && html`<${Badge} state="undone" />`}
      ${mayUndo && html`<${UndoButton} proposal=${proposal} amendment=${amendment} />`}
    </div>
    <${KeyChanges} label="Amendment ${amendment}" changes=${changes} />
    <${Proposal} proposal=${proposal} />
  </li>`;
}

// With a case's `id`, only the amendments that corrected it.
export const useHistory = ({ name }, id) =>
  useData(() => getAll(`${editionPath(name)}/amendments`, { case: id }), [name, id]);

export function History({ edition, entries, isOfOneCase }) {
  const item = (entry) =>
    html`<${Entry} key=${entry.amendment} edition=${edition} entry=${entry} isOfOneCase=${isOfOneCase} />`;
  return html`<ol class="items history" aria-label="Amendments">${entries.map(item)}</ol>`;
}

// `edition` is the record of GET /editions/NAME, as in Outdated.
export function Amendments({ edition }) {
  const { name, families, dated_from: base } = edition;
  const history = useHistory(edition);
  const save = ({ name: family }) => html`<${Button}
    label="Download the table of ${family}"
    changesLab=${false}
    work=${() => download(`${editionPath(name)}/table?${query({ family })}`)}
  >${families.length > 1 ? family : "The table as it stands"}<//>`;
  const tables = families.filter(({ kind }) => KINDS_IN_TABLES.includes(kind)).map(save);
  const downloads = tables.length > 0 && html`<div class="buttons"><${Aside}>Download<//>${tables}</div>`;
  const listed = (entries) =>
    entries.length > 0
      ? html`<${History} key=${name} edition=${edition} entries=${entries} />`
      : html`<${Note}>None. A wrong expected answer is corrected on its case's page.<//>`;
  const ofTheBase = html`<${Note}>
    A dated edition follows the key of <a href=${to("results", { edition: base })}>${base}</a>. Undo an amendment there.
  <//>`;
  return html`<${Card} title="Amendments" action=${downloads}>
    <${Loaded} of=${history}>${listed}<//>
    ${base && ofTheBase}
  <//>`;
}

function NewJudges({ name }) {
  const form = (edition) => html`<${AmendmentForm} edition=${edition} keep="judges of ${name}" />`;
  return html`<${Loaded} of=${useGet(editionPath(name))}>${form}<//>`;
}

export function Outdated({ edition }) {
  const judges = Object.entries(edition.outdated_judges).map(([old, now]) => `${old} → ${now}`);
  if (judges.length === 0) return null;
  const { name, dated_from: base } = edition;
  return html`<${Card} title="The judges have changed">
    <p class="callout apart">
      This labbench has other judges (${judges.join(", ")}). The edition takes no run until it is amended to them.
      ${base && ` It is a dated edition, so ${base} is amended, and its dated editions follow.`}
    </p>
    <${NewJudges} key=${name} name=${base ?? name} />
  <//>`;
}
