// The pieces that pages are made of.

import { DASH } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";

export const Aside = ({ children }) => html`<div class="aside">${children}</div>`;
export const Note = ({ children }) => html`<p class="note">${children}</p>`;
export const Callout = ({ children }) => html`<p class="callout">${children}</p>`;
export const Alert = ({ children }) => html`<p class="callout error" role="alert">${children}</p>`;
export const Empty = ({ title, children }) =>
  html`<div class="empty"><strong>${title}</strong><p>${children}</p></div>`;

// `trail` is [text, address] for each page above this one.
export function Heading({ title, trail = [], children }) {
  const links = trail.map(([text, address]) => html`<a href=${address}>${text}</a>`);
  return html`<div class="heading">
    ${links.length > 0 && html`<nav class="trail" aria-label="Breadcrumb">${links}</nav>`}
    <h1>${title}</h1>
    ${children && html`<p>${children}</p>`}
  </div>`;
}

// `action` goes beside the title.
export function Card({ title, action, class: kind = "", children }) {
  return html`<section class="card ${kind}" aria-label=${title}>
    <div class="card-head"><h2>${title}</h2>${action}</div>
    ${children}
  </section>`;
}

// Whether it is open is kept under `keep`. Its content is drawn, and so fetched, only once it has been opened,
// unless it `isAlwaysDrawn`, as inputs must be that a form will send.
export function Fold({ title, keep, isOpenAtFirst = false, isAlwaysDrawn = false, children, ...attributes }) {
  const [isOpen, setOpen] = useKept(`fold ${keep}`, isOpenAtFirst);
  const [wasOpen, setWasOpen] = useState(isOpen);
  if (isOpen && !wasOpen) setWasOpen(true);
  function onToggle({ currentTarget: { open } }) {
    if (open !== isOpen) setOpen(open);
  }
  return html`<details open=${isOpen} onToggle=${onToggle} ...${attributes}>
    <summary>${title}</summary>
    ${(wasOpen || isAlwaysDrawn) && children}
  </details>`;
}

// A card for what is rarely needed. `keep` says whose it is, such as the edition's name.
export const FoldedCard = ({ title, keep, ...others }) =>
  html`<${Fold} class="card" aria-label=${title} title=${title} keep="${title} ${keep}" ...${others} />`;

// Draws what useData gives: `children` is a function of the data. With `showLast`, the last data stays up, dimmed and
// inert, while the next loads.
export function Loaded({ of: { data, error, isLoading, lastData }, showLast = false, children }) {
  const shown = isLoading && showLast ? lastData : data;
  const hasData = shown !== undefined;
  const dimmed = (content) =>
    html`<div class="view" aria-busy=${isLoading || null} inert=${isLoading}>${content}</div>`;
  return html`
    ${error && html`<${Alert}>${error.message}${hasData && " What follows may be out of date."}<//>`}
    ${isLoading && !hasData && html`<p class="empty" aria-busy="true">Loading…</p>`}
    ${hasData && (showLast ? dimmed(children(shown)) : children(shown))}
  `;
}

// `choices` are [text, address, whether it is the current one].
export function Chooser({ label, choices }) {
  const links = choices.map(
    ([text, address, isCurrent]) => html`<a key=${text} href=${address} aria-current=${isCurrent || null}>${text}</a>`,
  );
  return html`<nav class="chooser" aria-label=${label}><span>${label}</span>${links}</nav>`;
}

// `pairs` are [name, value].
export function Facts({ pairs, class: kind = "facts" }) {
  return html`<dl class=${kind}>
    ${pairs.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value ?? DASH}</dd></div>`)}
  </dl>`;
}

// Remarks stay outside the <pre>, so that nothing of ours can be taken for the model's words.
// `title` is the label with markup, if it has any. `absent` stands in for a text that is null.
export function Quoted({ label, title = label, text, absent }) {
  return html`<div class="quoted" role="group" aria-label=${label}>
    <h3>${title}</h3>
    ${text ? html`<pre tabindex="0">${text}</pre>` : html`<p class="absent">${text === "" ? "Empty." : absent}</p>`}
  </div>`;
}

// It only pictures figures that stand beside it.
export function Bar({ share, tone = "" }) {
  const width = `${100 * Math.min(1, Math.max(0, share))}%`;
  return html`<svg class="bar ${tone}" aria-hidden="true">
    <rect class="track" y="3" width="100%" height="6" rx="3" />
    ${share != null && html`<rect class="filled" y="3" width=${width} height="6" rx="3" />`}
  </svg>`;
}
