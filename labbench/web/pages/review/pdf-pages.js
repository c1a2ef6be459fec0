// The pages of a PDF, which the daemon draws a few at a time.

import { get } from "../../lib/api.js";
import { html, useEffect, useState } from "../../lib/html.js";
import { Alert } from "../../parts/layout.js";

// Someone who holds a key passes many documents, and none of those needs drawing.
const PATIENCE_MS = 150;

// A stored file never changes, so this does not fetch again when the lab does.
export function PdfPages({ name, path }) {
  const [drawn, setDrawn] = useState({ pages: [], next: "" });
  const [wanted, setWanted] = useState({ cursor: "" });
  const [error, setError] = useState(null);

  useEffect(() => {
    const add = ({ items, next }) => setDrawn(({ pages }) => ({ pages: [...pages, ...items], next }));
    const timer = setTimeout(() => get(`${path}/pages`, wanted).then(add, setError), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);

  const isDrawing = !error && drawn.next === wanted.cursor;
  function more() {
    if (isDrawing) return;
    setError(null);
    setWanted({ cursor: drawn.next });
  }

  const action = error ? "Try again" : "Show the next pages";
  const button = html`<button type="button" class="more ${isDrawing ? "at-work" : ""}" onClick=${more}>
    ${isDrawing ? "Drawing the pages…" : action}
  </button>`;
  return html`
    ${drawn.pages.map(({ image }, place) => html`<img src=${image} alt="Page ${place + 1} of ${name}" />`)}
    ${error && html`<${Alert}>${error.message}<//>`}
    ${drawn.next !== null && button}
  `;
}
