// Tables, and the end of a list that loads as the reader scrolls.

import { html, useEffect, useRef } from "../lib/html.js";

export const numberColumn = (title) => html`<th scope="col" class="number">${title}</th>`;

// A wide table scrolls by itself, also from the keyboard, and leaves the page's width alone.
export const Scrolling = ({ label, children }) =>
  html`<div class="scroll" tabindex="0" role="group" aria-label=${label}>${children}</div>`;

// A column is its title, or a <th>. The children are the rows, and `end` follows them.
export function Table({ label, columns, class: kind, end, children }) {
  const titles = columns.map((column) => (typeof column === "string" ? html`<th scope="col">${column}</th>` : column));
  return html`<${Scrolling} label=${label}>
    <table class=${kind} aria-label=${label}>
      <thead><tr>${titles}</tr></thead>
      <tbody>${children}</tbody>
    </table>
    ${end}
  <//>`;
}

// `list` is what useList gives.
export function ListEnd({ list }) {
  const button = useRef();
  useEffect(() => {
    if (!button.current) return;
    const near = new IntersectionObserver(([end]) => end.isIntersecting && list.more(), { rootMargin: "300px" });
    near.observe(button.current);
    return () => near.disconnect();
  }, [list.data]);
  if (!list.data || list.data.next === null) return null;
  return html`<button type="button" class="more quiet" ref=${button} onClick=${list.more}>Show more</button>`;
}
