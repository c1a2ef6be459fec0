// A state as a sign and a word, so that colour only repeats them.

import { DASH, words } from "../lib/format.js";
import { html } from "../lib/html.js";

const STATES = {
  meets: ["good", "✓"],
  delegate: ["good", "✓"],
  verifies: ["good", "✓"],
  review: ["warn", "?"],
  keep_with_a_person: ["bad", "✕"],
  does_not_verify: ["bad", "✕"],
  correct: ["good", "✓"],
  confirmed: ["good", "✓"],
  disputed: ["warn", "?"],
  holds: ["good", "✓"],
  broken: ["bad", "✕"],
  near_miss: ["warn", "≈"],
  weak: ["bad", "!"],
  drift: ["warn", "!"],
  missed: ["warn", "∅"],
  fits: ["good", "✓"],
  done: ["plain", "✓"],
  does_not_meet: ["bad", "✕"],
  does_not_fit: ["bad", "✕"],
  incorrect: ["bad", "✕"],
  invalid: ["bad", "!"],
  no_delivery: ["warn", "∅"],
  out_of_context: ["warn", "»"],
  fault: ["warn", "!"],
  gone: ["bad", "!"],
  running: ["good", "▸"],
  faulted: ["warn", "!"],
  incomplete: ["plain", "…"],
  complete: ["plain", "✓"],
  unfinished: ["plain", "…"],
  awaiting_harness: ["plain", "…"],
  no_verdict_yet: ["plain", "…"],
};

// `tone` is for a state that has none of its own.
export function Badge({ state, tone = "plain" }) {
  const [ownTone, sign] = STATES[state.replaceAll(" ", "_")] ?? [tone, tone === "good" ? "✓" : DASH];
  return html`<span class="badge ${ownTone}">
    <span class="sign" aria-hidden="true">${sign}</span>${words(state)}
  </span>`;
}

export const Outcome = ({ outcome }) => html`<${Badge} state=${outcome ?? "no_verdict_yet"} />`;
