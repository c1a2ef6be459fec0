// A list of cases beside the one that is open, with next and previous.

import { useKeys, useListener } from "../lib/events.js";
import { figure } from "../lib/format.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../lib/html.js";
import { go } from "../lib/routes.js";
import { Aside } from "./layout.js";
import { ListEnd } from "./tables.js";

// Only so many are drawn on each side of the open one, so that a step costs the same in a list of any length.
const DRAWN_AROUND = 100;
const FETCHED_AHEAD = 30;
// Browsers ignore a page that changes its address too often: Safari from 100 times in 30 seconds.
const HELD_KEY_MS = 350;

// While a key is held, only the mark in the list moves at every step. The address follows now and then, and at the end.
// `reached()` is the id at the mark, or null once the address has caught up.
function useAhead(address) {
  const [, setDrawn] = useState(null);
  const ahead = useRef({ id: null, address: null, timer: null, hash: null }).current;

  function stop() {
    clearTimeout(ahead.timer);
    ahead.timer = null;
  }

  function reach(id) {
    ahead.id = id;
    setDrawn(id);
  }

  function catchUp() {
    stop();
    const before = location.hash;
    go(ahead.address, { replace: true });
    ahead.hash = location.hash;
    if (ahead.hash === before) reach(null);
  }

  function moveTo(id, isHeld) {
    if (ahead.id === null) ahead.hash = location.hash;
    ahead.address = address(id);
    reach(id);
    if (isHeld) ahead.timer ??= setTimeout(catchUp, HELD_KEY_MS);
    else catchUp();
  }

  useListener("keyup", () => ahead.timer !== null && catchUp());
  useListener("hashchange", () => {
    if (location.hash !== ahead.hash) stop(); // a link or Back has led elsewhere
    if (ahead.timer === null) reach(null);
  });
  useLayoutEffect(() => stop, []);
  return [() => ahead.id, moveTo];
}

// `list` is what useList gives, and `idOf` names one of its items. A repeated case is listed once.
// It gives `step(by)` and `neighbour(by)`, for a page that moves on by itself, and goes to the Stepper.
export function useStepping({ list, id, address, idOf = (item) => item.id }) {
  const [items, places] = useMemo(() => {
    const byId = new Map();
    for (const item of list.data?.items ?? []) if (!byId.has(idOf(item))) byId.set(idOf(item), item);
    return [[...byId.values()], new Map([...byId.keys()].map((key, place) => [key, place]))];
  }, [list.data]);
  const [reached, moveTo] = useAhead(address);
  const placeNow = () => places.get(reached() ?? id) ?? -1;
  const place = placeNow();
  // A case that has just been settled may have left the list.
  const lastPlace = useRef(0);
  if (place >= 0) lastPlace.current = place;

  // Two keys may come before the next drawing, so the place is looked up anew.
  const neighbour = (by) => items[placeNow() >= 0 ? placeNow() + by : lastPlace.current + Math.min(by, 0)];
  function step(by, isHeld = false) {
    if (neighbour(by)) moveTo(idOf(neighbour(by)), isHeld);
  }

  useEffect(() => {
    if (place + FETCHED_AHEAD > items.length) list.more();
  }, [place, items]);
  const [forward, back] = [1, -1].map((by) => (event) => step(by, event.repeat));
  useKeys({ j: forward, k: back, ArrowRight: forward, ArrowLeft: back });
  return { list, items, idOf, place, around: lastPlace.current, address, neighbour, step };
}

// `label` gives what an item shows beside its id. The children are the open case.
export function Stepper({ stepping, label, name = "Cases", children }) {
  const { list, items, idOf, place, around, address, neighbour, step } = stepping;
  const frame = useRef();
  // Only the list scrolls, and only if it must.
  useLayoutEffect(() => {
    const current = frame.current.querySelector("[aria-current]");
    if (!current) return;
    const [outer, inner] = [frame.current, current].map((element) => element.getBoundingClientRect());
    // The list's lower end may lie below the window's.
    const bottom = Math.min(outer.bottom, Math.max(innerHeight, outer.top + inner.height));
    frame.current.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - bottom, 0);
  }, [place]);

  // A reader who scrolls the list gets more of it, until the next step.
  const [widened, setWidened] = useState(null);
  const span = widened?.around === around ? widened : { around, before: DRAWN_AROUND, after: DRAWN_AROUND };
  const widen = (side) => setWidened({ ...span, [side]: span[side] + DRAWN_AROUND });
  const [first, end] = [Math.max(0, around - span.before), around + span.after];
  function more() {
    widen("after");
    if (end + DRAWN_AROUND > items.length) list.more();
  }
  const next = end < items.length ? end : list.data?.next;
  const rest = useMemo(() => list.data && { next }, [list.data, end]);
  const earlier = html`<button type="button" class="more quiet" onClick=${() => widen("before")}>Show earlier</button>`;

  const entry = (item, index) => html`<li key=${idOf(item)}>
    <a href=${address(idOf(item))} aria-current=${first + index === place || null}>
      <span>${idOf(item)}</span>${label(item)}
    </a>
  </li>`;
  const move = (text, by) =>
    html`<button type="button" aria-disabled=${!neighbour(by) || null} onClick=${() => step(by)}>${text}</button>`;
  const total = `${figure(items.length)}${list.data?.next ? " or more" : ""}`;
  return html`<div class="stepper">
    <nav class="card" aria-label=${name}>
      <div class="spread">${move("Previous", -1)}${move("Next", 1)}</div>
      <${Aside}>${place >= 0 ? `${figure(place + 1)} of ${total}` : `${total} in the list`} · keys ← → or j k<//>
      <div class="listed" ref=${frame}>
        ${first > 0 && earlier}
        <ol>${items.slice(first, end).map(entry)}</ol>
        <${ListEnd} list=${{ data: rest, more }} />
      </div>
    </nav>
    <div class="opened">${children}</div>
  </div>`;
}
