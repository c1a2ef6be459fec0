import { get } from "../lib/api.js";
import { POLL_MS, useData } from "../lib/data.js";
import { useListener } from "../lib/events.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useQueue } from "../lib/lab.js";
import { useTab } from "../parts/frame.js";
import { Loaded } from "../parts/layout.js";
import { patch } from "./dom.js";
import { watchLists } from "./lists.js";

function Drawn({ view, data, params, summary }) {
  const root = useRef();
  const queue = useQueue();
  const draw = () => {
    patch(root.current, view.render(data, params, { summary, queue }));
    view.drawn?.();
    watchLists();
  };
  useLayoutEffect(draw, [data, view.live && queue]);
  useListener("labbench:redraw", draw);
  useListener("keydown", (event) => event.target.closest("input, textarea, select") || view.onKey?.(event, data, params));
  useTab(data.tab ?? null);
  return html`<div class="view" ref=${root} />`;
}

export const old = (view) => ({
  ...view,
  Page({ params }) {
    const load = async () => {
      const summary = await get("/dashboard/summary");
      return { summary, params, data: await view.load(params, summary, null) };
    };
    const loaded = useData(load, [params], { pollMs: view.polled && POLL_MS });
    const of = { ...loaded, data: loaded.isLoading ? loaded.lastData : loaded.data };
    return html`<${Loaded} of=${of}>${(all) => html`<${Drawn} view=${view} ...${all} />`}<//>${loaded.isLoading && html`<p aria-busy="true" />`}`;
  },
});
