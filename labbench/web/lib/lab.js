// What every page knows of the lab: its summary, and the queue as it changes.

import { labChanged, useGet } from "./data.js";
import { useListener } from "./events.js";
import { createContext, useContext, useEffect, useRef, useState } from "./html.js";
import { followQueue } from "./live.js";

export const SummaryContext = createContext();
export const QueueContext = createContext();

// GET /dashboard/summary. A page is drawn only once it is there.
export const useSummary = () => useContext(SummaryContext);

// GET /dashboard/queue, or null at first. It changes at every case, so only the component that shows progress should
// use it.
export const useQueue = () => useContext(QueueContext);

export const baseOf = (summary, edition) => summary.editions.find(({ name }) => name === edition)?.dated_from;

// Data is fetched again when a job starts or ends, and when the queue is paused or resumed. Doing so at every case
// would load a machine that is being timed.
const milestones = (queue) =>
  String([queue.paused, ...[...queue.running, ...queue.recent].map((job) => [job.id, job.state, job.run])]);

export function useLiveLab() {
  const summary = useGet("/dashboard/summary");
  const [live, setLive] = useState({ queue: null, isDropped: false });
  const [isHidden, setHidden] = useState(document.hidden);
  const seen = useRef(null);
  useListener("visibilitychange", () => {
    setHidden(document.hidden);
    if (!document.hidden) labChanged();
  });

  function onQueue(queue) {
    if (seen.current !== null && seen.current !== milestones(queue)) labChanged();
    seen.current = milestones(queue);
    setLive({ queue, isDropped: false });
  }

  function onDrop() {
    seen.current = "dropped";
    setLive(({ queue }) => ({ queue, isDropped: true }));
  }

  // A hidden tab lets go of its stream: a browser allows six connections to one server.
  useEffect(() => (isHidden ? undefined : followQueue({ onQueue, onDrop })), [isHidden]);
  return { summary, ...live };
}
