// Nightly work: list, add and remove.

import { getAll, post, request } from "../../lib/api.js";
import { h } from "../dom.js";
import { moment } from "../../lib/format.js";
import { button, choice, field, form } from "../forms.js";
import { callout, card, cell, empty, facts, head, heading, note, row, table } from "../parts.js";

export const title = "Schedules";
export const tab = "schedules";
export const polled = true;

const MODES = {
  fill: "Fill: queue every model that lacks a pass",
  dated: "Dated: repeat the edition under each date, to watch for drift",
};

export async function load() {
  const [schedules, models] = await Promise.all([getAll("/schedules"), getAll("/models")]);
  return { schedules, models };
}

function scheduleCard({ id, edition, mode, cron, timezone, window: hours, models, next_at: next, firings, problem }) {
  const remove = async () => {
    if (!confirm(`Remove schedule ${id}, for ${edition}?`)) return null;
    await request(`/schedules/${id}`, { method: "DELETE" });
    return `Removed schedule ${id}. Jobs that it has queued stay in the queue.`;
  };
  const firing = ({ date, summary }) =>
    row(
      date,
      head(h("span", { class: "whole" }, date)),
      cell(summary ?? "Due. The daemon carries it out between jobs."),
    );
  return card(
    `Schedule ${id}: ${edition}, ${mode}`,
    [
      problem && callout(problem),
      facts([
        ["Next firing", moment(next, timezone)],
        ["When", [h("code", null, cron), ` in ${timezone}`]],
        ["Window", hours ?? "any time"],
        ["Models", models.join(", ") || (mode === "fill" ? "every one that lacks a pass" : "every registered one")],
      ]),
      firings.length > 0
        ? table("Last firings", ["Last firings", "What happened"], firings.map(firing), "firings")
        : note("It has not fired yet."),
    ],
    button("Remove", remove, `Remove schedule ${id}`),
  );
}

async function add(values, element) {
  const [edition, mode, cron, timezone, hours] = ["edition", "mode", "cron", "timezone", "window"].map((name) =>
    values.get(name).trim(),
  );
  const models = mode === "dated" ? values.getAll("models") : [];
  const schedule = await (
    await post("/schedules", { edition, mode, cron, timezone, window: hours || null, models })
  ).json();
  element.reset();
  return `Added schedule ${schedule.id}.`;
}

function addCard(models, summary) {
  const group = (kind, legend, choices) => h("fieldset", { class: `${kind} wide` }, h("legend", null, legend), choices);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const fields = [
    field("Edition", "edition", { required: true, choices: summary.edition_choices, placeholder: "choose or type" }),
    field("Cron", "cron", { required: true, value: "0 22 * * *", hint: "Minute, hour, day, month, weekday." }),
    field("Time zone", "timezone", { required: true, value: zone, choices: Intl.supportedValuesOf("timeZone") }),
    field("Window", "window", { placeholder: "any time", hint: "When jobs may run, as in 22:00-07:00." }),
    group(
      "modes",
      "Mode",
      Object.entries(MODES).map(([mode, text]) => choice("radio", "mode", mode, text, mode === "fill")),
    ),
    group(
      "dated-only",
      "Models (every registered one, if none is chosen)",
      models.length > 0
        ? models.map(({ name }) => choice("checkbox", "models", name, name))
        : "No model is registered yet.",
    ),
  ];
  return card("Add a schedule", form(fields, "Add schedule", add));
}

export function render({ schedules, models }, _, { summary }) {
  return [
    heading(title, "Work that the daemon queues by itself, at most once a day."),
    schedules.length > 0
      ? schedules.map(scheduleCard)
      : h(
          "div",
          { class: "card" },
          empty("No schedule yet", "Add one to run new models overnight, or to watch an edition for drift."),
        ),
    addCard(models, summary),
  ];
}
