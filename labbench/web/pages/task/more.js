// What else can be done with the task's edition, folded away.

import { download, editionPath, query } from "../../lib/api.js";
import { count, figure, passes } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Button } from "../../parts/actions.js";
import { Aside, Note } from "../../parts/layout.js";
import { Amendments } from "../cases/amendments.js";
import { PickComparison } from "../compare/pick.js";
import { Forget } from "../forgetting.js";
import { FollowUps } from "../runs/follow-ups.js";
import { Sharing } from "../sharing.js";
import { FindBest } from "../work/find-best.js";
import { RunModels } from "../work/run-models.js";
import { Chapter, Entry } from "./evidence.js";

const FORMATS = { html: "HTML", md: "Markdown", csv: "CSV" };

function Downloads({ edition, figures }) {
  const save = (format) =>
    download(`${editionPath(edition)}/sheet?${query({ format, ...figures })}`, `${edition}-sheet.${format}`);
  const button = ([format, name]) =>
    html`<${Button} label="Download the sheet as ${name}" changesLab=${false} work=${() => save(format)}>${name}<//>`;
  return html`
    <${Note}>The sheet has the advice and the evidence for the whole edition, with your figures.<//>
    <div class="buttons">${Object.entries(FORMATS).map(button)}</div>
  `;
}

function Family({ family, edition }) {
  const practice = family.practice_cases ? `, and ${figure(family.practice_cases)} for practice` : "";
  const terms = [
    count(family.cases, "case") + practice,
    passes(family.repetitions),
    `threshold ${family.threshold}`,
    `bar for working alone ${family.delegate_at}`,
    `answers of up to ${count(family.max_output_tokens, "token")}`,
    ...family.needs.map((need) => `needs ${need}`),
  ];
  return html`<li>
    <a href=${to("cases", { edition, family: family.name })}><strong>${family.name}</strong></a>
    <div>${family.description}</div>
    <${Aside}>${terms.join(" · ")}<//>
  </li>`;
}

// Without results, the ways to get some stand at the top of the page instead.
export function More({ edition, hasResults, figures }) {
  const { name } = edition;
  const entry = (title, gist, content) =>
    html`<${Entry} key=${title} title=${title} gist=${gist} keep=${name}>${content}<//>`;
  const families = edition.families.map((family) => html`<${Family} family=${family} edition=${name} />`);
  const tuning = html`<p><a href=${to("tune", { edition: name })}>Tune a model's settings</a></p>`;
  const followUps = html`
    <${Note}>
      A diagnostic repeats a run with one change, and a probe tests how it was asked. Start them from a run's page.
    <//>
    <${FollowUps} edition=${name} />
  `;
  const alone = html`<${Note}>Only one model has run, so there is nothing to compare it with.<//>`;
  const comparing = html`<${PickComparison} edition=${name} otherwise=${alone} />`;
  const trying = [
    entry("Find the best model", "Race candidates on the practice cases", html`<${FindBest} edition=${edition} />`),
    entry("Run more models", "Or tune one", html`<${RunModels} edition=${edition} />${tuning}`),
  ];
  const using = [
    entry("Compare two models", "Whether one is detectably better", comparing),
    entry("Diagnostics and probes", "They count in no result", followUps),
    entry("Download the sheet", "As HTML, Markdown or CSV", html`<${Downloads} edition=${name} figures=${figures} />`),
  ];
  const amended = edition.amendment > 0 ? count(edition.amendment, "amendment") : "Not amended";
  return html`<${Chapter} heading="More">
    ${hasResults && !edition.dated_from && trying} ${hasResults && using}
    ${entry("Publish or export", "Results for others to read", html`<${Sharing} edition=${name} />`)}
    ${entry("The answer key", amended, html`<${Amendments} edition=${edition} />`)}
    ${entry("The cases", "How many, and the bars", html`<ul class="items" aria-label="Families">${families}</ul>`)}
    ${entry(
      "Forget this edition",
      "With all that quotes it",
      html`<${Forget} kind="edition" name=${name} then=${to("results")} />`,
    )}
  <//>`;
}
