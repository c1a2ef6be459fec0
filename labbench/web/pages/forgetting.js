// Forgetting an edition, a batch, a draft or an upload: what will go, a deliberate yes, and what lies out of reach.

import { post, request } from "../lib/api.js";
import { useGet, useHeldRefreshes } from "../lib/data.js";
import { useListener } from "../lib/events.js";
import { html, render, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { forgetAllKept } from "../lib/kept.js";
import { go } from "../lib/routes.js";
import { Button, once, useAttempt } from "../parts/actions.js";
import { Alert, Loaded } from "../parts/layout.js";

const COLLECTIONS = { edition: "editions", batch: "batches", draft: "drafts", upload: "families" };
const IN_THIS_TAB = "All that you have typed in this browser tab and not yet sent, on any page.";
const IN_OTHER_TABS = "What labbench's pages in other browser tabs show or have kept. Close those tabs.";

// `then` is the address afterwards. `title` is what a person calls it, if not its name.
export function Forget({ kind, name, title = name, then, isQuiet = false }) {
  // The dialog has a root of its own, since the page that opens it goes with what is forgotten.
  function open() {
    const root = document.body.appendChild(document.createElement("div"));
    function remove() {
      render(null, root);
      root.remove();
    }
    render(html`<${Dialog} kind=${kind} name=${name} title=${title} then=${then} onClose=${remove} />`, root);
  }
  if (!isQuiet) return html`<button type="button" onClick=${once(open)}>Forget this ${kind}…</button>`;
  return html`<button type="button" class="quiet" aria-label="Forget ${title}" onClick=${once(open)}>
    Forget…
  </button>`;
}

function Dialog({ kind, name, title, then, onClose }) {
  const dialog = useRef();
  const [notice, setNotice] = useState(null);
  const [isOver, setOver] = useState(false);
  const [problem, setProblem] = useState("");
  const [attempt, isWorking] = useAttempt({ changesLab: false });
  const close = () => dialog.current.close();
  useLayoutEffect(() => dialog.current.showModal(), []);
  useListener("hashchange", () => (notice ? setOver(true) : isWorking || close()));
  // Until the preview and the page that is being left are gone, or they would ask again for what is forgotten.
  useHeldRefreshes((isWorking || notice !== null) && !isOver);

  async function forget() {
    const response = await request(`/${COLLECTIONS[kind]}/${encodeURIComponent(name)}`, { method: "DELETE" });
    setNotice(await response.json());
    forgetAllKept();
    if (then && then !== location.hash) go(then, { replace: true });
    else setOver(true);
  }

  const heading = notice ? `The ${kind} ${title} is forgotten` : `Forget the ${kind} ${title}?`;
  const preview = { kind, name, isWorking, close, onConfirm: () => attempt(forget, setProblem) };
  return html`<dialog
    class="card forgetting"
    ref=${dialog}
    aria-label=${heading}
    onCancel=${(event) => isWorking && event.preventDefault()}
    onClose=${onClose}
  >
    <h2>${heading}</h2>
    ${notice ? html`<${Aftermath} notice=${notice} close=${close} />` : html`<${Preview} ...${preview} />`}
    ${problem && html`<${Alert}>${problem}<//>`}
  </dialog>`;
}

function Sentences({ title, sentences }) {
  if (sentences.length === 0) return null;
  return html`<div>
    <h3>${title}</h3>
    <ul aria-label=${title}>${sentences.map((sentence) => html`<li>${sentence}</li>`)}</ul>
  </div>`;
}

function Preview({ kind, name, isWorking, close, onConfirm }) {
  const preview = useGet("/forgetting", { kind, name });
  // A yes holds for the list that was read, and not for one that has grown since.
  const [agreedTo, agree] = useState(null);
  const listed = JSON.stringify(preview.data?.goes);
  const isAgreed = agreedTo === listed;
  const isBlocked = preview.data?.blocked_by.length > 0;
  return html`
    <${Loaded} of=${preview}>
      ${({ goes, stays, blocked_by }) => html`
        <${Sentences} title="This will go, for good" sentences=${[...goes, IN_THIS_TAB]} />
        <${Sentences} title="This will stay" sentences=${stays} />
        ${blocked_by.map((job) => html`<${JobInTheWay} key=${job} job=${job} />`)}
        ${
          !isBlocked &&
          html`<label class="choice">
          <input type="checkbox" checked=${isAgreed} onChange=${() => agree(isAgreed ? null : listed)} />
          <span>I have read this, and know that it cannot be undone</span>
        </label>`
        }
      `}
    <//>
    <div class="buttons">
      <button type="button" disabled=${isWorking} onClick=${once(close)}>Keep it</button>
      <button
        type="button"
        class="danger ${isWorking ? "at-work" : ""}"
        disabled=${!isAgreed || isBlocked}
        onClick=${once(onConfirm)}
      >Forget it for good</button>
    </div>
  `;
}

const JobInTheWay = ({ job }) => html`<div class="callout apart spread">
  <span>Job ${job} is working on it. Let it end, or cancel it.</span>
  <${Button} work=${() => post(`/jobs/${job}/cancel`)}>Cancel job ${job}<//>
</div>`;

function Aftermath({ notice, close }) {
  const start = useRef();
  // The focus does not go to the button, where a held Enter would close this unread.
  useLayoutEffect(() => start.current.focus(), []);
  return html`
    <div ref=${start} tabindex="-1" class="view">
      ${
        notice.still_in.length > 0 &&
        html`<p class="callout apart">Some of its text is still in ${notice.still_in.join(", ")}.</p>`
      }
      <${Sentences} title="This lies outside labbench's reach" sentences=${[...notice.out_of_reach, IN_OTHER_TABS]} />
    </div>
    <div class="buttons">
      <button type="button" class="primary" onClick=${once(close)}>Close</button>
    </div>
  `;
}
