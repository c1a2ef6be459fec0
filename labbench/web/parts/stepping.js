// A list of cases beside the one that is open, with next and previous.

import { useKeys } from "../lib/events.js";
import { figure } from "../lib/format.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef } from "../lib/html.js";
import { go } from "../lib/routes.js";
import { Aside } from "./layout.js";
import { ListEnd } from "./tables.js";

// Only so many are drawn on each side of the open one, so that a step costs the same in a list of any length.
const DRAWN_AROUND = 100;
const FETCHED_AHEAD = 30;

// `list` is what useList gives, and `idOf` names one of its items. A repeated case is listed once.
// It gives `step(by)` and `neighbour(by)`, for a page that moves on by itself, and goes to the Stepper.
export function useStepping({ list, id, address, idOf = (item) => item.id }) {
  const items = useMemo(() => {
    const byId = new Map();
    for (const item of list.data?.items ?? []) if (!byId.has(idOf(item))) byId.set(idOf(item), item);
    return [...byId.values()];
  }, [list.data]);
  const place = items.findIndex((item) => idOf(item) === id);
  // A case that has just been settled may have left the list.
  const lastPlace = useRef(0);
  if (place >= 0) lastPlace.current = place;

  const neighbour = (by) => items[place >= 0 ? place + by : lastPlace.current + Math.min(by, 0)];
  function step(by) {
    if (neighbour(by)) go(address(idOf(neighbour(by))), { replace: true });
  }

  useEffect(() => {
    if (place + FETCHED_AHEAD > items.length) list.more();
  }, [place, items]);
  useKeys({ j: () => step(1), k: () => step(-1), ArrowRight: () => step(1), ArrowLeft: () => step(-1) });
  return { list, items, id, idOf, place, address, neighbour, step };
}

// `label` gives what an item shows beside its id. The children are the open case.
export function Stepper({ stepping, label, name = "Cases", children }) {
  const { list, items, id, idOf, place, address, neighbour, step } = stepping;
  const frame = useRef();
  // Only the list scrolls, and only if it must.
  useLayoutEffect(() => {
    const current = frame.current.querySelector("[aria-current]");
    if (!current) return;
    const [outer, inner] = [frame.current, current].map((element) => element.getBoundingClientRect());
    frame.current.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
  }, [place]);

  const first = Math.max(0, place - DRAWN_AROUND);
  const drawn = items.slice(first, first + 2 * DRAWN_AROUND);
  const entry = (item) => html`<li key=${idOf(item)}>
    <a href=${address(idOf(item))} aria-current=${idOf(item) === id || null}><span>${idOf(item)}</span>${label(item)}</a>
  </li>`;
  const move = (text, by) =>
    html`<button type="button" aria-disabled=${!neighbour(by) || null} onClick=${() => step(by)}>${text}</button>`;
  const total = `${figure(items.length)}${list.data?.next ? " or more" : ""}`;
  return html`<div class="stepper">
    <nav class="card" aria-label=${name}>
      <div class="spread">${move("Previous", -1)}${move("Next", 1)}</div>
      <${Aside}>${place >= 0 ? `${figure(place + 1)} of ${total}` : `${total} in the list`} · keys ← → or j k<//>
      <div class="listed" ref=${frame}>
        <ol>${drawn.map(entry)}</ol>
        ${first + drawn.length === items.length && html`<${ListEnd} list=${list} />`}
      </div>
    </nav>
    <div class="opened">${children}</div>
  </div>`;
}
