// Work on an upload that goes on in the daemon. Its id is kept, so that a reload or Back finds it again. So is its
// ending, since the daemon remembers only the latest tasks.

import { follow, post, problemOf, startWork } from "../lib/api.js";
import { labChanged } from "../lib/data.js";
import { progressText } from "../lib/format.js";
import { html, useEffect, useRef, useState } from "../lib/html.js";
import { readKept, useKept } from "../lib/kept.js";
import { Button } from "./actions.js";
import { Alert, Bar, Note } from "./layout.js";

const STARTING = { phase: "starting", detail: "" };

export const cancelTask = (id) => post(`/tasks/${id}/cancel`);

// While it runs, it has an `id` and a `progress`. Then it has a `problem`, or the `result` with its `remarks`.
// `about` is whatever was given to `start`.
export function useTask(keep) {
  const key = `task ${keep}`;
  const [kept, setKept] = useKept(key, {});
  const [seen, setSeen] = useState(null);
  const isStarting = useRef(false);
  const { id } = kept;

  useEffect(() => {
    if (!id) return;
    const following = new AbortController();
    async function followToItsEnd() {
      const ending = await follow(id, (progress) => setSeen({ id, progress }), following.signal);
      if (!ending || readKept(key)?.id !== id) return;
      setKept(({ about }) => ({ about, ...ending }));
      if (!ending.problem) labChanged();
    }
    followToItsEnd();
    return () => following.abort();
  }, [key, id]);

  async function start(path, body, about) {
    if (isStarting.current || readKept(key)?.id) return;
    isStarting.current = true;
    try {
      setKept({ id: (await startWork(path, body)).task, about });
    } catch (error) {
      setKept({ problem: problemOf(error), about });
    } finally {
      isStarting.current = false;
    }
  }

  const progress = id && (seen?.id === id ? seen.progress : STARTING);
  return { ...kept, progress, isRunning: Boolean(id), start, clear: () => setKept(null) };
}

// Calls `then` with the task once it has its result, and lets go of it.
export function useEnding(task, then) {
  useEffect(() => {
    if (!task.result) return;
    task.clear();
    then(task);
  }, [task.result]);
}

export const Working = ({ progress, children }) => html`<div class="at-task" role="status">
  <div class="spread"><span class="spinning">${progressText(progress)}</span>${children}</div>
  ${progress.total > 0 && html`<${Bar} share=${progress.done / progress.total} />`}
</div>`;

export function TaskStatus({ task: { id, progress, problem, wasCancelled } }) {
  if (wasCancelled) return html`<${Note}>It was cancelled.<//>`;
  if (problem) return html`<${Alert}>${problem.message}<//>`;
  if (!id) return null;
  return html`<${Working} progress=${progress}><${Button} work=${() => cancelTask(id)}>Cancel<//><//>`;
}
