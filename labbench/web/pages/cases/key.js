// A case's key: what else it accepts, how it has been amended, and the way to correct it.

import { html } from "../../lib/html.js";
import { Button } from "../../parts/actions.js";
import { Card, FoldedCard, Loaded, Note } from "../../parts/layout.js";
import { Table } from "../../parts/tables.js";
import { History, useHistory } from "./amendments.js";
import { Correction } from "./correction.js";
import { Proposal, useProposal } from "./proposal.js";
import { fieldTitle } from "./verdict.js";

function Spellings({ edition, id, spellings }) {
  const proposal = useProposal(edition);
  if (spellings.length === 0 && !proposal.proposed) return null;
  function row({ field, name, value }) {
    const removal = { rules: { [id]: [{ field, name, before: value }] } };
    const work = () => proposal.preview(removal, `Removed an accepted answer of ${id}.`);
    return html`<tr key="${field} ${value}">
      <th scope="row">${fieldTitle(field)}</th>
      <td>${value ? html`<span class="value">${value}</span>` : html`<span class="absent">none</span>`}</td>
      <td><${Button} label="Remove ${value || "none"}" changesLab=${false} work=${work}>Remove…<//></td>
    </tr>`;
  }
  const columns = ["Field", "Value", html`<td />`];
  const table = html`<${Table} label="Also accepted" class="compared rules" columns=${columns}>
    ${spellings.map(row)}
  <//>`;
  return html`<${Card} title="Also accepted">
    ${spellings.length > 0 ? table : html`<${Note}>Nothing but the expected answer.<//>`}
    <${Proposal} proposal=${proposal} />
  <//>`;
}

function AmendmentsOfCase({ edition, id }) {
  const history = useHistory(edition, id);
  const card = (entries) =>
    entries.length > 0 &&
    html`<${Card} title="Amendments of this case"><${History} edition=${edition} entries=${entries} isOfOneCase /><//>`;
  return !history.isLoading && html`<${Loaded} of=${history}>${card}<//>`;
}

// `edition` is the record of the one that is amended. With `isOfDated`, the case is of a dated repeat of it.
export function Key({ edition, detail, isOfDated }) {
  const { base_id: id, rules } = detail;
  const ofTheBase = html`<${Note}>
    This is a dated edition, so ${edition.name} is amended, and its dated editions follow.
  <//>`;
  return html`
    <${Spellings} edition=${edition} id=${id} spellings=${rules.filter(({ name }) => name === "accept")} />
    ${
      detail.can_amend &&
      html`<${FoldedCard} title="Correct the answer key" keep="${edition.name} ${id}">
        ${isOfDated && ofTheBase}<${Correction} edition=${edition} id=${id} />
      <//>`
    }
    ${edition.amendment > 0 && html`<${AmendmentsOfCase} edition=${edition} id=${id} />`}
  `;
}
