// Fetching what a component shows, and fetching it again when the lab changes.

import { get } from "./api.js";
import { useListener } from "./events.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./html.js";

const CHANGED = "labbench:changed";
const PAGE_ITEMS = 100;
const HURRIED_ITEMS = 500;

// For a page whose figures may change while no job starts or ends.
export const POLL_MS = 20_000;

let isHeld = false;

// Every useData fetches again. Buttons and forms call this themselves, as does a job's start or end.
export function labChanged() {
  if (!isHeld) dispatchEvent(new Event(CHANGED));
}

// Nothing is fetched again for as long as this `holds`, and everything once it ends.
export function useHeldRefreshes(holds) {
  useLayoutEffect(() => {
    if (!holds) return;
    isHeld = true;
    return () => {
      isHeld = false;
      queueMicrotask(labChanged); // after this drawing has removed what must not fetch again
    };
  }, [holds]);
}

// Calls `load` whenever `inputs` change, the lab changes, or `pollMs` have passed. One call runs at a time, and only
// the latest wish is served after it, so holding a key cannot pile up requests.
// `data` is that of these inputs, or undefined. `lastData` is the latest of any, for showing while the next loads.
// A failed refresh gives `error` and keeps `data`, unless the lab no longer has it: it may have been forgotten.
export function useData(load, inputs, { pollMs } = {}) {
  const key = JSON.stringify(inputs);
  const [loaded, setLoaded] = useState({});
  const wish = useRef({ isOwed: false, isRunning: false }).current;
  Object.assign(wish, { key, load });

  async function reload() {
    wish.isOwed = true;
    if (wish.isRunning) return;
    wish.isRunning = true;
    while (wish.isOwed) {
      wish.isOwed = false;
      const asked = wish.key;
      try {
        const data = await wish.load();
        setLoaded({ key: asked, data });
      } catch (error) {
        const isGone = error.problem?.status === 404;
        setLoaded((last) => ({ key: asked, data: last.key === asked && !isGone ? last.data : undefined, error }));
      }
    }
    wish.isRunning = false;
  }

  useLayoutEffect(() => void reload(), [key]);
  useLayoutEffect(() => () => void (wish.isOwed = false), []);
  useListener(CHANGED, reload);
  useEffect(() => {
    if (!pollMs) return;
    const timer = setInterval(() => document.hidden || isHeld || reload(), pollMs);
    return () => clearInterval(timer);
  }, [pollMs]);

  const isLoading = loaded.key !== key;
  const { data, error } = isLoading ? {} : loaded;
  return { data, error, isLoading, lastData: loaded.data, reload };
}

export const useGet = (path, values = {}, options) => useData(() => get(path, values), [path, values], options);

// A paged list, as useData gives it. Its data is `{ items, next }`, and `more()` adds a page.
// It grows until it has an item that is `wanted`. A refresh fetches as many as were shown, so no row goes from under
// the reader.
export function useList(path, values = {}, { wanted, pollMs } = {}) {
  const key = JSON.stringify([path, values]);
  const list = useRef({});
  if (list.current.key !== key) list.current = { key, shown: PAGE_ITEMS, fetched: null, isGrowing: false };
  const mine = list.current;

  async function load() {
    let { items, next } = mine.isGrowing && mine.fetched ? mine.fetched : { items: [] };
    mine.isGrowing = false;
    const lacksWanted = () => wanted && !items.some(wanted);
    while (next !== null && (items.length < mine.shown || lacksWanted())) {
      const limit = items.length < mine.shown ? Math.min(mine.shown - items.length, HURRIED_ITEMS) : HURRIED_ITEMS;
      const page = await get(path, { ...values, limit, cursor: next });
      [items, next] = [[...items, ...page.items], page.next];
    }
    mine.shown = Math.max(mine.shown, items.length);
    mine.fetched = { items, next };
    return mine.fetched;
  }

  const result = useData(load, [key], { pollMs });
  useListener(CHANGED, () => (mine.isGrowing = false));

  function more() {
    if (!result.data || result.data.next === null || mine.shown > result.data.items.length) return;
    Object.assign(mine, { shown: mine.shown + PAGE_ITEMS, isGrowing: true });
    result.reload();
  }

  return { ...result, more };
}
