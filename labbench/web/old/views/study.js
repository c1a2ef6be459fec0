// One study.

import { get, studyPath } from "../../lib/api.js";
import { sectionCards } from "../document.js";
import { badge, heading, link } from "../parts.js";
import { to } from "../../lib/routes.js";
import { studyTerms } from "../studies.js";

export const title = "Study";
export const tab = "studies";

export async function load({ study: name = "" }) {
  const study = await get(studyPath(name));
  return { study, sections: await get("/dashboard/study", { study: name }) };
}

export function render({ study, sections }) {
  return [
    heading(`Study ${study.study}`, studyTerms(study), [link(to("studies"), "Studies")]),
    sectionCards(sections, { result: badge(study.state) }),
  ];
}
