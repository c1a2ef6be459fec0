// Ties the session, the address and the live lab to a page.

import { accepts } from "./lib/api.js";
import { useListener } from "./lib/events.js";
import { html, render, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "./lib/html.js";
import { keepOnlyFor } from "./lib/kept.js";
import { QueueContext, SummaryContext, useLiveLab } from "./lib/lab.js";
import { currentRoute } from "./lib/routes.js";
import { currentToken, onSessionChange, signIn, tokenFromLink } from "./lib/session.js";
import { PAGES } from "./pages/index.js";
import { SignIn } from "./pages/sign-in.js";
import { useStrayDrops } from "./parts/files.js";
import { Frame, SetTab } from "./parts/frame.js";
import { Alert, Loaded } from "./parts/layout.js";

function useTitle(title) {
  useLayoutEffect(() => {
    document.title = title ? `${title} · labbench` : "labbench";
  }, [title]);
}

// A page that fails half-way must not stay up with old figures.
function Guarded({ page, params }) {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown));
  useListener("hashchange", () => error && reset());
  if (error) return html`<${Alert}>This page could not be drawn: ${error.message}<//>`;
  return html`<div class="view"><${page.Page} params=${params} /></div>`;
}

function SignedIn({ route }) {
  const lab = useLiveLab();
  const [ownTab, setTab] = useState(null);
  const page = PAGES.get(route.name);
  const lastPage = useRef(page);
  if (lab.summary.data) keepOnlyFor(lab.summary.data.lab);
  useTitle(page?.title);
  useLayoutEffect(() => {
    if (page === lastPage.current) return;
    lastPage.current = page;
    document.querySelector("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  // The queue changes at every case, and must not draw the whole page again.
  const content = useMemo(() => {
    if (!page) return html`<${Alert}>There is no such page.<//>`;
    return html`<${Guarded} key=${route.name} page=${page} params=${route.params} />`;
  }, [route]);
  // A page says for itself when it is out of date.
  const summary = { ...lab.summary, error: lab.summary.data ? undefined : lab.summary.error };
  return html`<${Frame} lab=${lab} tab=${ownTab ?? page?.tab}>
    <${Loaded} of=${summary}>
      ${(data) => html`<${SummaryContext.Provider} key=${data.lab} value=${data}>
        <${QueueContext.Provider} value=${lab.queue}><${SetTab.Provider} value=${setTab}>${content}<//><//>
      <//>`}
    <//>
  <//>`;
}

function SignedOut({ refusal }) {
  useTitle("Sign in");
  return html`<${Frame}><${SignIn} refusal=${refusal} /><//>`;
}

// An old link must not sign out someone whose token still holds.
async function enterByLink() {
  const brought = tokenFromLink();
  if (brought && (!currentToken() || (await accepts(brought)))) signIn(brought);
}

function App() {
  const [route, setRoute] = useState(currentRoute);
  const [session, setSession] = useState({ token: currentToken() });
  useLayoutEffect(() => onSessionChange((refusal) => setSession({ token: currentToken(), refusal })), []);
  useStrayDrops();
  useListener("hashchange", () => {
    enterByLink();
    setRoute(currentRoute());
  });
  if (!session.token) return html`<${SignedOut} refusal=${session.refusal} />`;
  return html`<${SignedIn} key=${session.token} route=${route} />`;
}

await enterByLink();
render(html`<${App} />`, document.body);
