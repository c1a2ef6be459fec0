// One case in one run, beside the others that pass the same filter.

import { editionPath, get, runPath, studyPath } from "../../lib/api.js";
import { useData, useList } from "../../lib/data.js";
import { capitalised, machineOf } from "../../lib/format.js";
import { html, useLayoutEffect, useMemo } from "../../lib/html.js";
import { currentRoute, go, to } from "../../lib/routes.js";
import { Badge, Outcome } from "../../parts/badge.js";
import { useTab } from "../../parts/frame.js";
import { Alert, Callout, Chooser, Empty, Heading, Loaded } from "../../parts/layout.js";
import { CaseLink, DatedNotice, RunLink } from "../../parts/links.js";
import { Stepper, useStepping } from "../../parts/stepping.js";
import { ArmNotice, FollowUpNotice, trailOf, VoidNotice } from "../runs/notices.js";
import { Opened } from "./opened.js";
import { useCase } from "./reply.js";

export const title = "Case";
export const tab = "results";

const FILTERS = [
  [undefined, "All"],
  ["wrong", "Wrong"],
  ["near_miss", "Near misses"],
];
const OF_THE_EDITION = [
  ["all_fail", "Every model fails"],
  ["disagree", "Models disagree"],
  ["not_correct", "Any model fails"],
];

async function surroundingsOf(name) {
  const run = await get(runPath(name));
  if (run.kind === "study") return { run, study: await get(studyPath(run.edition)) };
  const path = editionPath(run.edition);
  const [edition, { results }] = await Promise.all([get(path), get(`${path}/results`)]);
  const base = edition.dated_from ? await get(editionPath(edition.dated_from)) : edition;
  // A trial asks practice cases, which are corrected in the family's files.
  return { run, results, amended: run.kind === "trial" ? null : base };
}

function Filters({ params, kind }) {
  const { only, by, name, field, since } = params;
  const address = (changes) => to("case", { ...params, id: null, ...changes });
  const filters = [...FILTERS, ...(kind === "official" ? OF_THE_EDITION : [])];
  const choices = filters.map(([value, text]) => [text, address({ only: value }), value === only]);
  const slice = by === "label" && field ? `${field} = ${name}` : `the ${by} ${name}`;
  const narrowed = by ? `Only ${slice}. ` : since && `Only the replies that differ from those of ${since}. `;
  const unfiltered = address({ by: null, name: null, field: null, since: null });
  return html`<div class="view case-filters">
    <${Chooser} label="Show" choices=${choices} />
    ${narrowed && html`<${Callout}>${narrowed}<a href=${unfiltered}>Drop this filter</a><//>`}
  </div>`;
}

// The other runs that were asked this case.
function Others({ around: { run, results, study }, detail, params }) {
  const wasAsked = ({ family, verdict }) => family === detail.base_family && verdict !== "omitted";
  const others = study ? study.arms.filter((arm) => arm.run) : run.kind === "official" ? results.filter(wasAsked) : [];
  const choice = (other) => [
    `${study ? other.arm : other.model} · ${other.run}`,
    to("case", { ...params, run: other.run, id: detail.id }),
    other.run === run.run,
  ];
  if (others.every((other) => other.run === run.run)) return null;
  return html`<${Chooser} label=${study ? "Arm" : "Reply of"} choices=${others.map(choice)} />`;
}

const label = ({ near_miss: isNear, outcome }) =>
  isNear ? html`<${Badge} state="near_miss" />` : html`<${Outcome} outcome=${outcome} />`;

function Cases({ around, params }) {
  const { run, study, amended } = around;
  const { family, only, by, name, field, since } = params;
  useTab(study ? "studies" : null);
  const isWanted = (item) => [item.id, item.id.replace(`${item.family}/`, "")].includes(params.id);
  const wanted = params.id == null ? null : isWanted;
  const list = useList(`${runPath(run.run)}/cases`, { family, only, by, name, field, since }, { wanted });
  const address = (id) => to("case", { ...params, id });

  // The address names the open case, so that it stays open when an amendment or a job changes the list.
  const id = params.id ?? list.data?.items[0]?.id;
  useLayoutEffect(() => {
    const isStillHere = JSON.stringify(currentRoute().params) === JSON.stringify(params);
    if (params.id == null && id != null && isStillHere) go(address(id), { replace: true });
  }, [id, params]);

  const opened = useCase(run.run, id);
  const [first] = (opened.isLoading ? opened.lastData : opened.data) ?? [];
  const stepping = useStepping({ list, id: opened.data?.[0]?.id ?? id, address });

  const ownFamily = study ? null : (first?.base_family ?? family);
  const trail = [
    ...trailOf(run),
    ...(ownFamily ? [[ownFamily, to("cases", { edition: run.edition, family: ownFamily })]] : []),
  ];
  const official = first && html`<${CaseLink} run=${run.against} id=${first.base_id}>See the official reply<//>`;
  const earlier = ({ id: named }) =>
    html`<${Callout}><${CaseLink} run=${since} id=${named}>See the earlier reply, in ${since}<//><//>`;
  const body = (details) =>
    details.length > 0 &&
    html`
      <${Others} around=${around} detail=${details[0]} params=${params} />
      ${since && earlier(details[0])}
      <${Opened} key=${details[0].id} run=${run} amended=${amended} details=${details} />
    `;
  // A held key moves the list's mark at every step, and must not draw the open case again.
  const content = useMemo(
    () => html`<${Loaded} of=${opened} showLast>${body}<//>`,
    [opened.data, opened.error, opened.isLoading, around, params],
  );
  const none = () => html`<div class="card"><${Empty} title="No case to show">None passes these filters.<//></div>`;
  return html`
    <${Heading} title=${first ? `${study ? "Task" : "Case"} ${first.id}` : "Cases"} trail=${trail}>
      ${study && `${capitalised(run.purpose)} · `}${run.model} · <${RunLink} run=${run.run} /> · ${machineOf(run)}
    <//>
    <${VoidNotice} run=${run} />
    ${study ? html`<${ArmNotice} run=${run} study=${study} />` : html`<${FollowUpNotice} run=${run}>${official}<//>`}
    <${DatedNotice} edition=${run.edition} />
    <${Filters} params=${params} kind=${run.kind} />
    ${id == null && html`<${Loaded} of=${list}>${none}<//>`}
    ${id != null && list.error && html`<${Alert}>${list.error.message}<//>`}
    ${id != null && html`<${Stepper} stepping=${stepping} label=${label}>${content}<//>`}
  `;
}

export function Page({ params }) {
  const name = params.run ?? "";
  const cases = (around) => html`<${Cases} key=${name} around=${around} params=${params} />`;
  return html`<${Loaded} of=${useData(() => surroundingsOf(name), [name])}>${cases}<//>`;
}
