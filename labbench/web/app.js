// Ties the address, the session and the live queue to a view. A view has `load`, which fetches, and `render`.
// What it loads may name another `tab` than its own. It may also have `drawn`, and `onKey`.

import { accepts, get } from "./api.js";
import { betweenClicks, h, patch } from "./dom.js";
import { drawFrame } from "./frame.js";
import { watchLists } from "./lists.js";
import { followQueue } from "./live.js";
import { currentRoute } from "./routes.js";
import { currentToken, onSessionChange, signIn, tokenFromLink } from "./session.js";
import * as oneCase from "./views/case.js";
import * as cases from "./views/cases.js";
import * as compare from "./views/compare.js";
import * as draft from "./views/draft.js";
import * as newWork from "./views/new-work.js";
import * as overview from "./views/overview.js";
import * as results from "./views/results.js";
import * as run from "./views/run.js";
import * as schedules from "./views/schedules.js";
import { signInForm } from "./views/sign-in.js";
import * as studies from "./views/studies.js";
import * as study from "./views/study.js";
import * as trends from "./views/trends.js";
import * as tune from "./views/tune.js";

const VIEWS = new Map(
  Object.entries({
    "": overview,
    new: newWork,
    draft,
    tune,
    results,
    cases,
    case: oneCase,
    run,
    compare,
    studies,
    study,
    trends,
    schedules,
  }),
);
const POLL_MS = 20_000;

const main = document.querySelector("main");
const state = { summary: null, queue: null, dropped: false, refusal: null, page: null };
let latestLoad = 0;
let shownLoad = 0;
let drawnPage = null;
let stopFollowing = () => {};

function content({ view, params, data, error }) {
  const outdated = data && " What follows may be out of date.";
  return [
    error && h("p", { class: "callout error", role: "alert" }, error, outdated),
    data && h("div", { class: "view", "data-key": view.title }, view.render(data, params, state)),
  ];
}

const draw = betweenClicks(() => {
  const { page } = state;
  const signedIn = Boolean(currentToken());
  drawFrame(state, page?.data?.tab ?? page?.view?.tab, signedIn);
  document.title = [signedIn ? page?.view?.title : "Sign in", "labbench"].filter(Boolean).join(" · ");
  if (!signedIn) patch(main, signInForm(state.refusal));
  else if (!page) patch(main, h("p", { class: "empty" }, "Loading…"));
  else if (page !== drawnPage || page.view?.live) patch(main, content(page));
  if (page && drawnPage && page.view !== drawnPage.view) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (signedIn && page?.data && page !== drawnPage) page.view.drawn?.();
  drawnPage = page;
  watchLists();
});

// A poll or a link within a view hands it its last data, so that it may keep what only a job or a button changes.
async function load({ mayKeep } = {}) {
  const isSettled = shownLoad === latestLoad && !state.page?.error;
  const mine = ++latestLoad;
  if (!currentToken()) return;
  const { name, params } = currentRoute();
  const page = { view: VIEWS.get(name), params, hash: location.hash };
  let summary = state.summary;
  try {
    if (!page.view) throw new Error("There is no such page.");
    summary = await get("/dashboard/summary");
    page.data = await page.view.load(
      params,
      summary,
      mayKeep && isSettled && state.page?.view === page.view ? state.page.data : null,
    );
  } catch (error) {
    page.error = error.message;
    // A failed refresh keeps the page, and with it a half-typed form.
    if (state.page?.hash === page.hash) page.data = state.page.data;
  }
  if (mine !== latestLoad) return;
  shownLoad = mine;
  Object.assign(state, { page, summary });
  main.removeAttribute("aria-busy");
  draw();
}

// Results are fetched again when a job starts or ends. Doing so at every case would load a machine that is being timed.
const milestones = (queue) => String([...queue.running, ...queue.recent].map((job) => [job.id, job.state, job.run]));

function onQueue(queue) {
  const outdated = state.dropped || (state.queue && milestones(state.queue) !== milestones(queue));
  Object.assign(state, { queue, dropped: false });
  draw();
  if (outdated) load();
}

function onDrop() {
  state.dropped = true;
  draw();
}

// A hidden tab lets go of its stream: a browser allows six connections to one server.
function connect() {
  stopFollowing();
  if (currentToken() && !document.hidden) stopFollowing = followQueue({ onQueue, onDrop });
  load();
}

function start(refusal) {
  Object.assign(state, { summary: null, queue: null, dropped: false, refusal, page: null });
  draw();
  connect();
}

// An old link must not sign out someone whose token still holds.
async function enterByLink(brought) {
  if (currentToken() && !(await accepts(brought))) start();
  else signIn(brought);
}

addEventListener("hashchange", () => {
  const brought = tokenFromLink();
  if (brought) return enterByLink(brought);
  if (currentToken()) main.setAttribute("aria-busy", "true");
  load({ mayKeep: true });
});
addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select") || event.altKey || event.ctrlKey || event.metaKey;
  if (!isTyping && state.page?.data) state.page.view.onKey?.(event, state.page.data, currentRoute().params);
});
addEventListener("labbench:redraw", () => {
  state.page &&= { ...state.page };
  draw();
});
addEventListener("labbench:changed", load);
document.addEventListener("visibilitychange", connect);
setInterval(() => state.page?.view?.polled && !document.hidden && load({ mayKeep: true }), POLL_MS);
onSessionChange(start);
const brought = tokenFromLink();
if (brought) enterByLink(brought);
else start();
