// What a model was told and what it said, turn by turn and attempt by attempt.

import { DASH, duration, figure, significant } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { Aside, Facts, Quoted } from "../../parts/layout.js";

export const messages = (told) =>
  told.map(({ role, content }) => html`<${Quoted} label="Prompt (${role})" text=${content} />`);

const reasoning = (turn) => turn.reasoning && html`<${Quoted} label="Reasoning (not judged)" text=${turn.reasoning} />`;

const rawReply = ({ content, calls }) =>
  (content || calls.length === 0) && html`<${Quoted} label="Raw reply" text=${content} absent="No reply is stored." />`;

const madeCall = ({ name, arguments: given }) =>
  html`<${Quoted} label="Call of ${name}" title=${html`Call of <code>${name}</code>`} text=${given} />`;

export const Said = ({ turn }) => html`${rawReply(turn)}${turn.calls.map(madeCall)}`;

function measured(turn) {
  const figures = [
    `finish reason ${turn.finish_reason ?? DASH}`,
    `prompt tokens ${figure(turn.prompt_tokens)}`,
    `reply tokens ${figure(turn.completion_tokens)}`,
    turn.confidence != null && `confidence ${figure(turn.confidence, 4)}`,
  ];
  return figures.filter(Boolean).join(" · ");
}

// The first turn's prompt is the case itself, which stands beside the verdict.
function plainTurn(turn, isFirst) {
  const told = html`<details class="quoted">
    <summary>What it was told this time</summary>${messages(turn.messages)}
  </details>`;
  return html`<div class="plain-turn">
    ${!isFirst && told}${reasoning(turn)}<${Said} turn=${turn} />
    <${Aside}>${measured(turn)} · time ${duration(turn.wall_seconds)}<//>
  </div>`;
}

function toolTurn(turn, index) {
  const inTools = turn.calls.length > 0 && ` · in tools ${duration(turn.tool_seconds)}`;
  const absent = turn.interrupted ? "Not carried out to its end: the attempt was interrupted." : "Not carried out.";
  const withResult = (call) => html`<div class="call columns even">
    ${madeCall(call)}<${Quoted} label="Result" text=${call.result} absent=${absent} />
  </div>`;
  return html`<li class="step">
    <div class="spread">
      <strong>Turn ${index + 1}</strong>
      <${Aside}>${measured(turn)} · generation ${duration(turn.wall_seconds)}${inTools}<//>
    </div>
    ${reasoning(turn)}${rawReply(turn)}${turn.calls.map(withResult)}
  </li>`;
}

function agentTurn({ agent, content, wall_seconds: seconds }) {
  const { usage } = agent;
  const pairs = [
    ["Version", agent.version],
    ["Exit status", agent.exit_status],
    ["Stopped at a limit", agent.stopped_at ?? "no"],
    ["Time, tools included", duration(seconds)],
    ["Input tokens", figure(usage.input_tokens)],
    ["Of them cached", figure(usage.cached_tokens)],
    ["Output tokens", figure(usage.output_tokens)],
    ["Turns", figure(usage.turns)],
    ["Cost", usage.cost_usd == null ? DASH : `${significant(usage.cost_usd)} USD`],
    ["Variables passed on", agent.environment.join(", ") || "none"],
    ["Network", agent.network ? "yes" : "no"],
    ["In a sandbox", agent.confined ? "yes" : "no"],
  ];
  return html`<li class="step">
    <strong>Outside agent</strong>
    <${Facts} pairs=${pairs} />
    <${Aside}>Tokens, turns and cost are as its runtime reported them. A dash is a figure that it did not report.<//>
    <${Quoted} label="Command line" text=${JSON.stringify(agent.command)} />
    <${Quoted} label="Output" text=${content} />
  </li>`;
}

// An attempt that follows an interrupted one is a restart. Only one that follows a finished one is a retry.
function attemptTitle(attempts, index) {
  if (attempts.length === 1) return null;
  const finished = attempts.map(([{ interrupted }]) => !interrupted);
  const retry = finished.slice(0, index).filter(Boolean).length;
  const hasRetries = finished.slice(0, -1).includes(true);
  const said = [
    retry > 0 ? `retry ${retry}` : hasRetries && finished[index] && "the official reply",
    index > 0 && !finished[index - 1] && "restarted from a clean folder",
    !finished[index] && "interrupted, so it counts in no figure",
  ];
  const kind = finished[index] ? "attempt" : "attempt heed";
  return html`<h3 class=${kind}>Attempt ${index + 1}: ${said.filter(Boolean).join(", ")}</h3>`;
}

function byAttempt(turns, draw) {
  const numbers = [...new Set(turns.map(({ attempt }) => attempt))];
  const attempts = numbers.map((number) => turns.filter(({ attempt }) => attempt === number));
  return attempts.map((attempt, index) => [attemptTitle(attempts, index), draw(attempt)]);
}

// In the kind `calls`, the calls are the answer, and none is carried out.
export const usedTools = ({ kind, turns, final }) =>
  kind !== "calls" && (final != null || turns.some(({ calls, agent }) => calls.length > 0 || agent));

export const PlainTranscript = ({ turns }) =>
  byAttempt(turns, (attempt) => attempt.map((turn) => plainTurn(turn, turn === turns[0])));

export const ToolTranscript = ({ turns }) =>
  byAttempt(
    turns,
    (attempt) => html`<ol class=${attempt[0].interrupted ? "steps interrupted" : "steps"}>
      <li class="told">${messages(attempt[0].messages)}</li>
      ${attempt.map((turn, index) => (turn.agent ? agentTurn(turn) : toolTurn(turn, index)))}
    </ol>`,
  );

// What work with tools left behind.
export function FinalState({ final: { changes, patch, problem, report } }) {
  const files = Object.entries(changes ?? {}).map(
    ([path, text]) =>
      html`<${Quoted} label="File ${path}" title=${html`File <code>${path}</code>`} text=${text} absent="Removed." />`,
  );
  return html`
    ${problem && html`<p class="callout error">It could not be recorded: ${problem}</p>`}
    ${changes && (files.length > 0 ? files : html`<p class="absent">No file was changed.</p>`)}
    ${patch != null && !problem && html`<${Quoted} label="Patch" text=${patch} />`}
    ${report && html`<${Quoted} label="The agent's report" text=${report} />`}
  `;
}
