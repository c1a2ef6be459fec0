// Accepting near misses: one answer, or all of a field's.

import { editionPath, getAll } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Card, Loaded, Note } from "../../parts/layout.js";
import { Proposal, useProposal } from "./proposal.js";

const useNearMisses = (edition, run) =>
  useData(() => getAll(`${editionPath(edition)}/near-misses`, { run }), [edition, run]);

// Without `run`, it is for those of every run.
function AcceptField({ proposal, run, field: { name, field, cases } }) {
  const [chosen, whose] = run ? [`${run}:${name}`, ` of ${run}`] : [name, ""];
  const work = () => proposal.preview({ accept_fields: [chosen] }, `Accepted the near misses${whose} in ${name}.`);
  const text = `Accept all in ${run ? field : name} (${count(cases, "case")})…`;
  return html`<${Button} changesLab=${false} work=${work}>${text}<//>`;
}

function Offer({ proposal, run, id, family }) {
  const fields = (useNearMisses(run.edition, run.run).data ?? []).filter((field) => field.family === family);
  const accept = () =>
    proposal.preview({ accept: [`${run.run}:${id}`] }, `Accepted the near miss of ${run.run} in ${id}.`);
  const ofField = (field) =>
    html`<${AcceptField} key=${field.name} proposal=${proposal} run=${run.run} field=${field} />`;
  return html`<div class="callout near-miss">
    <p><strong>A near miss. </strong>If this answer is good enough, it counts for every model that gave it.</p>
    <div class="buttons">
      <${Button} changesLab=${false} work=${accept}>Accept this answer…<//>
      ${fields.filter(({ cases }) => cases > 1).map(ofField)}
    </div>
  </div>`;
}

// It stays when the answer has been accepted, to offer the undoing. `run` is the run's record.
export function NearMissOfCase({ edition, run, details }) {
  const proposal = useProposal(edition);
  const [{ base_id: id, base_family: family }] = details;
  const isOffered = run.kind === "official" && run.void_reason == null && details.some((detail) => detail.near_miss);
  return html`
    ${isOffered && html`<${Offer} proposal=${proposal} run=${run} id=${id} family=${family} />`}
    <${Proposal} proposal=${proposal} />
  `;
}

export function NearMissesOfEdition({ edition, family }) {
  const proposal = useProposal(edition);
  const listed = useNearMisses(edition.name);
  if (edition.dated_from) {
    const address = to("cases", { edition: edition.dated_from, family, only: "near_miss" });
    return html`<${Note}>
      Open a near miss to accept it, or see <a href=${address}>those of ${edition.dated_from}</a>.
    <//>`;
  }
  function card(all) {
    const fields = all.filter((field) => (family ?? field.family) === field.family);
    if (fields.length === 0 && !proposal.proposed) return null;
    const ofField = (field) => html`<${AcceptField} key=${field.name} proposal=${proposal} field=${field} />`;
    return html`<${Card} title="Accept a field's near misses">
      <${Note}>One amendment takes those of every model. You see each value before anything is stored.<//>
      ${fields.length > 0 && html`<div class="buttons">${fields.map(ofField)}</div>`}
      <${Proposal} proposal=${proposal} />
    <//>`;
  }
  return html`<${Loaded} of=${listed}>${card}<//>`;
}
