// Sending files and having the daemon work on them, in a way that outlasts a reload and a look at another page.

import { get, send, startWork } from "../../lib/api.js";
import { labChanged } from "../../lib/data.js";
import { count, figure, progressText } from "../../lib/format.js";
import { html, useEffect, useId, useState } from "../../lib/html.js";
import { readKept, useKept } from "../../lib/kept.js";
import { useSummary } from "../../lib/lab.js";
import { Alert, Aside, Bar } from "../../parts/layout.js";

const MIB = 1024 * 1024;
const MOST_FILES = 1000;
const POLL_MS = 400;
const RETRY_MS = 2000;

// Its `state` has the `file` that was chosen, and in turn: `sending`, the `upload`, the `task`, and a `problem` or the
// `result` with its `remarks`.
export function useErrand(key) {
  const [state, setState] = useKept(key, {});
  const mostMib = useSummary().upload_mib;
  const change = (changes) => setState((before) => ({ ...before, ...changes }));
  const fail = (error) => change({ sending: null, task: null, problem: { ...error.problem, message: error.message } });

  // It gives the upload's id, unless that failed or was given up.
  async function store(files) {
    const sending = { page: performance.timeOrigin, at: performance.now() };
    const isWanted = () => readKept(key)?.sending?.at === sending.at;
    setState({ file: files.length > 1 ? count(files.length, "file") : files[0].name, sending });
    try {
      requireLimits(files, mostMib);
      const values = new FormData();
      for (const file of files) values.append("file", file);
      const { upload } = await send("/uploads", values, (progress) => isWanted() && change({ progress }));
      if (!isWanted()) return null;
      change({ upload, sending: null, progress: null });
      labChanged();
      return upload;
    } catch (error) {
      if (isWanted()) fail(error);
      return null;
    }
  }

  async function start(path, body) {
    if (readKept(key)?.task) return;
    try {
      const { task, progress } = await startWork(path, body);
      change({ task, progress, problem: null });
    } catch (error) {
      fail(error);
    }
  }

  useEffect(() => {
    if (!state.task) return;
    let timer;
    let isFollowed = true;
    async function look() {
      const task = await get(`/tasks/${state.task}`).catch((error) => ({ error }));
      if (!isFollowed) return;
      if (task.error && !task.error.problem) timer = setTimeout(look, RETRY_MS);
      else if (task.error) fail(task.error);
      else if (task.problem) fail({ problem: task.problem, message: task.problem.message ?? task.problem.detail });
      else if (task.state === "done") {
        change({ task: null, result: task.result, remarks: task.remarks });
        labChanged();
      } else {
        change({ progress: task.progress });
        timer = setTimeout(look, POLL_MS);
      }
    }
    look();
    return () => {
      isFollowed = false;
      clearTimeout(timer);
    };
  }, [key, state.task]);

  // No browser goes on sending a file after a reload.
  const wasCutOff = state.sending && state.sending.page !== performance.timeOrigin;
  const cutOff = { sending: null, problem: { message: `${state.file} had not arrived yet. Choose it again.` } };
  const shown = wasCutOff ? { ...state, ...cutOff } : state;
  return {
    state: shown,
    isWorking: !!(shown.sending || shown.task),
    store,
    start,
    change,
    clear: () => setState(null),
  };
}

function requireLimits(files, mostMib) {
  if (files.length > MOST_FILES) throw new Error(`That is more than ${figure(MOST_FILES)} files. Put them in one zip.`);
  if (files.reduce((bytes, file) => bytes + file.size, 0) > mostMib * MIB) {
    throw new Error(`That is more than ${figure(mostMib)} MiB, which is the limit. Split it into smaller parts.`);
  }
}

export function Working({ errand: { state, isWorking } }) {
  const progress = state.progress ?? { phase: "sending", detail: "" };
  return html`<div class="working" role="status">
    ${isWorking && progressText(progress)}
    ${isWorking && html`<${Bar} share=${progress.total ? progress.done / progress.total : null} />`}
  </div>`;
}

export function DropZone({ title, takesSeveral = false, onFiles, children }) {
  const id = useId();
  const [refusal, setRefusal] = useState(null);

  function take(files, hasFolder = false) {
    let refused = null;
    if (hasFolder) refused = "A folder cannot be dropped. Zip it, or drop the files that are in it.";
    else if (files.length > 1 && !takesSeveral) refused = "Give one file at a time.";
    else if (files.length > 0) onFiles(files);
    setRefusal(refused);
  }

  function onDrop(event) {
    event.preventDefault();
    const { files, items } = event.dataTransfer;
    take(
      [...files],
      [...items].some((item) => item.webkitGetAsEntry()?.isDirectory),
    );
  }

  function onChange({ currentTarget: input }) {
    take([...input.files]);
    input.value = ""; // or the same file, once corrected, could not be chosen again
  }

  return html`<div>
      <input type="file" id=${id} class="unseen" multiple=${takesSeveral} onChange=${onChange} />
      <label class="drop" for=${id} onDrop=${onDrop} onDragOver=${(event) => event.preventDefault()}>
        <strong>${title}</strong>
        <${Aside}>${children}<//>
      </label>
    </div>
    ${refusal && html`<${Alert}>${refusal}<//>`}`;
}
