// Listening to the window for as long as a component is shown.

import { useLayoutEffect, useRef } from "./html.js";

// Events bubble, so the window also hears those of the document.
export function useListener(name, listener) {
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const hear = (event) => latest.current(event);
    addEventListener(name, hear);
    return () => removeEventListener(name, hear);
  }, [name]);
}

const TYPED_INTO = "textarea, select, input:not([type=checkbox], [type=radio], [type=file])";

// `actions` are by the key's name. Typing, the browser's own shortcuts, and arrows that scroll or choose are left
// alone.
export function useKeys(actions) {
  useListener("keydown", (event) => {
    const { target, key } = event;
    if (!Object.hasOwn(actions, key) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (target.closest(`${TYPED_INTO}, dialog:modal`)) return;
    const usesArrows = target.type === "radio" || target.scrollWidth > target.clientWidth;
    if (key.startsWith("Arrow") && usesArrows && target !== document.body) return;
    event.preventDefault();
    actions[key](event);
  });
}
