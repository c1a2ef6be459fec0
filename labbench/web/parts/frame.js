// What surrounds every page: navigation, the state of the connection, and the footer.

import { createContext, html, useContext, useLayoutEffect } from "../lib/html.js";
import { to } from "../lib/routes.js";
import { signOut } from "../lib/session.js";
import { Notice } from "./actions.js";

const TABS = [
  ["", "Overview"],
  ["new", "New work"],
  ["results", "Results"],
  ["month", "Monthly work"],
  ["studies", "Studies"],
  ["trends", "Trends"],
  ["schedules", "Schedules"],
];

export const SetTab = createContext();

// For a page whose tab depends on what it shows, as a study's run belongs under Studies. Null is the page's usual one.
export function useTab(tab) {
  const setTab = useContext(SetTab);
  useLayoutEffect(() => {
    setTab(tab);
    return () => setTab(null);
  }, [tab]);
}

function activity({ queue, isDropped }) {
  if (isDropped) return ["warn", "Not connected"];
  if (!queue) return ["plain", "Connecting"];
  const waiting = queue.queued.length > 0 ? ` · ${queue.queued.length} queued` : "";
  if (queue.paused) return ["warn", `Paused${waiting}`];
  return queue.running.length > 0 ? ["good", `Running${waiting}`] : ["plain", `Idle${waiting}`];
}

function Navigation({ lab, tab }) {
  const [tone, text] = activity(lab);
  const link = ([name, title]) => html`<a href=${to(name)} aria-current=${name === tab ? "page" : null}>${title}</a>`;
  return html`<nav aria-label="Views">${TABS.map(link)}</nav><span class="activity ${tone}">${text}</span>`;
}

// `lab` is what useLiveLab gives, for someone who is signed in.
export function Frame({ lab, tab, children }) {
  const summary = lab?.summary.data;
  return html`
    <header id="top">
      <a class="brand" href=${to("")}><img src="/static/icon.svg" alt="" />labbench</a>
      ${lab && html`<${Navigation} lab=${lab} tab=${tab} />`}
    </header>
    <div id="connection" role="status">
      ${lab?.isDropped && html`<p>The connection is lost, so this page may be out of date. Reconnecting…</p>`}
    </div>
    <main tabindex="-1" class=${lab?.isDropped ? "stale" : ""}>${children}</main>
    <${Notice} />
    <footer>
      ${summary && html`<span>labbench ${summary.version} on ${summary.machine}</span>`}
      <a href="/docs">API reference</a>
      ${lab && html`<button class="quiet" onClick=${() => signOut()}>Sign out</button>`}
    </footer>
  `;
}
