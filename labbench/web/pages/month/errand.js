// Sending files and having the daemon work on them, in a way that outlasts a reload and a look at another page.

import { problemOf, send, SENDING } from "../../lib/api.js";
import { labChanged } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { readKept, useKept } from "../../lib/kept.js";
import { useTask } from "../../parts/task.js";

// It has the `file` that was chosen, then its `upload`, and then the `task` that works on that. `progress` and
// `problem` are those of either step. `change` keeps more beside them, until the next file.
export function useErrand(key) {
  const [kept, setKept] = useKept(key, {});
  const task = useTask(key);
  const change = (changes) => setKept((before) => ({ ...before, ...changes }));

  // It gives the upload's id, unless that failed or was given up.
  async function store(files) {
    const sending = { page: performance.timeOrigin, at: performance.now(), progress: SENDING };
    const isWanted = () => readKept(key)?.sending?.at === sending.at;
    const showProgress = (progress) => isWanted() && change({ sending: { ...sending, progress } });
    task.clear();
    setKept({ file: files.length > 1 ? count(files.length, "file") : files[0].name, sending });
    try {
      const { upload } = await send("/uploads", { file: files }, showProgress);
      if (!isWanted()) return null;
      change({ upload, sending: null });
      labChanged();
      return upload;
    } catch (error) {
      if (isWanted()) change({ sending: null, problem: problemOf(error) });
      return null;
    }
  }

  function clear() {
    task.clear();
    setKept(null);
  }

  const errand = { ...kept, task, store, change, clear };
  // No browser goes on sending a file after a reload.
  if (kept.sending && kept.sending.page !== performance.timeOrigin) {
    return { ...errand, problem: { message: `${kept.file} had not arrived yet. Choose it again.` } };
  }
  return { ...errand, progress: kept.sending?.progress ?? task.progress, problem: kept.problem ?? task.problem };
}
