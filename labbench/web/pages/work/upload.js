// The upload in hand, and how it is to be read. Every change of that reads it again, and until the answer is in,
// `isOutdated` keeps anything from being frozen or tried. So what is on the screen is what is used.

import { follow, getAll, startUpload } from "../../lib/api.js";
import { figure } from "../../lib/format.js";
import { useEffect, useRef, useState } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { useSummary } from "../../lib/lab.js";
import { cancelTask } from "./task.js";

const MIB = 1024 * 1024;
const TYPING_MS = 500;
const READING = { phase: "reading", detail: "" };

export const withPractice = (options) => ({ ...options, practice: options?.practice || "usual" });

// Null `options` ask the daemon to recall how a file of that name was read.
function fieldsOf(source, options) {
  const values = new FormData();
  for (const [name, given] of Object.entries({ ...source, ...withPractice(options), recall: options === null })) {
    for (const value of [given].flat()) values.append(name, value);
  }
  return values;
}

const questionOf = (chosen) => chosen && JSON.stringify([chosen.upload, chosen.options, chosen.round]);

export function useUpload() {
  // { file, upload, options, like, round }. A new round reads it again though nothing has changed.
  const [chosen, setChosen] = useKept("upload", null);
  const [answer, setAnswer] = useState({});
  const [progress, setProgress] = useState(null);
  const [sending, setSending] = useState(null);
  const latest = useRef({ sent: null, firstTask: null }).current;
  const mostMib = useSummary().upload_mib;
  const question = questionOf(chosen);

  async function read(wish) {
    const { firstTask } = latest;
    latest.firstTask = null;
    const task = firstTask ?? (await startUpload(fieldsOf({ upload: chosen.upload }, chosen.options), () => {}));
    wish.task = task.task;
    return (await follow(task, (now) => wish.isDropped || setProgress(now))).result;
  }

  async function settle(wish) {
    const outcome = await read(wish).then(
      (family) => ({ family, offered: family }),
      ({ problem, message }) => ({ problem: { ...problem, message }, offered: problem?.upload && problem }),
    );
    wish.task = null;
    let settled = chosen;
    if (chosen.options === null && outcome.offered) {
      const { like } = outcome.offered;
      const known = like ? await getAll("/families") : [];
      settled = { ...chosen, like, options: known.find(({ name }) => name === like)?.reading ?? {} };
    }
    if (wish.isDropped) return;
    if (outcome.problem?.status === 404 && outcome.problem.detail.includes("upload")) {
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

  useEffect(() => {
    if (!chosen || answer.question === question) return;
    const wish = { isDropped: false, task: null };
    const fail = ({ message }) =>
      wish.isDropped || setAnswer({ upload: chosen.upload, question, problem: { message } });
    setProgress(null);
    const timer = setTimeout(() => settle(wish).catch(fail), answer.upload === chosen.upload ? TYPING_MS : 0);
    return () => {
      clearTimeout(timer);
      wish.isDropped = true;
      if (wish.task) cancelTask(wish.task).catch(() => {}); // it only saves the machine some work
    };
  }, [question]);

  // `source` is { file } or { draft }.
  async function bringIn(name, source) {
    const mine = (latest.sent = {});
    const show = (state) => latest.sent === mine && setSending(state);
    setChosen(null);
    if (source.file?.size > mostMib * MIB) {
      return show({ error: `${name} has more than ${figure(mostMib)} MiB, which is the limit. Split it up.` });
    }
    const options = source.draft ? {} : null;
    try {
      show({ name, progress: { phase: "sending", detail: "" } });
      const task = await startUpload(fieldsOf(source, options), (now) => show({ name, progress: now }));
      if (latest.sent !== mine) return;
      latest.firstTask = task;
      setChosen({ file: name, upload: task.uploads[0], options, round: task.task });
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
    change: (changes) => setChosen((now) => ({ ...now, ...changes })),
    readAgain: () => setChosen((now) => now && { ...now, round: `${now.round}+` }),
    // An empty value leaves the option to be detected.
    setOptions: (changes) =>
      setChosen((now) => {
        const given = Object.entries({ ...now.options, ...changes }).filter(([, value]) => value?.length !== 0);
        return { ...now, options: Object.fromEntries(given) };
      }),
  };
}
