// From a spreadsheet to a race: upload it, settle how it is read, and find the best model.

import { figure } from "../../lib/format.js";
import { html, useEffect } from "../../lib/html.js";
import { useSummary } from "../../lib/lab.js";
import { go, to } from "../../lib/routes.js";
import { DropZone } from "../../parts/files.js";
import { Alert, Card, Heading, Note } from "../../parts/layout.js";
import { TaskStatus, useTask, Working } from "../../parts/task.js";
import { Forget } from "../forgetting.js";
import { Drafts } from "../review/drafts.js";
import { CorrectionCard } from "./correction.js";
import { DraftCard } from "./drafting.js";
import { FreezeCard, useFreezing } from "./freeze.js";
import { PreviewCard } from "./preview.js";
import { isOfDocuments, Problem, ReadingCard } from "./reading.js";
import { Tries, TryCard } from "./tries.js";
import { useUpload } from "./upload.js";

export const title = "New work";
export const tab = "new";

function FileCard({ upload }) {
  const { chosen, sending, offered } = upload;
  const take = ([file]) => upload.bringIn(file.name, { file });
  const name = sending?.name ?? chosen?.file;
  const kinds = `A spreadsheet, JSON lines, or a zip with documents. Up to ${figure(useSummary().upload_mib)} MiB.`;
  const progress = sending?.progress ?? (!offered && upload.progress);
  const buttons = html`<div class="buttons">
    <button type="button" onClick=${upload.putAway}>Start afresh</button>
    <${Forget} kind="upload" name=${chosen?.upload} title=${name} then=${to("new")} />
  </div>`;
  return html`<${Card} title="1. Your cases" action=${chosen && buttons}>
    <${DropZone} title=${name ?? "Drop a table here, or choose a file"} isFilled=${Boolean(name)} onFiles=${take}>
      ${name ? "Drop a table here to take its place." : kinds}
    <//>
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
  const freezing = useFreezing(upload);
  const trying = useTask(`try ${chosen?.upload}`);

  // This address acts once. A reload must not undo what was chosen since.
  useEffect(() => {
    if (!draft) return;
    upload.bringIn(`The confirmed cases of ${draft}`, { draft });
    go(to("new"), { replace: true });
  }, [draft]);

  const isFreezeShown = family && !family.has_other_answers;
  const hasFreeze = freezing.isRunning || freezing.problem;
  // A change that is made during a freeze would be on the screen, and not in the edition.
  const reading = () => html`<div class=${freezing.isRunning ? "outdated" : ""} inert=${freezing.isRunning}>
    <${ReadingCard} key=${chosen.upload} upload=${upload} />
  </div>`;
  const Last = family?.has_other_answers ? CorrectionCard : FreezeCard;
  return html`
    <${Heading} title=${title}>From a spreadsheet of your own cases to the model that does them best.<//>
    <${FileCard} upload=${upload} />
    ${hasFreeze && !isFreezeShown && html`<${Card} title="Freezing"><${TaskStatus} task=${freezing} /><//>`}
    ${offered && reading()}
    ${
      family &&
      html`
      <${PreviewCard} family=${family} isOutdated=${isOutdated} />
      <${Last} upload=${upload} task=${freezing} />
      <${TryCard} family=${family} isOutdated=${isOutdated} task=${trying} />
    `
    }
    <${Tries} except=${family && trying.id} />
    ${offered && html`<${DraftCard} upload=${upload} />`}
    <${Drafts} />
  `;
}
