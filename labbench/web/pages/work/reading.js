// How an upload is read. What the daemon asks about stands in the open, and the rest is folded away.

import { getAll } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { count, figure } from "../../lib/format.js";
import { html, useLayoutEffect } from "../../lib/html.js";
import { Field } from "../../parts/forms.js";
import { Card, Fold } from "../../parts/layout.js";
import { Columns, Labels } from "./columns.js";
import { FILE_OPTIONS, FileOption, neededBy } from "./file-options.js";

const QUESTIONS = { column: "Which column is what?", instructions: "What should the model do with each file?" };
const SHARES = ["0.2", "0.3", "0.5"];

const percent = (share) => `${Number((100 * share).toFixed(2))}%`;

// A folder of documents has no answers, so it cannot be read as it is. That is no mistake of the person's.
export const isOfDocuments = ({ problem, offered }) => Boolean(problem && offered?.documents);

export function Problem({ upload }) {
  const { problem, offered, progress } = upload;
  if (!problem) return null;
  if (isOfDocuments(upload)) {
    const said = `These are ${count(offered.documents, "document")} without answers. Models can draft those below.`;
    return html`<p class="callout" role="status">${said}</p>`;
  }
  const question = FILE_OPTIONS[neededBy(problem)]?.question ?? QUESTIONS[problem.option];
  const mayPass = problem.status !== 422;
  return html`<div class="callout ${question ? "" : "error"} ${progress ? "outdated" : ""}" role="alert">
    ${question && html`<strong>${question}</strong>`}
    <div class=${question ? "aside" : ""}>${problem.message}</div>
    ${mayPass && html`<button type="button" class="quiet" onClick=${upload.readAgain}>Read it again</button>`}
  </div>`;
}

function Earlier({ upload: { chosen, change } }) {
  const known = useData(() => getAll("/families"), []).data ?? [];
  if (known.length === 0) return null;
  const onInput = ({ target: { value } }) =>
    change({ like: value, options: known.find(({ name }) => name === value)?.reading ?? {}, isEdited: true });
  const options = [["", "no earlier task"], ...known.map(({ name }) => [name, name])];
  return html`<${Field} label="Read it like" options=${options} value=${chosen.like ?? ""} onInput=${onInput} />`;
}

// An empty control shows what the file itself gives, such as the bars that a draft was made with.
function Terms({ family, options, setOptions }) {
  const text = (name) => ({ value: options[name], onInput: ({ target }) => setOptions({ [name]: target.value }) });
  const given = (name, otherwise) => (family && !options[name] ? String(family[name]) || otherwise : otherwise);
  const shares = [...new Set([...SHARES, options.practice ?? "0"])].filter((share) => Number(share) > 0).sort();
  const usual = family?.practice && !options.practice ? `automatic: ${percent(family.practice)}` : "automatic";
  const practice = [["", usual], ["0", "none"], ...shares.map((share) => [share, `${percent(share)} of the cases`])];
  return html`<div class="fields">
    <${Field} label="Name" ...${text("name")} placeholder=${given("name", "the file's")} />
    <${Field}
      label="Set apart for practice"
      ...${text("practice")}
      options=${practice}
      hint="Models race on these. They never count."
    />
    <${Field}
      label="Threshold"
      ...${text("threshold")}
      inputmode="decimal"
      placeholder=${given("threshold", "80")}
      hint="The lowest acceptable score."
    />
    <${Field}
      label="Bar for delegating"
      ...${text("delegate_at")}
      inputmode="decimal"
      placeholder=${given("delegate_at", "95")}
      hint="Of 100 unchecked items, how many must be right."
    />
    <${Field}
      label="Description"
      ...${text("description")}
      isWide
      placeholder=${given("description", "for the manager's sheet")}
    />
    <${Field}
      label="Longest reply, in tokens"
      ...${text("max_output_tokens")}
      inputmode="numeric"
      placeholder="automatic"
    />
  </div>`;
}

function termsTitle(family) {
  if (!family) return "Name, bars and practice cases";
  const bars = `threshold ${family.threshold}, delegating from ${family.delegate_at}`;
  const said = `${family.name}: ${bars}, ${figure(family.prospect.practice_cases)} for practice`;
  return html`Name, bars and practice cases <span class="aside">${said}</span>`;
}

export function ReadingCard({ upload }) {
  const { chosen, offered, problem, family, progress, setOptions } = upload;
  const options = chosen.options ?? {};
  const hasDocuments = isOfDocuments(upload);
  const needed = hasDocuments ? null : neededBy(problem);
  // A control that was asked about stays in the open, or it would vanish from under the hand that answers.
  const asked = chosen.asked ?? [];
  useLayoutEffect(() => {
    const wanted = hasDocuments ? ["table", "pdf_pages"] : [needed];
    const added = wanted.filter((name) => name in FILE_OPTIONS && !asked.includes(name));
    if (added.length > 0) upload.change({ asked: [...asked, ...added] });
  }, [needed, hasDocuments]);

  const shared = { offered, options, setOptions };
  const control = (name) => html`<${FileOption} key=${name} name=${name} isNeeded=${name === needed} ...${shared} />`;
  const others = Object.keys(FILE_OPTIONS).filter((name) => !asked.includes(name));
  const changed = others.filter((name) => name in options).map((name) => FILE_OPTIONS[name].label.split(",")[0]);
  const fileTitle = html`Separator, header row, numbers and lists <span class="aside">${changed.join(" · ")}</span>`;
  const status = progress && html`<span class="aside spinning" role="status">Reading it again…</span>`;
  return html`<${Card} title="2. How it is read" class="reading" action=${status}>
    <${Problem} upload=${upload} />
    <div class="fields">
      <${Earlier} upload=${upload} />
      ${asked.map(control)}
      ${!hasDocuments && html`<${Columns} titles=${offered.titles} isNeeded=${needed === "column"} ...${shared} />`}
      <${Field}
        label="Instructions"
        rows="2"
        isWide
        isNeeded=${needed === "instructions"}
        value=${options.instructions}
        onInput=${({ target }) => setOptions({ instructions: target.value })}
        hint="What the model is told before every case. Do not paste cases here."
      />
      <${Labels} labels=${family?.labels ?? {}} ...${shared} />
    </div>
    <${Fold} title=${termsTitle(problem ? null : family)} keep="upload terms">
      <${Terms} family=${family} ...${shared} />
    <//>
    <${Fold} title=${fileTitle} keep="upload file"><div class="fields">${others.map(control)}</div><//>
  <//>`;
}
