// One batch, from the model's answers to a finished month.

import { batchPath } from "../../lib/api.js";
import { POLL_MS, useGet } from "../../lib/data.js";
import { count, figure, moment } from "../../lib/format.js";
import { html, useState } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Alert, Card, Heading, Loaded, Note } from "../../parts/layout.js";
import { Forget } from "../forgetting.js";
import { AuditsCard, Finding, useAudit } from "./audits.js";
import { isActive } from "./batches.js";
import { NextStep, reviewing } from "./next-step.js";
import { Spreadsheet } from "./spreadsheet.js";

export const title = "Batch";
export const tab = "month";

const WORKING_POLL_MS = 2000;
const TRAIL = [["Monthly work", to("month")]];

export function Page({ params: { name } }) {
  if (!name) return html`<${Alert}>This address names no batch. <a href=${to("month")}>See them all</a><//>`;
  return html`<${Batch} key=${name} name=${name} />`;
}

function Batch({ name }) {
  const [isWorked, setWorked] = useState(false);
  const batch = useGet(`${batchPath(name)}/month`, {}, { pollMs: isWorked ? WORKING_POLL_MS : POLL_MS });
  const hasJob = isActive(batch.data?.job) || isActive(batch.data?.next_pass);
  if (hasJob !== isWorked) setWorked(hasJob);
  return html`
    ${!batch.data && html`<${Heading} title=${title} trail=${TRAIL} />`}
    <${Loaded} of=${batch}>${(month) => html`<${Month} month=${month} />`}<//>
  `;
}

function Month({ month }) {
  const { batch, edition, family } = month;
  const audit = useAudit(month);
  const forget = html`<${Forget} kind="batch" name=${batch} title=${month.source} then=${to("month")} />`;
  return html`
    <${Heading} title=${month.source} trail=${TRAIL}>
      ${`${count(month.items, "item")} of ${family} for ${month.model}, as measured on `}
      <a href=${to("results", { edition, family })}>${edition}</a>${` · ${moment(month.created_at)}`}
    <//>
    <${Warnings} month=${month} />
    ${audit.data?.assurance.standing === "doubtful" && html`<${Finding} finding=${audit.data.finding} />`}
    <${NextStep} month=${month} />
    <${Counts} month=${month} />
    ${month.step !== "answer" && html`<${Spreadsheet} month=${month} /><${AuditsCard} audit=${audit} />`}
    <${Card} title="Stored items" action=${forget}>
      <${Note}>The lab keeps these items and their files, as ${batch}, until you have it forget them.<//>
    <//>
  `;
}

function Warnings({ month: { held_because, warning, remarks, step } }) {
  const ifUsed =
    step === "answer"
      ? ""
      : " If you have already used an earlier table of this batch, have its automatic rows checked.";
  return html`
    ${held_because && html`<${Alert}><strong>No item is automatic. </strong>${held_because}${ifUsed}<//>`}
    ${warning && html`<p class="callout apart" role="alert">${warning}</p>`}
    ${
      remarks.length > 0 &&
      html`<ul class="callout remarks" aria-label="Noticed while reading">
        ${remarks.map((remark) => html`<li>${remark}</li>`)}
      </ul>`
    }
  `;
}

function Counts({ month }) {
  const isAnswered = month.step !== "answer";
  function progress(status, total, waiting) {
    if (!isAnswered || total === 0) return null;
    return html`<a href=${reviewing(month, status)}>${waiting > 0 ? `${figure(waiting)} still to do` : "All done"}</a>`;
  }
  const review = progress("review", month.review, month.to_review);
  const audit = progress("audit", month.audit, month.to_audit);
  const tile = (name, tone, items, meaning, link) => html`<div class=${tone}>
    <dt>${name}</dt>
    <dd><b>${figure(items)}</b><span class="aside">${meaning}</span>${link}</dd>
  </div>`;
  return html`<${Card} title=${isAnswered ? "The items" : "The items so far"}>
    <dl class="tally">
      ${tile("Automatic", "good", month.automatic, "The model's answer is used unchecked.")}
      ${tile("Need a person", "warn", month.sent_to_review, "A person checks the model's answer.", review)}
      ${tile("Blind audit", "blind", month.audit, "Drawn at random. A person answers them unaided.", audit)}
    </dl>
  <//>`;
}
