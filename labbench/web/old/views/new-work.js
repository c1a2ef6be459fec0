// From a spreadsheet to a frozen edition: upload it, settle how it is read, try a few cases, and freeze.

import { getAll, upload, work } from "../../lib/api.js";
import { h, redraw } from "../dom.js";
import { count, figure, progressText } from "../../lib/format.js";
import { field, form, notify } from "../forms.js";
import { aside, bar, callout, card, facts, foldedCard, heading, link, note, outcomeBadge, quoted } from "../parts.js";
import { to } from "../../lib/routes.js";
import { pictured } from "../transcript.js";
import { chosenModels, modelChoices } from "./picking.js";
import { optionsFrom, questionFor, readingControls } from "./upload-options.js";

export const title = "New work";
export const tab = "new";

const MISSING_ANSWERS = "urn:labbench:problem:missing-answers";
const MIB = 1024 * 1024;

// It outlives the view, so that a look at another page loses nothing. `found` is a family, or the problem with it.
let now = {};
let known = { readings: [], mostMib: Infinity };

export async function load(_, summary) {
  const [drafts, readings] = await Promise.all([getAll("/drafts"), getAll("/families")]);
  known = { readings, mostMib: summary.upload_mib };
  return { drafts };
}

async function read(source, options, shown = {}) {
  const mine = (now = {
    ...now,
    ...shown,
    options,
    error: null,
    tried: null,
    progress: { phase: "sending", detail: "" },
  });
  const values = new FormData();
  for (const [name, value] of Object.entries({ ...source, ...options }))
    for (const each of [value].flat()) values.append(name, each);
  const show = (progress) => {
    mine.progress = progress;
    redraw();
  };
  redraw();
  try {
    mine.found = await upload(values, show);
  } catch (error) {
    mine.found = { ...mine.found, id: null, option: null, type: null, ...error.problem };
    mine.error = error.message;
  }
  show(null);
}

// `version` makes the controls anew, where their values come from elsewhere than the reader's typing.
export function bringIn(file) {
  if (!file) return;
  now = { file: file.name, version: performance.now(), options: {} };
  if (file.size > known.mostMib * MIB) {
    now.error = `${file.name} has more than ${figure(known.mostMib)} MiB, which is the limit. Split it into smaller files.`;
    return redraw();
  }
  const earlier = known.readings.find(({ name }) => name === file.name.replace(/\.[^.]*$/, ""));
  read({ file }, earlier?.reading ?? {}, { like: earlier?.name });
}

function dropCard() {
  const ondrop = (event) => {
    event.preventDefault();
    bringIn(event.dataTransfer.files[0]);
  };
  const onchange = ({ target }) => {
    bringIn(target.files[0]);
    target.value = ""; // or the same file, once corrected, could not be chosen again
  };
  const input = h("input", { type: "file", id: "field-file", class: "unseen", onchange });
  const zone = h(
    "label",
    { class: "drop", for: "field-file", ondrop, ondragover: (event) => event.preventDefault() },
    h("strong", null, now.file ?? "Drop a table here, or choose a file"),
    aside(`A spreadsheet, JSON lines, or a zip of one with its attachments. Up to ${figure(known.mostMib)} MiB.`),
  );
  const progress = !now.found?.upload && now.progress;
  return card("1. Your cases", [
    input,
    zone,
    !now.file &&
      note(
        "Each row is one task: a column with what is asked, and one for each right answer. About 100 rows settle most questions.",
      ),
    h(
      "div",
      { class: "working", role: "status" },
      progress && [progressText(progress), bar(progress.total ? progress.done / progress.total : null)],
    ),
    now.error && !now.found?.upload && h("p", { class: "callout error", role: "alert" }, now.error),
  ]);
}

function readingCard({ found, options, error, version, like, progress }) {
  const again = (values) => void read({ upload: found.upload }, optionsFrom(values, found.titles));
  const question = error && questionFor(found.option);
  const takeOver = ({ target }) => {
    const earlier = known.readings.find(({ name }) => name === target.value);
    read({ upload: found.upload }, earlier?.reading ?? {}, { like: earlier?.name, version: performance.now() });
  };
  const earlier = [["", "nothing: these are new"], ...known.readings.map(({ name }) => [name, name])];
  // Columns are chosen together, and everything else takes effect as it is changed.
  const onchange = ({ target }) => target.name.startsWith("role-") || target.form.requestSubmit();
  return card(
    "2. How it is read",
    [
      error &&
        h(
          "div",
          { class: question ? "callout" : "callout error", role: "alert" },
          question && h("strong", null, question),
          h("div", { class: question && "aside" }, error),
        ),
      known.readings.length > 0 &&
        h(
          "div",
          { class: "fields", "data-key": version },
          field("These are more cases of", "like", { options: earlier, value: like, onchange: takeOver }),
        ),
      h(
        "div",
        { class: "reading", "data-key": `reading ${version}`, onchange },
        form(readingControls(found, options), "Read it again", again),
      ),
    ],
    h("span", { class: "aside", role: "status" }, progress && progressText(progress)),
  );
}

