// One case, with the replies of two runs side by side.

import { getAll, runPath } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { Card, Loaded } from "../../parts/layout.js";
import { ReplyCard } from "../cases/reply.js";
import { Documents } from "../review/document.js";

// Both are fetched together, so that a reply never stands beside that of another case.
export function BothReplies({ pair, sides: [first, second] }) {
  const fetchCase = (side, id) => getAll(`${runPath(side.run)}/case`, { id });
  const load = () => Promise.all([fetchCase(first, pair.id_before), fetchCase(second, pair.id)]);
  const both = useData(load, [first.run, second.run, pair.id]);
  const draw = ([before, after]) => html`
    <${Card} title="Case ${after[0].id}" class="asked"><${Documents} files=${after[0].prompt} /><//>
    <div class="columns even both-replies">
      <${ReplyCard} title="Reply of ${first.name}" run=${first.run} details=${before} />
      <${ReplyCard} title="Reply of ${second.name}" run=${second.run} details=${after} />
    </div>
  `;
  return html`<${Loaded} of=${both} showLast>${draw}<//>`;
}
