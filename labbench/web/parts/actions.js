// Doing something that changes the lab, with a sign of work, and saying how it went.

import { labChanged } from "../lib/data.js";
import { useListener } from "../lib/events.js";
import { html, useEffect, useRef, useState } from "../lib/html.js";

const NOTICE = "labbench:notice";
const NOTICE_MS = 10_000;

export const notify = (text, kind = "") => dispatchEvent(new CustomEvent(NOTICE, { detail: { text, kind } }));

export function Notice() {
  const [notice, setNotice] = useState(null);
  useListener(NOTICE, ({ detail }) => setNotice(detail));
  useEffect(() => {
    const timer = setTimeout(() => setNotice(null), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return html`<div id="notice" role="status">${notice?.text && html`<p class=${notice.kind}>${notice.text}</p>`}</div>`;
}

// The second click of a double click may land on a button that the first has just put there.
export const isRepeatedClick = (event) => event.detail > 1;
export const once = (act) => (event) => isRepeatedClick(event) || act();

// A held Enter would do the same. In a text area it only makes lines.
export function ignoreHeldEnter(event) {
  if (event.repeat && event.key === "Enter" && event.target.tagName !== "TEXTAREA") event.preventDefault();
}

// `attempt(work, say)` runs `work` unless it is running already, and calls `say` with its sentence or its error.
// With `changesLab` false, nothing is fetched again afterwards.
export function useAttempt({ changesLab = true } = {}) {
  const [isWorking, setWorking] = useState(false);
  const isRunning = useRef(false);
  async function attempt(work, say) {
    if (isRunning.current) return;
    isRunning.current = true;
    setWorking(true);
    try {
      const said = await work();
      say(typeof said === "string" ? said : "", "");
      if (changesLab) labChanged();
    } catch (error) {
      say(error.message, "error");
    } finally {
      isRunning.current = false;
      setWorking(false);
    }
  }
  return [attempt, isWorking];
}

// `work` may return a sentence to show. The button is not disabled meanwhile, which would drop the keyboard's focus.
export function Button({ work, label, changesLab, class: kind = "", children }) {
  const [attempt, isWorking] = useAttempt({ changesLab });
  return html`<button
    type="button"
    class="${kind} ${isWorking ? "at-work" : ""}"
    aria-label=${label}
    onKeyDown=${ignoreHeldEnter}
    onClick=${once(() => attempt(work, notify))}
  >${children}</button>`;
}
