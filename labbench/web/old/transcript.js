// What a model was told and what it said, turn by turn and attempt by attempt.

import { h } from "./dom.js";
import { DASH, duration, figure, significant } from "../lib/format.js";
import { aside, facts, quoted } from "./parts.js";

// A case's own prompt, with its images and pages where they stand.
export function pictured(label, parts) {
  if (!parts.some(({ image }) => image)) return quoted(label, parts.map(({ text }) => text).join("\n\n"));
  const part = ({ text, image }, place) =>
    image ? h("img", { src: image, alt: `Image, part ${place + 1} of the prompt` }) : h("pre", { tabindex: 0 }, text);
  return h(
    "div",
    { class: "quoted pictured", role: "group", "aria-label": label },
    h("h3", null, label),
    parts.map(part),
  );
}

// The case comes first, since what stands before it is the same in every case.
function prompts({ messages }, own) {
  const shown = messages.map(({ role, content }) => quoted(`Prompt (${role})`, content));
  if (!own) return shown;
  const before =
    shown.length > 1 &&
    h("details", { class: "quoted" }, h("summary", null, "What it was told before the case"), shown.slice(0, -1));
  return [pictured("Prompt (user)", own), before];
}

const reasoning = (turn) => (turn.reasoning ? quoted("Reasoning (not judged)", turn.reasoning) : null);
const reply = (turn) => quoted("Raw reply", turn.content, "No reply is stored.");

const measured = (turn) =>
  `finish reason ${turn.finish_reason ?? DASH} · prompt tokens ${figure(turn.prompt_tokens)} · reply tokens ${figure(turn.completion_tokens)}` +
  (turn.confidence == null ? "" : ` · confidence ${figure(turn.confidence, 4)}`);

function plainTurn(turn, expected, own) {
  const said = [reasoning(turn), reply(turn), aside(`${measured(turn)} · time ${duration(turn.wall_seconds)}`)];
  return h("div", { class: "turn columns" }, h("div", null, prompts(turn, own)), h("div", null, said, expected));
}

function callOf({ name, arguments: given, result }, { interrupted }) {
  const absent = interrupted ? "Not carried out to its end: the attempt was interrupted." : "Not carried out.";
  return h(
    "div",
    { class: "call columns even" },
    quoted(["Call of ", h("code", null, name)], given),
    quoted("Result", result, absent),
  );
}

function toolTurn(turn, index) {
  const inTools = turn.calls.length > 0 ? ` · in tools ${duration(turn.tool_seconds)}` : "";
  return h(
    "li",
    { class: "step" },
    h(
      "div",
      { class: "spread" },
      h("strong", null, `Turn ${index + 1}`),
      aside(`${measured(turn)} · generation ${duration(turn.wall_seconds)}${inTools}`),
    ),
    reasoning(turn),
    (turn.content || turn.calls.length === 0) && reply(turn),
    turn.calls.map((call) => callOf(call, turn)),
  );
}

function agentTurn({ agent, content, wall_seconds: seconds }) {
  const { usage } = agent;
  const record = [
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
  return h(
    "li",
    { class: "step" },
    h("strong", null, "Outside agent"),
    facts(record),
    aside("Tokens, turns and cost are as its runtime reported them. A dash is a figure that it did not report."),
    quoted("Command line", JSON.stringify(agent.command)),
    quoted("Output", content),
  );
}

// An attempt that follows an interrupted one is a restart. Only one that follows a finished one is a retry.
function attemptLabel(attempts, index) {
  if (attempts.length === 1) return null;
  const finished = attempts.map(([{ interrupted }]) => !interrupted);
  const retry = finished.slice(0, index).filter(Boolean).length;
  const hasRetries = finished.slice(0, -1).includes(true);
  const said = [
    retry > 0 ? `retry ${retry}` : hasRetries && finished[index] && "the official reply",
    index > 0 && !finished[index - 1] && "restarted from a clean folder",
    !finished[index] && "interrupted, so it counts in no figure",
  ];
  return h(
    "h3",
    { class: finished[index] ? "attempt" : "attempt heed" },
    `Attempt ${index + 1}: ${said.filter(Boolean).join(", ")}`,
  );
}

function byAttempt(turns, draw) {
  const numbers = [...new Set(turns.map(({ attempt }) => attempt))];
  const attempts = numbers.map((number) => turns.filter(({ attempt }) => attempt === number));
  return attempts.map((attempt, index) => [attemptLabel(attempts, index), draw(attempt)]);
}

export const usedTools = ({ turns, final }) =>
  final != null || turns.some(({ calls, agent }) => calls.length > 0 || agent);

export const plainTranscript = (turns, expected, prompt) =>
  byAttempt(turns, (attempt) =>
    attempt.map((turn) => (turn === turns[0] ? plainTurn(turn, expected, prompt) : plainTurn(turn))),
  );

export const toolTranscript = (turns) =>
  byAttempt(turns, (attempt) =>
    h(
      "ol",
      { class: attempt[0].interrupted ? "steps interrupted" : "steps" },
      h("li", { class: "told" }, prompts(attempt[0])),
      attempt.map((turn, index) => (turn.agent ? agentTurn(turn) : toolTurn(turn, index))),
    ),
  );
