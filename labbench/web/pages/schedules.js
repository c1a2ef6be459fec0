// Nightly work: list, add and remove.

import { getAll, post, request } from "../lib/api.js";
import { POLL_MS, useData } from "../lib/data.js";
import { moment } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useSummary } from "../lib/lab.js";
import { Button } from "../parts/actions.js";
import { Checkbox, Field, Form, Radios, useTyped } from "../parts/forms.js";
import { Callout, Card, Empty, Facts, Heading, Loaded, Note } from "../parts/layout.js";
import { Table } from "../parts/tables.js";

export const title = "Schedules";
export const tab = "schedules";

const MODES = [
  ["fill", "Fill: queue every model that lacks a pass"],
  ["dated", "Dated: repeat the edition under each date, to watch for drift"],
];

function Firings({ firings }) {
  if (firings.length === 0) return html`<${Note}>It has not fired yet.<//>`;
  const row = ({ date, summary }) => html`<tr key=${date}>
    <th scope="row"><span class="whole">${date}</span></th>
    <td>${summary ?? "Due. It is carried out between jobs."}</td>
  </tr>`;
  const columns = ["Last firings", "What happened"];
  return html`<${Table} label="Last firings" columns=${columns} class="firings">${firings.map(row)}<//>`;
}

function Schedule({ id, edition, mode, cron, timezone, window: hours, models, next_at: next, firings, problem }) {
  async function remove() {
    if (!confirm(`Remove schedule ${id}, for ${edition}?`)) return null;
    await request(`/schedules/${id}`, { method: "DELETE" });
    return `Removed schedule ${id}. Jobs that it has queued stay in the queue.`;
  }
  const facts = [
    ["Next firing", moment(next, timezone)],
    ["When", html`<code>${cron}</code> in ${timezone}`],
    ["Window", hours ?? "any time"],
    ["Models", models.join(", ") || (mode === "fill" ? "every one that lacks a pass" : "every registered one")],
  ];
  const action = html`<${Button} work=${remove} label="Remove schedule ${id}">Remove<//>`;
  return html`<${Card} title="Schedule ${id}: ${edition}, ${mode}" action=${action}>
    ${problem && html`<${Callout}>${problem}<//>`}
    <${Facts} pairs=${facts} />
    <${Firings} firings=${firings} />
  <//>`;
}

async function add(values) {
  const names = ["edition", "mode", "cron", "timezone", "window"];
  const [edition, mode, cron, timezone, hours] = names.map((name) => values.get(name).trim());
  const body = { edition, mode, cron, timezone, window: hours || null, models: values.getAll("models") };
  const schedule = await (await post("/schedules", body)).json();
  return `Added schedule ${schedule.id}.`;
}

const Models = ({ models }) => html`<fieldset class="wide">
  <legend>Models (every registered one, if none is chosen)</legend>
  ${models.map(({ name }) => html`<${Checkbox} key=${name} name="models" value=${name}>${name}<//>`)}
  ${models.length === 0 && "No model is registered yet."}
</fieldset>`;

function NewSchedule({ models }) {
  const { edition_choices: editions } = useSummary();
  const [{ mode }] = useTyped("schedule");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = Intl.supportedValuesOf("timeZone");
  return html`<${Card} title="Add a schedule">
    <${Form} keep="schedule" action="Add schedule" work=${add}>
      <${Field} label="Edition" name="edition" required suggestions=${editions} placeholder="choose or type" />
      <${Field} label="Cron" name="cron" required value="0 22 * * *" hint="Minute, hour, day, month, weekday." />
      <${Field} label="Time zone" name="timezone" required value=${zone} suggestions=${zones} />
      <${Field} label="Window" name="window" placeholder="any time" hint="When jobs may run, as in 22:00-07:00." />
      <${Radios} legend="Mode" name="mode" options=${MODES} />
      ${mode === "dated" && html`<${Models} models=${models} />`}
    <//>
  <//>`;
}

export function Page() {
  const lists = useData(() => Promise.all([getAll("/schedules"), getAll("/models")]), [], { pollMs: POLL_MS });
  const none = html`<div class="card">
    <${Empty} title="No schedule yet">Add one to run new models overnight, or to watch an edition for drift.<//>
  </div>`;
  return html`
    <${Heading} title=${title}>Work that labbench queues by itself, at most once a day.<//>
    <${Loaded} of=${lists}>
      ${([schedules, models]) => html`
        ${schedules.map((schedule) => html`<${Schedule} key=${schedule.id} ...${schedule} />`)}
        ${schedules.length === 0 && none}
        <${NewSchedule} models=${models} />
      `}
    <//>
  `;
}
