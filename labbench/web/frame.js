// What surrounds every view: navigation, the state of the connection, and the footer.

import { h, patch } from "./dom.js";
import { to } from "./routes.js";
import { signOut } from "./session.js";

const TABS = [
  ["", "Overview"],
  ["new", "New work"],
  ["results", "Results"],
  ["studies", "Studies"],
  ["trends", "Trends"],
  ["schedules", "Schedules"],
];

function activity({ queue, dropped }) {
  if (dropped) return ["warn", "Not connected"];
  if (!queue) return ["plain", "Connecting"];
  const waiting = queue.queued.length > 0 ? ` · ${queue.queued.length} queued` : "";
  if (queue.paused) return ["warn", `Paused${waiting}`];
  return queue.running.length > 0 ? ["good", `Running${waiting}`] : ["plain", `Idle${waiting}`];
}

export function drawFrame(state, tab, signedIn) {
  const [tone, text] = activity(state);
  const tabs = TABS.map(([name, title]) => h("a", { href: to(name), "aria-current": name === tab && "page" }, title));
  patch(
    document.querySelector("#top"),
    h("a", { class: "brand", href: to("") }, h("img", { src: "/static/icon.svg", alt: "" }), "labbench"),
    signedIn && h("nav", { "aria-label": "Views" }, tabs),
    signedIn && h("span", { class: `activity ${tone}` }, text),
  );
  const dropped = signedIn && state.dropped;
  document.body.classList.toggle("stale", dropped);
  patch(
    document.querySelector("#connection"),
    dropped && h("p", null, "The connection to the daemon is lost, so this page may be out of date. Reconnecting…"),
  );
  patch(
    document.querySelector("footer"),
    signedIn && state.summary && h("span", null, `labbench ${state.summary.version} on ${state.summary.machine}`),
    h("a", { href: "/docs" }, "API reference"),
    signedIn && h("button", { class: "quiet", onclick: () => signOut() }, "Sign out"),
  );
}
