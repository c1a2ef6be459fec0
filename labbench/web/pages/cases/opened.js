// The case that is open: its prompt beside the verdict, or all that happened in work with tools.

import { html } from "../../lib/html.js";
import { Outcome } from "../../parts/badge.js";
import { Card, Quoted } from "../../parts/layout.js";
import { Documents } from "../review/document.js";
import { Key } from "./key.js";
import { NearMissOfCase } from "./near-misses.js";
import { repetitionOf } from "./reply.js";
import { FinalState, messages, PlainTranscript, ToolTranscript, usedTools } from "./transcript.js";
import { Judgement, keyTitle } from "./verdict.js";

// The case comes first, since what stands before it is the same in every case.
function Prompt({ detail: { prompt, turns } }) {
  const before = turns[0].messages.slice(0, -1);
  const told = html`<details class="quoted">
    <summary>What it was told before the case</summary>${messages(before)}
  </details>`;
  return html`<div class="card case-prompt">
    <${Documents} label="Prompt (user)" files=${prompt} />
    ${before.length > 0 && told}
  </div>`;
}

function Repetition({ detail, which }) {
  const { turns, fields, rules, expected, kind, final } = detail;
  const outcome = html`<${Outcome} outcome=${detail.outcome} />`;
  const verdict = (more) =>
    html`<${Card} title=${which ?? "Verdict"} action=${outcome}><${Judgement} detail=${detail} />${more}<//>`;
  if (!usedTools(detail)) {
    const isKeyShown = fields.length > 0 || (kind !== "calls" && rules.length > 0);
    return verdict(html`
      ${!isKeyShown && html`<${Quoted} label=${keyTitle(kind)} text=${expected} />`}
      <${PlainTranscript} turns=${turns} />
    `);
  }
  const part = (name, content) =>
    html`<${Card} title=${which ? `${name}: ${which.toLowerCase()}` : name}>${content}<//>`;
  return html`
    ${verdict()}
    ${part("Transcript", html`<${ToolTranscript} turns=${turns} />`)}
    ${final && part("What it left", html`<${FinalState} final=${final} />`)}
    ${part("Reference", html`<${Quoted} label="Reference solution" text=${expected} />`)}
  `;
}

// `details` has an item for each repetition.
// `amended` is the record of the edition whose key it has, if that can change.
export function Opened({ run, amended, details }) {
  const [first] = details;
  const hasPrompt = !details.every(usedTools);
  const repetition = (detail) =>
    html`<${Repetition} key=${detail.repetition} detail=${detail} which=${repetitionOf(detail, details)} />`;
  return html`<div class=${hasPrompt ? "case-columns" : "view"}>
    ${hasPrompt && html`<${Prompt} detail=${first} />`}
    <div class="view">
      ${amended && html`<${NearMissOfCase} edition=${amended} run=${run} details=${details} />`}
      ${details.map(repetition)}
      ${amended && html`<${Key} edition=${amended} detail=${first} isOfDated=${amended.name !== run.edition} />`}
    </div>
  </div>`;
}
