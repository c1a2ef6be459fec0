// Results as files: a sealed publication for others, and an export for the lab itself.

import { download, editionPath, getAll, post } from "../lib/api.js";
import { useData } from "../lib/data.js";
import { moment } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Button } from "../parts/actions.js";
import { Badge } from "../parts/badge.js";
import { Checkbox, Form } from "../parts/forms.js";
import { Aside, Card, Loaded, Note } from "../parts/layout.js";

const SIGNATURES = {
  absent: "not signed",
  not_checked: "signed",
  verified: "signed",
  failed: "its signature is broken",
};

const NoMetadata = () =>
  html`<${Checkbox} name="no_metadata">Leave out the provenance (commit, platform, versions)<//>`;

// An id is the time of its making.
const madeAt = (id) => moment(id.replace(/^(....)(..)(..)T(..)(..)(..).*/, "$1-$2-$3T$4:$5:$6Z"));

function Publication({ id, edition, amendment, ok, problems, signature, artifact_sha256: hash }) {
  const terms = [
    edition == null && "edition unknown",
    amendment > 0 && `amendment ${amendment}`,
    SIGNATURES[signature],
    hash?.slice(0, 12),
  ];
  const save = () => download(`/publications/${id}`, `${edition}-publication-${id}.zip`);
  return html`<li class="spread">
    <div>
      ${madeAt(id)} <${Badge} state=${ok ? "verifies" : "does_not_verify"} />
      <${Aside}>${terms.filter(Boolean).join(" · ")}<//>
      ${problems.map((problem) => html`<${Aside}>${problem}<//>`)}
    </div>
    ${ok && html`<${Button} work=${save} changesLab=${false} label="Download the publication ${id}">Download<//>`}
  </li>`;
}

function Publications({ edition, all }) {
  // One that no longer says its edition may well be this one's.
  const own = all.filter((publication) => (publication.edition ?? edition) === edition).reverse();
  if (own.length === 0) return null;
  return html`<ol class="items" aria-label="Publications">
    ${own.map((publication) => html`<${Publication} key=${publication.id} ...${publication} />`)}
  </ol>`;
}

function Publish({ edition }) {
  const publications = useData(() => getAll("/publications"), []);
  async function publish(values) {
    await post(`${editionPath(edition)}/publications`, { no_metadata: values.has("no_metadata") });
    return "Published. Read it before you share it.";
  }
  return html`<${Card} title="Publish">
    <${Note}>
      A sealed static site of these results, without prompts, replies or answers. It stays in the lab until you
      share it.
    <//>
    <${Form} keep="publish ${edition}" action="Publish" work=${publish} isLasting>
      <div class="wide"><${NoMetadata} /></div>
    <//>
    <${Loaded} of=${publications}>${(all) => html`<${Publications} edition=${edition} all=${all} />`}<//>
  <//>`;
}

function Export({ edition }) {
  async function save(values) {
    const body = { edition: values.has("all") ? null : edition, no_metadata: values.has("no_metadata") };
    const { id } = await (await post("/exports", body)).json();
    await download(`/exports/${id}`, `labbench-export-${id}.zip`);
    return `Downloaded. The lab keeps it as exports/${id} in its home folder.`;
  }
  return html`<${Card} title="Export">
    <${Note}>For the lab's own use: detailed JSON, a summary, a chart, JUnit XML and every reply. Do not publish it.<//>
    <${Form} keep="export ${edition}" action="Export" work=${save} changesLab=${false} isLasting>
      <div class="wide"><${Checkbox} name="all">Every edition<//><${NoMetadata} /></div>
    <//>
  <//>`;
}

export const Sharing = ({ edition }) =>
  html`<div class="columns even"><${Publish} edition=${edition} /><${Export} edition=${edition} /></div>`;
