// An upload with the cases of a frozen edition and other answers corrects that edition's key.

import { editionPath } from "../../lib/api.js";
import { count, figure, score } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { Button, notify } from "../../parts/actions.js";
import { Field, Form } from "../../parts/forms.js";
import { Aside, Card, Note } from "../../parts/layout.js";
import { Table } from "../../parts/tables.js";
import { TaskStatus, useEnding, useTask } from "../../parts/task.js";

const MOST_LISTED = 50;

function Changes({ amendment: { changes, runs } }) {
  const row = ({ id, field, before, after }) =>
    html`<tr><th scope="row">${id}<${Aside}>${field}<//></th><td>${before}</td><td>${after}</td></tr>`;
  const moved = runs.flatMap(({ model, families }) =>
    families.map(({ before, after }) => `${model} goes from ${score(before.score)} to ${score(after.score)}.`),
  );
  const verdicts = runs.reduce((sum, run) => sum + run.cases.length, 0);
  if (changes.length === 0) return html`<p>No answer changes. Only the task's description or rules do.</p>`;
  return html`
    <div class="bounded">
      <${Table} label="Corrected answers" columns=${["Case", "Before", "After"]} class="compared">
        ${changes.slice(0, MOST_LISTED).map(row)}
      <//>
    </div>
    ${changes.length > MOST_LISTED && html`<${Note}>And ${figure(changes.length - MOST_LISTED)} more.<//>`}
    <p>${[`This changes ${count(verdicts, "verdict")}.`, ...moved].join(" ")}</p>
  `;
}

export function CorrectionCard({ upload: { family, isOutdated, change } }) {
  const { edition, id } = family;
  const previewing = useTask(`preview of ${id}`);
  const applying = useTask(`amendment from ${id}`);
  useEnding(applying, () => {
    previewing.clear();
    change({ isEdited: false });
    go(to("results", { edition }));
    notify(`The answers of ${edition} are corrected.`);
  });

  const path = `${editionPath(edition)}/amendments/from-upload`;
  const amendment = previewing.result;
  function preview(revert) {
    applying.clear();
    return previewing.start(path, { family: id, dry_run: true, revert }, revert);
  }
  const apply = (values) =>
    applying.start(path, {
      family: id,
      reason: values.get("reason"),
      revert: previewing.about,
      previewed: amendment.token,
    });
  const isBlocked = isOutdated || previewing.isRunning || applying.isRunning;
  const wouldUndo = previewing.problem?.option === "revert";
  const again = html`<${Button} work=${() => preview(previewing.about)}>Look again<//>`;
  return html`<${Card} title="4. Correct the answers">
    <p>This table has the cases of <a href=${to("results", { edition })}>${edition}</a>, with other answers.</p>
    <${Note}>The stored replies are judged again by them, and no model is asked. To keep both, give it another name.<//>
    ${
      !amendment &&
      html`<${Form}
      keep="preview ${id}"
      action="Show what would change"
      isBlocked=${isBlocked}
      work=${() => preview(false)}
    />`
    }
    <${TaskStatus} task=${previewing} />
    ${wouldUndo && html`<${Button} work=${() => preview(true)}>Let this table undo them<//>`}
    ${
      amendment &&
      html`
      <${Changes} amendment=${amendment} />
      <${Form}
        keep="correct ${id}"
        action="Correct the answers"
        isLasting
        isBlocked=${isBlocked}
        work=${apply}
        buttons=${applying.problem && again}
      >
        <${Field} label="What was wrong" name="reason" required isWide hint="It stays on record." />
      <//>
    `
    }
    <${TaskStatus} task=${applying} />
  <//>`;
}
