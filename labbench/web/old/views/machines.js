// The devices that workers serve.

import { post, query } from "../../lib/api.js";
import { h } from "../dom.js";
import { button } from "../forms.js";
import { aside, badge, card } from "../parts.js";

function machineItem({ name, device, label, alive, paused, running_job: job }, labIsPaused) {
  const state = !alive ? "gone" : paused ? "paused" : job == null ? "idle" : "running";
  const detail = alive ? job != null && `Job ${job}` : "Its worker has stopped or fallen silent. Its jobs wait for it.";
  const toggle = async () => void (await post(`/queue/${paused ? "resume" : "pause"}?${query({ machine: name })}`));
  const action = paused ? "Resume" : "Pause";
  return h(
    "li",
    { class: "spread", "data-key": `${name}/${device}` },
    h("div", null, h("strong", null, label), " ", badge(state), detail && aside(detail)),
    alive && !labIsPaused && button(action, toggle, `${action} ${name}`),
  );
}

export function machinesCard({ machines, paused }) {
  const items = machines.map((machine) => machineItem(machine, paused));
  return machines.length > 0 && card("Machines", h("ul", { class: "items" }, items));
}
