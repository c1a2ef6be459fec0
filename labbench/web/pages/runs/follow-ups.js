// The lists of diagnostics and probes. They never share a table with official results.

import { getAll } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { Badge } from "../../parts/badge.js";
import { Aside, Card, Loaded, Note } from "../../parts/layout.js";
import { RunLink } from "../../parts/links.js";

function Finding({ void_reason: reason, summary }) {
  if (reason != null) return html`<${Aside}><${Badge} state="void" /> ${reason}<//>`;
  if (summary.length === 0) return html`<${Aside}><${Badge} state="incomplete" /><//>`;
  return summary.map((line) => html`<${Aside}>${line}<//>`);
}

function List({ title, runs }) {
  if (runs.length === 0) return null;
  const item = (run) => html`<li key=${run.run}>
    <div><${RunLink} run=${run.run} /> · ${run.model} · ${run.purpose}</div>
    <${Finding} ...${run} />
  </li>`;
  return html`<${Card} title=${title}>
    <${Note}>They count in no official result.<//>
    <ol class="items">${runs.map(item)}</ol>
  <//>`;
}

// With `official`, only those that follow that run up.
export function FollowUps({ edition, official }) {
  const load = async (path) => (await getAll(path, { edition })).filter((run) => !official || run.against === official);
  const lists = useData(() => Promise.all(["/diagnostics", "/probes"].map(load)), [edition, official]);
  return html`<${Loaded} of=${lists}>
    ${([diagnostics, probes]) =>
      html`<${List} title="Diagnostics" runs=${diagnostics} /><${List} title="Probes" runs=${probes} />`}
  <//>`;
}
