// Answers that models have drafted, to confirm one by one.

import { download } from "../../lib/api.js";
import { useGet } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Callout, Card, Heading, Loaded, Note } from "../../parts/layout.js";
import { Forget } from "../forgetting.js";
import { DraftState } from "./drafts.js";
import { Ending } from "./ending.js";
import { Screen, useStep } from "./screen.js";
import { draftSource } from "./sources.js";

export const title = "Drafts";
export const tab = "new";

const USE = "Use the confirmed rows";

function Remarks({ draft }) {
  const unfinished = draft.jobs.filter(({ state }) => state === "queued" || state === "running");
  const waiting = (job) =>
    html`<${Callout} key=${job.id}>
      ${job.model} has no say yet: its job is ${job.state}. ${job.message} <a href=${to("")}>See the queue</a>
    <//>`;
  const lost = draft.lost_documents.length;
  return html`
    ${unfinished.map(waiting)}
    ${draft.problem && html`<p class="callout apart"><${DraftState} draft=${draft} /> ${draft.problem}</p>`}
    ${lost > 0 && html`<${Callout}>The download lacks ${count(lost, "document")}, gone before the upgrade.<//>`}
  `;
}

function DraftEnding({ draft, source, step: { total, confirmed, first_open: firstOpen }, isWaiting }) {
  const use = confirmed > 0 && [USE, to("new", { draft: draft.name })];
  if (firstOpen === null) return html`<${Ending} title="Every case is confirmed" ways=${[use]} />`;
  if (isWaiting) {
    const begin = ["Begin without waiting", source.address(firstOpen)];
    return html`<${Ending} title="The models are drafting" ways=${[begin]}>
      <p>The first case opens here when they are done.</p>
    <//>`;
  }
  const ways = [["Go to the first open case", source.address(firstOpen)], use];
  return html`<${Ending} title="${count(total - confirmed, "case is", "cases are")} still open" ways=${ways}>
    <p>Only the cases that you confirm will count.</p>
  <//>`;
}

function Draft({ draft, id, end }) {
  const source = draftSource(draft.name);
  const isAtStart = id === undefined && !end;
  // The order is known only once the models have answered, since their disagreements come first.
  const isWaiting = isAtStart && draft.state === "drafting";
  const loaded = useStep(source, id, isWaiting);
  const ending = (step) => html`<${DraftEnding} draft=${draft} source=${source} step=${step} isWaiting=${isWaiting} />`;
  const canBeUsed = id !== undefined && loaded.lastData?.confirmed > 0;
  return html`
    <${Heading} title="Drafts for ${draft.family}" trail=${[["New work", to("new")]]}>
      Disagreements come first. Only the rows that you confirm will count.
    <//>
    <${Remarks} draft=${draft} />
    <${Screen} source=${source} loaded=${loaded} itemKey=${id} starts=${isAtStart && !isWaiting} ending=${ending} />
    <${Card} title="This draft">
      <${Note}>A key that models drafted favours them, and the results will say so.<//>
      <div class="buttons">
        ${canBeUsed && html`<a class="button" href=${to("new", { draft: draft.name })}>${USE}</a>`}
        <${Button} changesLab=${false} work=${() => download(`${source.path}/table`)}>Download the table<//>
        <${Forget} kind="draft" name=${draft.name} title=${draft.family} then=${to("new")} />
      </div>
    <//>
  `;
}

export function Page({ params: { name = "", id, end } }) {
  const draft = useGet(draftSource(name).path);
  return html`<${Loaded} of=${draft}>${(data) => html`<${Draft} draft=${data} id=${id} end=${end} />`}<//>`;
}
