// A case's texts, images and documents, large enough to read.

import { download } from "../../lib/api.js";
import { useListener } from "../../lib/events.js";
import { html, useLayoutEffect, useRef, useState } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { Button } from "../../parts/actions.js";
import { PdfPages } from "./pdf-pages.js";

const ZOOMS = [1, 1.5, 2, 3];
const SCROLLS = { PageDown: 0.85, PageUp: -0.85 };

const isPdf = ({ name }) => /\.pdf$/i.test(name);

// Columns that are made of spaces need letters of one width.
const isLaidOut = (text) => /\S {3,}\S|\t|^ {2,}\S/m.test(text);

function Part({ text, image, place }) {
  if (image) return html`<img src=${image} alt="Image, part ${place + 1} of the prompt" />`;
  return text?.trim() && html`<pre class=${isLaidOut(text) ? "" : "prose"}>${text}</pre>`;
}

function Zoom({ zoom, setZoom }) {
  const change = (text, label, by) => {
    const next = ZOOMS[ZOOMS.indexOf(zoom) + by];
    return html`<button
      type="button"
      aria-label=${label}
      aria-disabled=${!next || null}
      onClick=${() => setZoom(next ?? zoom)}
    >${text}</button>`;
  };
  return html`${change("−", "Zoom out", -1)}<span class="aside">${zoom * 100}%</span>${change("+", "Zoom in", 1)}`;
}

// `files` are the parts of a prompt, each `{ text }` or `{ image }`. `attachments` are the files as they came, each
// `{ name, path }`, and `text` is what their row said beside them. With `hasKeys`, it can be read from within a field.
export function Documents({ files, label = "Prompt", attachments = [], text = "", hasKeys = false }) {
  const [zoom, setZoom] = useKept("document zoom", 1);
  const [prefersRead, setPrefersRead] = useKept("documents as read", false);
  const [isEnlarged, setEnlarged] = useState(false);
  const [dialog, sheet] = [useRef(), useRef()];

  // The same elements are shown in the page and over it, so that no page is fetched or drawn again.
  useLayoutEffect(() => {
    if (!isEnlarged) return;
    const element = dialog.current;
    const focusBefore = document.activeElement;
    element.close();
    element.removeAttribute("role");
    element.showModal();
    sheet.current.focus();
    return () => {
      element.close();
      element.setAttribute("open", "");
      element.setAttribute("role", "group");
      focusBefore.focus({ preventScroll: true });
    };
  }, [isEnlarged]);

  useListener("keydown", (event) => {
    const hasThem = hasKeys || isEnlarged;
    if (hasThem && event.altKey && event.code === "KeyZ") setEnlarged(event.repeat ? isEnlarged : !isEnlarged);
    else if (isEnlarged && event.key === "Escape") setEnlarged(false);
    else if (hasThem && SCROLLS[event.key] && !event.ctrlKey && sheet.current.scrollHeight > sheet.current.clientHeight)
      sheet.current.scrollBy(0, SCROLLS[event.key] * sheet.current.clientHeight);
    else return;
    event.preventDefault();
  });

  // A scan is in the prompt already. A PDF that was read as text has lost its look, and perhaps some of its words.
  const hasPages = attachments.length > 0 && attachments.every(isPdf) && !files.some((part) => part.image);
  const showsPages = hasPages && !prefersRead;
  const parts = showsPages ? [{ text }] : files;
  const save = ({ name, path }) =>
    html`<${Button} class="quiet" label="Download ${name}" changesLab=${false} work=${() => download(path)}>
      ${name}
    <//>`;
  const otherView = showsPages ? "Show as text" : "Show the pages";
  const isEmpty = !showsPages && !files.some((part) => part.image || part.text?.trim());

  return html`<div class="documents">
    <dialog open role="group" aria-label=${label} ref=${dialog} onCancel=${() => setEnlarged(false)}>
      <div class="document-tools">
        <h3>${label}</h3>
        ${attachments.map(save)}
        <span class="buttons">
          ${hasPages && html`<button type="button" onClick=${() => setPrefersRead(!prefersRead)}>${otherView}</button>`}
          <${Zoom} zoom=${zoom} setZoom=${setZoom} />
          <button type="button" onClick=${() => setEnlarged(!isEnlarged)}>${isEnlarged ? "Close" : "Enlarge"}</button>
        </span>
      </div>
      <div
        class="document-sheet ${zoom > 1 ? "zoomed" : ""}"
        tabindex="0"
        ref=${sheet}
        style=${{ "--zoom": String(zoom) }}
        onClick=${(event) => event.target.tagName === "IMG" && setEnlarged(true)}
      >
        ${parts.map((part, place) => html`<${Part} ...${part} place=${place} />`)}
        ${showsPages && attachments.map((file) => html`<${PdfPages} key=${file.path} ...${file} />`)}
        ${isEmpty && html`<p class="absent">There is no text to show.</p>`}
      </div>
    </dialog>
  </div>`;
}
