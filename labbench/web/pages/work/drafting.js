// Having models draft an upload's missing answers.

import { html } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { Field, Form } from "../../parts/forms.js";
import { FoldedCard, Note } from "../../parts/layout.js";
import { TaskStatus, useEnding, useTask } from "../../parts/task.js";
import { ModelChoices, requiredModelsIn } from "./models.js";
import { isOfDocuments } from "./reading.js";

const MISSING_ANSWERS = "urn:labbench:problem:missing-answers";
const BLIND_SHARES = [["0", "none"], ...[20, 30, 50].map((percent) => [percent / 100, `${percent}% of the cases`])];

export function DraftCard({ upload }) {
  const { file, upload: id, options } = upload.chosen;
  const task = useTask(`draft ${id}`);
  useEnding(task, ({ result }) => {
    upload.change({ isEdited: false });
    go(to("draft", { name: result.edition }));
  });
  function start(values) {
    const fields = values
      .get("fields")
      .split(",")
      .map((field) => field.trim())
      .filter(Boolean);
    const blind = Number(values.get("blind"));
    return task.start("/drafts", { family: id, models: requiredModelsIn(values), fields, blind, reading: options });
  }
  const lacksAnswers = upload.problem?.type === MISSING_ANSWERS || isOfDocuments(upload);
  const isBlocked = task.isRunning || options === null;
  return html`<${FoldedCard} title="No answers yet?" keep="${id} ${lacksAnswers}" isOpenAtFirst=${lacksAnswers}>
    <${Note}>Models propose the missing answers, and you confirm them. Two models show where to look first.<//>
    <${Form} keep="draft ${file}" action="Draft the answers" isLasting isBlocked=${isBlocked} work=${start}>
      <${ModelChoices} />
      <${Field}
        label="Fields to ask for"
        name="fields"
        placeholder="supplier, date, total"
        hint="Beside the table's own columns of answers."
      />
      <${Field}
        label="To answer by yourself"
        name="blind"
        options=${BLIND_SHARES}
        hint="No model drafts these. Only they can prove a model that drafted the others."
      />
    <//>
    <${TaskStatus} task=${task} />
  <//>`;
}
