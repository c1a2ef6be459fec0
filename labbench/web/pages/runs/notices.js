// What must be said first of a run that counts in no official result.

import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { RunLink } from "../../parts/links.js";

// `run` is the record of GET /runs/NAME.
export function VoidNotice({ run: { void_reason: reason } }) {
  if (reason == null) return null;
  return html`<p class="callout error"><strong>This run is void and does not count. </strong>${reason}</p>`;
}

export function FollowUpNotice({ run: { kind, against }, children }) {
  if (!against) return null;
  return html`<p class="callout apart">
    <strong>This is a ${kind}, and counts in no official result. </strong>
    It follows up <${RunLink} run=${against} />. ${children}
  </p>`;
}

// `study` is the record of GET /studies/NAME.
export function ArmNotice({ run: { run }, study: { study, smoke_runs: smokeRuns } }) {
  const label = smokeRuns.includes(run)
    ? "This is a smoke run, and does not count. "
    : "This is one arm of a study, and counts in no official result. ";
  return html`<p class="callout apart">
    <strong>${label}</strong><a href=${to("study", { study })}>See the study ${study}</a>
  </p>`;
}

// For a Heading.
export function trailOf({ kind, edition }) {
  if (kind !== "study") return [[`Edition ${edition}`, to("results", { edition })]];
  return [
    ["Studies", to("studies")],
    [`Study ${edition}`, to("study", { study: edition })],
  ];
}
