// The screen on which a person works through a list: a batch's items, its audit, or a draft's cases.

import { POLL_MS, useData, useList } from "../../lib/data.js";
import { useKeys, useListener } from "../../lib/events.js";
import { capitalised, count, figure } from "../../lib/format.js";
import { html, useLayoutEffect, useRef } from "../../lib/html.js";
import { go } from "../../lib/routes.js";
import { Badge } from "../../parts/badge.js";
import { Alert, Bar, Fold, FoldedCard, Loaded, Quoted } from "../../parts/layout.js";
import { ListEnd } from "../../parts/tables.js";
import { Answering } from "./answering.js";
import { Documents } from "./document.js";

// `key` names the open item. Without one, the list's end is shown, which may be waiting for the model.
// Data from before a change of `stage` is not used.
export const useStep = (source, key, stage = null) =>
  useData(() => source.step(key), [source.name, key, stage], { pollMs: key === undefined ? POLL_MS : undefined });

function OpenItem({ source, step: { inputs, opened }, ...others }) {
  const frame = useRef();
  // On a phone the button lies below the document, which would otherwise change out of sight.
  useLayoutEffect(() => {
    if (frame.current.getBoundingClientRect().top < 0) frame.current.scrollIntoView();
  }, []);
  const attachments = opened.attachments.map((name, place) => ({
    name: name.split(/[\\/]/).at(-1),
    path: `${source.path}/items/${opened.number}/attachments/${place}`,
  }));
  return html`<div class="review-item" ref=${frame}>
    <div class="card">
      <${Documents}
        label="${capitalised(source.noun)} ${opened.id}"
        files=${opened.prompt}
        text=${opened.text}
        attachments=${attachments}
        hasKeys
      />
      ${
        opened.instructions &&
        html`<${Fold} class="quoted" title="Instructions" keep="instructions ${source.path}">
        <${Quoted} label="Instructions" title="" text=${opened.instructions} />
      <//>`
      }
    </div>
    <${Answering} source=${source} inputs=${inputs} opened=${opened} ...${others} />
  </div>`;
}

function Progress({ source, step: { total, confirmed, opened }, previous, next, browse }) {
  const move = (text, address) =>
    html`<button type="button" aria-disabled=${!address || null} onClick=${() => browse(address)}>${text}</button>`;
  return html`<nav class="review-progress" aria-label="Progress">
    <strong role="status">${figure(confirmed)} of ${count(total, source.noun)} confirmed</strong>
    <${Bar} share=${confirmed / total} />
    <span class="buttons">
      ${move("Previous", previous)}
      <span class="aside">${opened ? `${figure(opened.position.place)} of ${figure(total)}` : "The end"}</span>
      ${move("Next", next)}
    </span>
  </nav>`;
}

function Mark({ item }) {
  if (item.confirmed) return html`<${Badge} state="confirmed" />`;
  return item.disagreement ? html`<${Badge} state="disputed" />` : html`<span class="aside">to check</span>`;
}

function WholeList({ source, step }) {
  const { path, values, keyOf } = source.list;
  const list = useList(path, values);
  const counted = useRef(step.confirmed);
  useLayoutEffect(() => {
    if (counted.current !== step.confirmed) list.reload();
    counted.current = step.confirmed;
  }, [step.confirmed]);
  const entry = (item) => html`<li key=${keyOf(item)}>
    <a href=${source.address(keyOf(item))} aria-current=${keyOf(item) === step.opened?.key || null}>
      <span>${item.id}</span><${Mark} item=${item} />
    </a>
  </li>`;
  return html`<nav class="review-listed" aria-label="${capitalised(source.noun)}s">
    <${Loaded} of=${list}>${({ items }) => html`<ol class="review-list">${items.map(entry)}</ol>`}<//>
    <${ListEnd} list=${list} />
  </nav>`;
}

// `loaded` is what useStep gives for `itemKey`. With `starts`, the first item that needs an answer is opened.
// `ending(step)` draws what follows the last.
export function Screen({ source, loaded, itemKey, starts, ending }) {
  const { data: step, isLoading, lastData, reload } = loaded;
  // After j or k no field is entered, or a held key would type into it.
  const isBrowsing = useRef(false);
  const startsAt = starts ? (step?.first_open ?? null) : null;
  useLayoutEffect(() => {
    if (startsAt !== null) go(source.address(startsAt), { replace: true });
  }, [startsAt]);
  useLayoutEffect(() => {
    if (!isLoading) isBrowsing.current = false;
  }, [step]);

  const shown = step ?? lastData;
  const hasItems = shown?.total > 0;
  const position = shown?.opened?.position;
  const addressOf = (key) => (key == null ? null : source.address(key));
  const previous = addressOf(position ? position.previous : shown?.last);
  const next = position && (addressOf(position.next) ?? source.end);
  const onward = position && (addressOf(position.next_open) ?? source.end);

  // A step waits for the one before, so a held key goes only as fast as items can be shown.
  function browse(address) {
    if (!address || isLoading) return;
    isBrowsing.current = true;
    go(address, { replace: true });
  }
  const [back, forward] = [() => browse(previous), () => browse(next)];
  useKeys({ j: forward, k: back, ArrowRight: forward, ArrowLeft: back });
  useListener("keydown", (event) => {
    if (!event.altKey || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    const address = event.key === "ArrowDown" ? onward : previous;
    if (address && !isLoading) go(address, { replace: event.repeat });
  });

  function body(data) {
    if (data.opened) {
      return html`<${OpenItem}
        key="${source.name} ${data.opened.key}"
        source=${source}
        step=${data}
        onward=${onward}
        takesFocus=${!isBrowsing.current}
        reload=${reload}
      />`;
    }
    if (isLoading || startsAt !== null) return html`<p class="empty" aria-busy="true">Loading…</p>`;
    if (itemKey === undefined) return ending(data);
    return html`<${Alert}>
      This list has no ${source.noun} ${itemKey}. <a href=${source.start}>Go to the first that needs an answer</a>.
    <//>`;
  }

  return html`<div class="view reviewing">
    ${hasItems && html`<${Progress} source=${source} step=${shown} ...${{ previous, next, browse }} />`}
    <${Loaded} of=${loaded} showLast>${body}<//>
    ${
      hasItems &&
      html`<${FoldedCard} title="All ${source.noun}s" keep=${source.name}>
      <${WholeList} source=${source} step=${shown} />
    <//>`
    }
  </div>`;
}
