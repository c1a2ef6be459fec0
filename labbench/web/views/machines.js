// The devices that workers serve, and the smallest of them that meets each criterion.

import { post, query } from "../api.js";
import { h } from "../dom.js";
import { amount, DASH } from "../format.js";
import { button } from "../forms.js";
import { aside, badge, card, cell, head, note, numberCell, numberColumn, row, runLink, table } from "../parts.js";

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

export function smallestCard({ results, smallest_machines: smallest }) {
  if (new Set(results.map(({ machine }) => machine).filter(Boolean)).size < 2) return null;
  const rows = [...new Set(results.map(({ family }) => family))].flatMap((family) => {
    const found = smallest.filter((each) => each.family === family);
    if (found.length === 0) return row(family, head(family), cell("none of those measured"), numberCell(DASH), cell());
    return found.map(({ run, model, machine, memory_mib: memory }) =>
      row(`${family} ${run}`, head(family), cell(machine), numberCell(amount(memory, "MiB")), cell(model, aside(runLink(run)))),
    );
  });
  return card("The smallest measured machine that meets the criterion", [
    table("Smallest machines", ["Family", "Machine", numberColumn("Memory"), "Model"], rows),
    note("For each model that meets it; a family's smallest comes first. Having no GPU counts as less than any GPU."),
  ]);
}
