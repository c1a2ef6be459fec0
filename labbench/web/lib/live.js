// The queue as a stream of events. EventSource cannot send the token, so the stream is read with fetch.

import { request } from "./api.js";

const RETRY_MS = 1500;
const SILENCE_MS = 40_000; // the daemon sends a heartbeat every 15 s

// Returns a function that stops following.
export function followQueue({ onQueue, onDrop }) {
  let stopped = false;
  let connection, timer;

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(() => connection.abort(), SILENCE_MS);
  }

  async function read() {
    connection = new AbortController();
    expectMore();
    const response = await request("/events", { signal: connection.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let piece = await reader.read(); !piece.done && !stopped; piece = await reader.read()) {
      expectMore();
      const lines = (unfinished + piece.value).split("\n");
      unfinished = lines.pop();
      const latest = lines.findLast((line) => line.startsWith("data:"));
      if (latest) onQueue(JSON.parse(latest.slice("data:".length)));
    }
  }

  async function follow() {
    await read().catch(() => connection.abort());
    clearTimeout(timer);
    if (stopped) return;
    onDrop();
    timer = setTimeout(follow, RETRY_MS);
  }

  follow();
  return () => {
    stopped = true;
    clearTimeout(timer);
    connection.abort();
  };
}
