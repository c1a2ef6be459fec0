// What can be done about a run: deploy it, diagnose it, probe it or void it.

import { download, post, query, runPath } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { submit } from "../../lib/jobs.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Field, Form, Radios, Subset, useTyped } from "../../parts/forms.js";
import { Card, FoldedCard, Note } from "../../parts/layout.js";

const EXAMPLES = [
  "temperature=0.7",
  "reasoning=on",
  "max_output_tokens=4096",
  "constrain_output=true",
  "kv_cache_type=q8_0",
  "retries=2",
];
const QUESTIONS = [
  ["format", "Format: are the lost cases the wrapper's fault?"],
  ["repeatability", "Repeatability: does the same request get the same answer?"],
  ["layout", "Layout: images beside their questions, or all first?"],
  ["wording", "Wording: do two wordings of an instruction differ?"],
];
const WORDING_HINT =
  "If the cases hold this text, the second takes its place. A family with instructions needs a quote from them; " +
  "without any, each wording becomes the instructions.";

function Families({ results }) {
  const names = results.filter(({ verdict }) => verdict !== "omitted").map(({ family }) => family);
  return html`<${Subset} legend="Families (all, if none is chosen)" name="families" names=${names} />`;
}

function Diagnose({ run, results }) {
  const suggestions = [...results.map((result) => result.next_diagnostic).filter(Boolean), ...EXAMPLES];
  const queue = (values) =>
    submit("/diagnostics", { run, set: values.get("set"), families: values.getAll("families") });
  return html`<${Card} title="Diagnose">
    <${Note}>Repeats this run with one variable changed, and reports what that corrects, breaks and costs.<//>
    <${Form} keep="diagnose ${run}" action="Queue the diagnostic" work=${queue} isLasting>
      <${Field} label="Change" name="set" required isWide suggestions=${suggestions} placeholder="KEY=VALUE"
        hint="One variable, such as temperature=0.7 or retries=2." />
      <${Families} results=${results} />
    <//>
  <//>`;
}

function Probe({ run, results }) {
  const keep = `probe ${run}`;
  const [{ question }] = useTyped(keep);
  const queue = (values) =>
    submit("/probes", {
      run,
      question: values.get("question"),
      wordings: [...values.getAll("first"), ...values.getAll("second")],
      families: values.getAll("families"),
      cases: Number(values.get("cases")),
    });
  const wordings = html`
    <${Field} label="First wording" name="first" rows="2" isWide hint=${WORDING_HINT} />
    <${Field} label="Second wording" name="second" rows="2" isWide />
  `;
  return html`<${Card} title="Probe">
    <${Note}>Asks a few cases in several ways, to answer a question about the bench.<//>
    <${Form} keep=${keep} action="Queue the probe" work=${queue} isLasting>
      <${Radios} legend="Question" name="question" options=${QUESTIONS} />
      ${question === "wording" && wordings}
      <${Families} results=${results} />
      <${Field} label="Most cases from each family" name="cases" type="number" required min="1" value="20" />
    <//>
  <//>`;
}

function Capacity({ run, results }) {
  const queue = (values) =>
    submit("/probes", {
      run,
      question: "capacity",
      users: values.get("users").split(",").map(Number),
      families: values.getAll("families"),
    });
  return html`<${Card} title="How many people it serves">
    <${Note}>Sends its own cases from several users at once, and times them.<//>
    <${Form} keep="capacity ${run}" action="Queue the capacity probe" work=${queue} isLasting>
      <${Field} label="Users at once" name="users" required isWide value="1, 2, 5" pattern=" *[0-9]+( *, *[0-9]+)* *" />
      <${Families} results=${results} />
    <//>
  <//>`;
}

function Deploy({ run, results }) {
  function recipe({ family }) {
    const save = () => download(`${runPath(run)}/recipe?${query({ family })}`);
    return html`<${Button} key=${family} work=${save} changesLab=${false}>Recipe for ${family}<//>`;
  }
  return html`<${Card} title="Tune or deploy">
    <${Note}>A recipe has the launch command, the exact request, the gate and a small client.<//>
    <div class="buttons">${results.filter(({ score, tool_use: tools }) => score != null && !tools).map(recipe)}</div>
    <p><a href=${to("tune", { run })}>Look for better settings</a></p>
  <//>`;
}

export const FollowUpForms = (about) => html`<div class="columns even">
  <${Deploy} ...${about} /><${Capacity} ...${about} /><${Diagnose} ...${about} /><${Probe} ...${about} />
</div>`;

export function VoidForm({ run }) {
  async function makeVoid(values) {
    await post(`${runPath(run)}/void`, { reason: values.get("reason") });
    scrollTo(0, 0); // where the page says so
  }
  return html`<${FoldedCard} title="Void this run" keep=${run}>
    <${Note}>
      It stays listed with your reason, counts no more, and frees its place for a new pass. This cannot be undone.
    <//>
    <${Form} keep="void ${run}" action="Void ${run}" work=${makeVoid}>
      <${Field} label="Reason for voiding" name="reason" required isWide />
    <//>
  <//>`;
}
