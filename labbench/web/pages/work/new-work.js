// From a spreadsheet to a race: upload it, settle how it is read, and find the best model.

import { figure } from "../../lib/format.js";
import { html, useEffect } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { go, to } from "../../lib/routes.js";
import { Alert, Aside, Card, Heading, Note } from "../../parts/layout.js";
import { Forget } from "../forgetting.js";
import { CorrectionCard } from "./correction.js";
import { Drafts } from "../review/drafts.js";
import { DraftCard } from "./drafting.js";
import { FreezeCard, useFreezing } from "./freeze.js";
import { PreviewCard } from "./preview.js";
import { isOfDocuments, Problem, ReadingCard } from "./reading.js";
import { TaskStatus, useTask, Working } from "./task.js";
import { Tries, TryCard } from "./tries.js";
import { useUpload } from "./upload.js";

export const title = "New work";
export const tab = "new";

function FileCard({ upload }) {
  const { chosen, sending, offered } = upload;
  const take = (file) => file && upload.bringIn(file.name, { file });
  function onDrop(event) {
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  }
  function onChange({ target }) {
    take(target.files[0]);
    target.value = ""; // or the same file, once corrected, could not be chosen again
  }
  const name = sending?.name ?? chosen?.file;
  const kinds = `A spreadsheet, JSON lines, or a zip with documents. Up to ${figure(useSummary().upload_mib)} MiB.`;
  const progress = sending?.progress ?? (!offered && upload.progress);
  const buttons = html`<div class="buttons">
    <button type="button" onClick=${upload.putAway}>Start afresh</button>
    <${Forget} kind="upload" name=${chosen?.upload} title=${name} then=${to("new")} />
  </div>`;
  return html`<${Card} title="1. Your cases" action=${chosen && buttons}>
    <input type="file" id="upload-file" class="unseen" onChange=${onChange} />
    <label
      class="drop ${name ? "filled" : ""}"
      for="upload-file"
      onDrop=${onDrop}
      onDragOver=${(event) => event.preventDefault()}
    >
      <strong>${name ?? "Drop a table here, or choose a file"}</strong>
      <${Aside}>${name ? "Drop a table here to take its place." : kinds}<//>
    </label>
    ${
      !name &&
      html`<${Note}>
      Each row is one case: a column with what is asked, and one for each right answer. A few hundred rows are best.
    <//>`
    }
    ${progress && html`<${Working} progress=${progress} />`}
    ${sending?.error && html`<${Alert}>${sending.error}<//>`}
    ${!offered && html`<${Problem} upload=${upload} />`}
  <//>`;
}

export function Page({ params: { draft } }) {
  const upload = useUpload();
  const { chosen, offered, isOutdated } = upload;
  const family = isOfDocuments(upload) ? null : upload.family;
  const freezing = useFreezing(chosen?.upload);
  const trying = useTask(`try ${chosen?.upload}`);

  // This address acts once. A reload must not undo what was chosen since.
  useEffect(() => {
    if (!draft) return;
    upload.bringIn(`The confirmed cases of ${draft}`, { draft });
    go(to("new"), { replace: true });
  }, [draft]);

  const Last = family?.has_other_answers ? CorrectionCard : FreezeCard;
  return html`
    <${Heading} title=${title}>From a spreadsheet of your own cases to the model that does them best.<//>
    <${FileCard} upload=${upload} />
    ${!family && freezing.record && html`<${Card} title="Freezing"><${TaskStatus} task=${freezing} /><//>`}
    ${offered && html`<${ReadingCard} key=${chosen.upload} upload=${upload} />`}
    ${
      family &&
      html`
      <${PreviewCard} family=${family} isOutdated=${isOutdated} />
      <${Last} upload=${upload} task=${freezing} />
      <${TryCard} family=${family} isOutdated=${isOutdated} task=${trying} />
    `
    }
    <${Tries} except=${family && trying.record?.task} />
    ${offered && html`<${DraftCard} upload=${upload} />`}
    <${Drafts} />
  `;
}