function previewCard({ cases, remarks, warnings, preview }) {
  const one = ({ id, prompt, values, expected }) => {
    const pairs = Object.entries(values).map(([name, value]) => [
      name ? `Expected ${name}` : "Expected",
      value || "none",
    ]);
    return h(
      "li",
      null,
      pictured(`Case ${id}`, prompt),
      pairs.length > 0 ? facts(pairs) : quoted("Expected", expected),
    );
  };
  const system = preview[0].messages.filter(({ role }) => role === "system");
  const told = system.map(({ content }) => quoted("Before every case", content));
  return card(
    "3. What a model will see",
    [
      remarks.map((each) => note(each)),
      warnings.map((each) => callout(each)),
      told,
      h("ol", { class: now.progress ? "items outdated" : "items" }, preview.map(one)),
    ],
    aside(now.progress ? "Reading it again…" : count(cases, "case")),
  );
}

function familyId() {
  if (now.progress || !now.found.id) throw new Error("It is being read again. Look at the result first.");
  return now.found.id;
}

function tryCard({ model_choices: choices }) {
  const ask = async (values, _, onProgress) => {
    const mine = now;
    mine.tried = (
      await work(`/families/${familyId()}/tries`, { model: values.get("model").trim() }, onProgress)
    ).result.cases;
  };
  const one = (each) =>
    h(
      "li",
      null,
      h("div", null, h("strong", null, each.id), " ", outcomeBadge(each.outcome)),
      aside(each.reason),
      each.replies.map((reply) => quoted("Raw reply", reply)),
    );
  return card("4. Try a few cases", [
    note("Optional. It shows whether the wording works, and stores nothing. It waits for a running job to end."),
    form(
      field("Model to try", "model", {
        required: true,
        wide: true,
        choices,
        placeholder: "name, file or hf:OWNER/REPO",
      }),
      "Try three cases",
      ask,
    ),
    now.tried && h("ol", { class: "items", "aria-label": "Tried cases" }, now.tried.map(one)),
  ]);
}

function freezeCard({ name }) {
  const freeze = async (_, __, onProgress) => {
    const { result, remarks } = await work("/editions", { families: [familyId()] }, onProgress);
    now = {};
    location.hash = to("results", { edition: result.name });
    notify(remarks.join(" "), "");
  };
  return card("5. Freeze", [
    note(`The cases and the bars become the next edition of ${name}, and never change. You then pick the models.`),
    form(null, "Freeze and pick models", freeze),
  ]);
}

function draftCard({ found, options, error, version }, summary) {
  const start = async (values, _, onProgress) => {
    const fields = values
      .get("fields")
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean);
    const { result } = await work(
      "/drafts",
      { family: found.upload, models: chosenModels(values), fields, reading: options },
      onProgress,
    );
    now = {};
    location.hash = to("draft", { name: result.edition });
  };
  const fields = field("Fields to ask for", "fields", {
    wide: true,
    placeholder: "supplier, date, total",
    hint: "Beside the table's own columns of answers.",
  });
  const body = [
    note("Models propose the missing answers, and you confirm them. Two models show where to look first."),
    form([modelChoices(summary), fields], "Draft the answers", start),
  ];
  const lacksAnswers = error && (found.type === MISSING_ANSWERS || found.tables.length === 0);
  return lacksAnswers ? card("No answers yet?", body) : foldedCard("No answers yet?", version, body);
}

const DRAFT_STATES = {
  drafting: "being drafted by",
  drafted: "drafted by",
  faulted: "a job faulted, among those of",
  cancelled: "not drafted by",
  cannot_see: "its images cannot be seen by",
};

function draftsCard(drafts) {
  const item = ({ name, family, cases, confirmed, state, jobs }) =>
    h(
      "li",
      { "data-key": name },
      link(to("draft", { name }), family),
      aside(
        `${figure(confirmed)} of ${count(cases, "case")} confirmed · ${DRAFT_STATES[state]} ${jobs.map(({ model }) => model).join(", ")}`,
      ),
    );
  return drafts.length > 0 && card("Drafts to confirm", h("ol", { class: "items" }, drafts.map(item).reverse()));
}

export function render({ drafts }, _, { summary }) {
  const { found } = now;
  return [
    heading(title, "From a spreadsheet of your own tasks to an edition that models can run."),
    dropCard(),
    found?.upload && readingCard(now),
    found?.id && [previewCard(found), tryCard(summary), freezeCard(found)],
    found?.upload && draftCard(now, summary),
    draftsCard(drafts),
  ];
}
