// A task's page: the decision first, then next month's work, with the evidence and all else folded away.

import { editionPath, get } from "../../lib/api.js";
import { POLL_MS, useData, useGet } from "../../lib/data.js";
import { html, useEffect } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { useQueue, useSummary } from "../../lib/lab.js";
import { to } from "../../lib/routes.js";
import { Alert, Callout, Empty, Heading, Loaded } from "../../parts/layout.js";
import { DatedNotice } from "../../parts/links.js";
import { Outdated } from "../cases/amendments.js";
import { Audits } from "../month/audits.js";
import { NextMonth } from "../month/next-month.js";
import { FindBest } from "../work/find-best.js";
import { RunModels } from "../work/run-models.js";
import { Evidence } from "./evidence.js";
import { OtherEditions, TaskHeading } from "./heading.js";
import { More } from "./more.js";
import { Opening } from "./opening.js";
import { useWorkload, WorkloadInputs } from "./workload.js";

export const title = "Results";
export const tab = "results";

// The tab leads back to the task that was open last, unless an edition has been frozen since.
export function Page({ params }) {
  const { editions } = useSummary();
  const [last, setLast] = useKept("last task", null);
  const newest = editions.find((edition) => !edition.dated_from)?.name;
  const isLastOfUse = last && last.newest === newest && editions.some(({ name }) => name === last.edition);
  let place = { edition: newest, family: params.family };
  if (params.edition) place = params;
  else if (isLastOfUse && !params.family) place = last;
  if (place.edition) {
    const remember = (shown) => setLast({ ...shown, newest });
    return html`<${Edition} name=${place.edition} family=${place.family} params=${params} onShown=${remember} />`;
  }
  return html`
    <${Heading} title=${title} />
    <div class="card">
      <${Empty} title="No edition yet">
        Results appear once you <a href=${to("new")}>bring cases in</a> and run a model.
      <//>
    </div>
  `;
}

function Edition({ name, family, ...others }) {
  const loaded = useData(() => Promise.all([get(editionPath(name)), get("/dashboard/tasks")]), [name]);
  return html`<${Loaded} of=${loaded}>
    ${([edition, tasks]) => {
      const terms = family ? edition.families.find((one) => one.name === family) : edition.families[0];
      if (!terms) {
        const address = to("results", { edition: name });
        return html`<${Alert}>Edition ${name} has no task “${family}”. <a href=${address}>See its results</a><//>`;
      }
      const key = `${name} ${terms.name}`;
      return html`<${Task} key=${key} edition=${edition} terms=${terms} tasks=${tasks} ...${others} />`;
    }}
  <//>`;
}

function NoResults({ edition }) {
  const queue = useQueue();
  const isComing = queue && [...queue.running, ...queue.queued].some((job) => job.edition === edition);
  const coming = html`Work on it is under way. The <a href=${to("")}>Overview</a> shows what runs and what waits.`;
  return html`<${Callout}><strong>No results yet. </strong>${isComing ? coming : "This edition has no score."}<//>`;
}

// `terms` is the family's record.
function Task({ edition, terms, tasks, params, onShown }) {
  const family = terms.name;
  const workload = useWorkload({ edition, family, tasks, params });
  const place = { edition: edition.name, family };
  const loaded = useGet("/dashboard/task", { ...place, ...workload.request }, { pollMs: POLL_MS });
  useEffect(() => {
    if (!edition.dated_from) onShown(place);
  }, []);

  // While a figure is typed, the last view stays up, so that its input keeps the focus.
  const view = loaded.data ?? loaded.lastData;
  const opening = view?.opening;
  const isInUse = opening?.has_score && !edition.dated_from;
  const needsModel = !opening && !edition.dated_from;
  return html`
    <${TaskHeading} edition=${edition} terms=${terms} tasks=${tasks} />
    <${DatedNotice} edition=${edition.name} />
    ${view && html`<${OtherEditions} edition=${edition} family=${family} tasks=${tasks} hasResults=${!!opening} />`}
    <${Loaded} of=${{ ...loaded, data: view }}>
      ${() => html`
        ${
          opening
            ? html`<${Opening} opening=${opening} isStale=${loaded.isLoading}>
              <${WorkloadInputs} workload=${workload} currency=${view.currency} notes=${opening.month_notes} />
            <//>`
            : html`<${NoResults} edition=${edition.name} />`
        }
        <${Outdated} edition=${edition} />
        ${isInUse && html`<${NextMonth} run=${opening.run} family=${family} />`}
        ${isInUse && opening.has_batches && html`<${Audits} run=${opening.run} family=${family} />`}
        ${needsModel && html`<${FindBest} edition=${edition} /><${RunModels} edition=${edition} />`}
        <${Evidence} contents=${view.contents} keep="${edition.name} ${family}" />
        <${More} edition=${edition} hasResults=${!!opening} figures=${workload.request} />
      `}
    <//>
  `;
}
