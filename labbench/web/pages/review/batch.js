// A batch's items that need a person, and its blind audit.

import { useData } from "../../lib/data.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { to } from "../../lib/routes.js";
import { Heading, Loaded } from "../../parts/layout.js";
import { Ending } from "./ending.js";
import { Screen, useStep } from "./screen.js";
import { batchSource } from "./sources.js";

export const title = "Review";
export const tab = "month";

const LISTS = {
  review: {
    title: "Items that need a person",
    other: "audit",
    onTo: "Go on to the items that need a person",
    done: "Every item that needs a person is confirmed",
    empty: "No item needs a person",
  },
  audit: {
    title: "The blind audit",
    other: "review",
    onTo: "Go on to the audit",
    done: "The audit is answered",
    empty: "This batch has no audit",
  },
};

function endTitle(list, { total, confirmed, waiting }) {
  if (confirmed < total) return `${count(total - confirmed, "item is", "items are")} still open`;
  if (waiting > 0) return "There is nothing to answer for now";
  return total > 0 ? list.done : list.empty;
}

function BatchEnding({ batch, status, source, step }) {
  const list = LISTS[status];
  const other = batchSource(batch, list.other);
  const ofOther = useData(() => other.step(), [other.name, step.waiting]);
  const isOpen = step.first_open !== null;
  const ways = ({ total, confirmed }) => [
    isOpen && ["Go to the first open item", source.address(step.first_open)],
    confirmed < total && [`${LISTS[list.other].onTo} (${count(total - confirmed, "item")})`, other.start],
    ["Back to the batch", to("batch", { name: batch })],
  ];
  return html`<${Loaded} of=${ofOther}>
    ${(otherStep) => html`<${Ending} title=${endTitle(list, step)} ways=${ways(otherStep)}>
      ${isOpen && status === "audit" && html`<p>The audit is fair only if the hard items are answered too.</p>`}
      ${step.waiting > 0 && html`<p>The model still has ${count(step.waiting, "item")} to do, so more may come.</p>`}
    <//>`}
  <//>`;
}

// It has a key, so that an item of one list never stays up under the heading of another.
export function Page({ params: { batch = "", status: named, item, end } }) {
  const status = named === "audit" ? "audit" : "review";
  return html`<${List} key="${batch} ${status}" batch=${batch} status=${status} item=${item} end=${end} />`;
}

function List({ batch, status, item, end }) {
  const source = batchSource(batch, status);
  const loaded = useStep(source, item);
  const starts = item === undefined && !end;
  const trail = [
    ["Monthly work", to("month")],
    ["This batch", to("batch", { name: batch })],
  ];
  const ending = (step) => html`<${BatchEnding} batch=${batch} status=${status} source=${source} step=${step} />`;
  return html`
    <${Heading} title=${LISTS[status].title} trail=${trail} />
    <${Screen} source=${source} loaded=${loaded} itemKey=${item} starts=${starts} ending=${ending} />
  `;
}
