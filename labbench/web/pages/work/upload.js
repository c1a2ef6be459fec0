// The upload in hand, and how it is to be read. Every change of that reads it again, and until the answer is in,
// `isOutdated` keeps anything from being frozen or tried. So what is on the screen is what is used.

import { follow, getAll, problemOf, send, SENDING } from "../../lib/api.js";
import { useLayoutEffect, useRef, useState } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { cancelTask } from "../../parts/task.js";

const TYPING_MS = 500;
const READING = { phase: "reading", detail: "" };

// Null `options` ask the daemon to recall how a file of that name was read.
function startReading(source, options, onProgress) {
  const fields = { ...source, ...options, practice: options?.practice || "usual", recall: options === null };
  return send("/families", fields, onProgress);
}

// It only saves the machine some work, so a failure does not matter.
function giveUp({ task }) {
  if (task) cancelTask(task).catch(() => {});
}

const questionOf = (chosen) => chosen && JSON.stringify([chosen.upload, chosen.options, chosen.round]);

export function useUpload() {
  // { file, upload, options, like, round, isEdited }. A new round reads it again though nothing has changed.
  // `isEdited` says that a person has chosen options, and nothing has been made with them yet.
  const [chosen, setChosen] = useKept("upload", null);
  const [answer, setAnswer] = useState({});
  const [progress, setProgress] = useState(null);
  const [sending, setSending] = useState(null);
  const latest = useRef({ sent: null, first: null }).current;
  const question = questionOf(chosen);

  async function read(wish) {
    // Sending the file has started a reading, which serves unless an option has been changed since.
    const started = latest.first?.question === question ? latest.first.task : null;
    latest.first = null;
    try {
      wish.task = (started ?? (await startReading({ upload: chosen.upload }, chosen.options))).task;
    } catch (error) {
      return { problem: problemOf(error) };
    }
    if (wish.signal.aborted) return giveUp(wish);
    const ending = await follow(wish.task, setProgress, wish.signal);
    wish.task = null;
    return ending;
  }

  async function settle(wish) {
    const { result: family, problem } = (await read(wish)) ?? {};
    const outcome = { family, problem, offered: family ?? (problem?.upload && problem) };
    let settled = chosen;
    if (chosen.options === null && outcome.offered) {
      const { like } = outcome.offered;
      const known = like ? await getAll("/families") : [];
      settled = { ...chosen, like, options: known.find(({ name }) => name === like)?.reading ?? {} };
    }
    if (wish.signal.aborted) return;
    if (problem?.status === 404 && problem.detail.includes("upload")) {
      setSending({ error: `The lab no longer has ${chosen.file}. Bring it in again.` });
      return setChosen(null);
    }
    // A problem leaves the last preview up, dimmed, so that the page does not jump while someone types.
    setAnswer((last) => ({
      ...(last.upload === chosen.upload && { offered: last.offered, family: last.family }),
      ...Object.fromEntries(Object.entries(outcome).filter(([, value]) => value)),
      upload: chosen.upload,
      question: questionOf(settled),
    }));
    setChosen((now) => (now?.options === null ? { ...now, like: settled.like, options: settled.options } : now));
  }

  useLayoutEffect(() => {
    if (!chosen || answer.question === question) return;
    const wanting = new AbortController();
    const wish = { signal: wanting.signal, task: null };
    const fail = ({ message }) =>
      wish.signal.aborted || setAnswer({ upload: chosen.upload, question, problem: { message } });
    setProgress(null);
    const timer = setTimeout(() => settle(wish).catch(fail), answer.upload === chosen.upload ? TYPING_MS : 0);
    return () => {
      clearTimeout(timer);
      wanting.abort();
      giveUp(wish);
    };
  }, [question]);

  // `source` is { file } or { draft }.
  async function bringIn(name, source) {
    const mine = (latest.sent = {});
    const show = (state) => latest.sent === mine && setSending(state);
    // A file that comes again with a cell mended must not cost the columns and instructions that were chosen for it.
    const isMended = source.file && chosen?.file === name && chosen.isEdited;
    const carried = isMended ? chosen : { options: source.draft ? {} : null };
    setChosen(null);
    try {
      show({ name, progress: SENDING });
      const task = await startReading(source, carried.options, (now) => show({ name, progress: now }));
      if (latest.sent !== mine) return;
      const brought = { ...carried, file: name, upload: task.uploads[0], round: task.task };
      latest.first = { task, question: questionOf(brought) };
      setChosen(brought);
      show(null);
    } catch (error) {
      show({ error: error.message });
    }
  }

  const isReading = Boolean(chosen) && answer.question !== question;
  const { family, problem, offered } = answer.upload === chosen?.upload ? answer : {};
  return {
    chosen,
    sending,
    family,
    problem,
    offered,
    progress: isReading ? (progress ?? READING) : null,
    isOutdated: isReading || Boolean(problem),
    bringIn,
    putAway: () => setChosen(null),
    change: (changes) => setChosen((now) => now && { ...now, ...changes }),
    readAgain: () => setChosen((now) => now && { ...now, round: `${now.round}+` }),
    // An empty value leaves the option to be detected.
    setOptions: (changes) =>
      setChosen((now) => {
        const given = Object.entries({ ...now.options, ...changes }).filter(([, value]) => value?.length !== 0);
        return { ...now, options: Object.fromEntries(given), isEdited: true };
      }),
  };
}
