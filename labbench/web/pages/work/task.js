// Work on an upload that goes on in the daemon. Its id is kept, so that a reload or Back finds it again.

import { get, post, startWork } from "../../lib/api.js";
import { progressText } from "../../lib/format.js";
import { html, useEffect, useState } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { Button } from "../../parts/actions.js";
import { Alert, Bar, Note } from "../../parts/layout.js";

const POLL_MS = 400;
const STARTING = { state: "running", progress: { phase: "starting", detail: "" } };

export const cancelTask = (id) => post(`/tasks/${id}/cancel`);

// `record` is that of GET /tasks/ID, or null. `about` is whatever was given to `start`, and is kept with the id.
export function useTask(keep) {
  const [kept, setKept] = useKept(`task ${keep}`, null);
  const [seen, setSeen] = useState(null);
  const id = kept?.id;

  useEffect(() => {
    if (!id) return;
    let timer;
    let isWanted = true;
    async function poll() {
      // A daemon that does not answer may be back in a moment. One that answers with a problem has lost the task.
      const record = await get(`/tasks/${id}`).catch(
        ({ problem }) => problem && { task: id, state: "failed", problem },
      );
      if (!isWanted) return;
      if (record) setSeen(record);
      if (!record || record.state === "running") timer = setTimeout(poll, POLL_MS);
    }
    poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [id]);

  let record = null;
  if (id) record = seen?.task === id ? seen : { task: id, ...STARTING };
  return {
    record,
    about: kept?.about,
    isRunning: record?.state === "running",
    start: async (path, body, about) => setKept({ id: (await startWork(path, body)).task, about }),
    clear: () => setKept(null),
  };
}

// Calls `then` with the record once the work is done, and lets go of the task.
export function useEnding(task, then) {
  useEffect(() => {
    if (task.record?.state !== "done") return;
    task.clear();
    then(task.record);
  }, [task.record?.state]);
}

export const Working = ({ progress, children }) => html`<div class="at-task" role="status">
  <div class="spread"><span class="spinning">${progressText(progress)}</span>${children}</div>
  ${progress.total > 0 && html`<${Bar} share=${progress.done / progress.total} />`}
</div>`;

export function TaskStatus({ task: { record } }) {
  if (record?.problem && record.cancel_requested) return html`<${Note}>It was cancelled.<//>`;
  if (record?.problem) return html`<${Alert}>${record.problem.message ?? record.problem.detail}<//>`;
  if (record?.state !== "running") return null;
  return html`<${Working} progress=${record.progress}><${Button} work=${() => cancelTask(record.task)}>Cancel<//><//>`;
}
