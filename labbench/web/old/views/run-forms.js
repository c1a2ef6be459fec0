// What can be done about a run: diagnose it, probe it or void it.

import { download, post, query, runPath } from "../../lib/api.js";
import { h } from "../dom.js";
import { queueFollowUp } from "../follow-ups.js";
import { button, choice, field, form, subset } from "../forms.js";
import { card, foldedCard, link, note } from "../parts.js";
import { to } from "../../lib/routes.js";

const EXAMPLES = [
  "temperature=0.7",
  "reasoning=on",
  "max_output_tokens=4096",
  "constrain_output=true",
  "kv_cache_type=q8_0",
  "retries=2",
];
const QUESTIONS = {
  format: "Format: are the lost cases the wrapper's fault?",
  repeatability: "Repeatability: does the same request get the same answer?",
  layout: "Layout: images beside their questions, or all first?",
  wording: "Wording: do two wordings of an instruction differ?",
};

function diagnoseCard(run, results, families) {
  const choices = [...results.map((result) => result.next_diagnostic).filter(Boolean), ...EXAMPLES];
  const change = field("Change", "set", {
    required: true,
    wide: true,
    choices,
    placeholder: "KEY=VALUE",
    hint: "One variable, such as temperature=0.7 or retries=2.",
  });
  const queue = (values) =>
    queueFollowUp("/diagnostics", { run, set: values.get("set"), families: values.getAll("families") });
  return card("Diagnose", [
    note("Repeats this run with one variable changed, and reports what that corrects, breaks and costs."),
    form([change, families()], "Queue the diagnostic", queue),
  ]);
}

function probeCard(run, families) {
  const questions = Object.entries(QUESTIONS).map(([name, text]) =>
    choice("radio", "question", name, text, name === "format"),
  );
  const fields = [
    h("fieldset", { class: "questions wide" }, h("legend", null, "Question"), questions),
    h(
      "div",
      { class: "wording-only wide" },
      field("First wording", "first", {
        rows: 2,
        hint: "If the cases hold this text, the second takes its place. A family with instructions needs a quote from them; without any, each wording becomes the instructions.",
      }),
      field("Second wording", "second", { rows: 2 }),
    ),
    families(),
    field("Most cases from each family", "cases", { type: "number", required: true, min: 1, value: 20 }),
  ];
  const queue = (values) => {
    const question = values.get("question");
    const wordings = question === "wording" ? [values.get("first"), values.get("second")] : [];
    return queueFollowUp("/probes", {
      run,
      question,
      wordings,
      families: values.getAll("families"),
      cases: Number(values.get("cases")),
    });
  };
  return card("Probe", [
    note("Asks a few cases in several ways, to answer a question about the bench."),
    form(fields, "Queue the probe", queue),
  ]);
}

function capacityCard(run, families) {
  const users = field("Users at once", "users", {
    required: true,
    wide: true,
    value: "1, 2, 5",
    pattern: " *[0-9]+( *, *[0-9]+)* *",
  });
  const queue = (values) =>
    queueFollowUp("/probes", {
      run,
      question: "capacity",
      users: values.get("users").split(",").map(Number),
      families: values.getAll("families"),
    });
  return card("How many people it serves", [
    note("Sends its own cases from several users at once, and times them."),
    form([users, families()], "Queue the capacity probe", queue),
  ]);
}

function deployCard(run, results) {
  const save = ({ family }) =>
    button(`Recipe for ${family}`, () => download(`${runPath(run)}/recipe?${query({ family })}`));
  return card("Tune or deploy", [
    note("A recipe has the launch command, the exact request, the gate and a small client."),
    h("div", { class: "buttons" }, results.filter(({ score, tool_use: tools }) => score != null && !tools).map(save)),
    h("p", null, link(to("tune", { run }), "Look for better settings")),
  ]);
}

export function followUpForms({ run, results }) {
  const names = results.filter(({ verdict }) => verdict !== "omitted").map(({ family }) => family);
  const families = () => subset("Families (all, if none is chosen)", "families", names);
  return h(
    "div",
    { class: "columns even", "data-key": run },
    deployCard(run, results),
    capacityCard(run, families),
    diagnoseCard(run, results, families),
    probeCard(run, families),
  );
}

export function voidCard({ run }) {
  const reason = field("Reason for voiding", "reason", { required: true, wide: true });
  const makeVoid = async (values) => {
    await post(`${runPath(run)}/void`, { reason: values.get("reason") });
    scrollTo(0, 0); // where the page says so
  };
  return foldedCard("Void this run", run, [
    note(
      "It stays listed with your reason, counts no more, and frees its place for a new pass. This cannot be undone.",
    ),
    form(reason, `Void ${run}`, makeVoid),
  ]);
}
