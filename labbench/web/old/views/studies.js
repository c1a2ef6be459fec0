// Every study. One is started only on the machine, since it names programs.

import { getAll } from "../../lib/api.js";
import { h } from "../dom.js";
import { aside, badge, card, empty, heading, note } from "../parts.js";
import { studyLink, studyTerms } from "../studies.js";

export const title = "Studies";
export const tab = "studies";

export const load = async () => ({ studies: (await getAll("/studies")).reverse() });

function item(each) {
  const name = h("div", { class: "spread" }, h("strong", null, studyLink(each.study)), badge(each.state));
  return h(
    "li",
    { "data-key": each.study },
    name,
    each.paired && h("div", null, `${each.arms[1].arm} against ${each.arms[0].arm}: ${each.paired.conclusion}.`),
    aside(studyTerms(each)),
  );
}

export function render({ studies }) {
  const how = ["A study is started on the machine, with ", h("code", null, "labbench study run"), "."];
  return [
    heading(title, "Whether one change alters how many tasks get resolved, and what each costs."),
    card(
      "All studies",
      studies.length > 0 ? [h("ol", { class: "items" }, studies.map(item)), note(how)] : empty("No study yet", how),
    ),
  ];
}
