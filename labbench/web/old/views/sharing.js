// Results as files: a sealed publication for others, and an export for the lab itself.

import { download, editionPath, post } from "../../lib/api.js";
import { h } from "../dom.js";
import { moment } from "../../lib/format.js";
import { button, choice, form } from "../forms.js";
import { aside, badge, card, note } from "../parts.js";

const SIGNATURES = {
  absent: "not signed",
  not_checked: "signed",
  verified: "signed",
  failed: "its signature is broken",
};

const noMetadata = () =>
  h(
    "div",
    { class: "wide" },
    choice("checkbox", "no_metadata", "yes", "Leave out the provenance (commit, platform, versions)"),
  );

// An id is the time of its making.
const madeAt = (id) => moment(id.replace(/^(....)(..)(..)T(..)(..)(..).*/, "$1-$2-$3T$4:$5:$6Z"));

function publicationItem({ id, edition, amendment, ok, problems, signature, artifact_sha256: hash }) {
  const terms = [
    edition == null && "edition unknown",
    amendment > 0 && `amendment ${amendment}`,
    SIGNATURES[signature],
    hash?.slice(0, 12),
  ];
  const save = () => download(`/publications/${id}`, `${edition}-publication-${id}.zip`);
  return h(
    "li",
    { class: "spread", "data-key": id },
    h(
      "div",
      null,
      `${madeAt(id)} `,
      badge(ok ? "verifies" : "does_not_verify"),
      aside(terms.filter(Boolean).join(" · ")),
      problems.map((each) => aside(each)),
    ),
    ok && button("Download", save, `Download the publication ${id}`),
  );
}

function publishCard(edition, publications) {
  const publish = async (values) => {
    await post(`${editionPath(edition)}/publications`, { no_metadata: values.has("no_metadata") });
    return "Published. Read it before you share it.";
  };
  // One that no longer says its edition may well be this one's.
  const own = publications.filter((each) => (each.edition ?? edition) === edition).reverse();
  return card("Publish", [
    note(
      "A sealed static site of these results, without prompts, replies or answers. It stays in the lab until you share it.",
    ),
    form(noMetadata(), "Publish", publish),
    own.length > 0 && h("ol", { class: "items", "aria-label": "Publications" }, own.map(publicationItem)),
  ]);
}

function exportCard(edition) {
  const save = async (values) => {
    const body = { edition: values.has("all") ? null : edition, no_metadata: values.has("no_metadata") };
    const { id } = await (await post("/exports", body)).json();
    await download(`/exports/${id}`, `labbench-export-${id}.zip`);
    return `Downloaded. The lab keeps it as exports/${id} in its home folder.`;
  };
  const all = h("div", { class: "wide" }, choice("checkbox", "all", "yes", "Every edition"), noMetadata());
  return card("Export", [
    note("For the lab's own use: detailed JSON, a summary, a chart, JUnit XML and every reply. Do not publish it."),
    form(all, "Export", save),
  ]);
}

export function sharingCards(edition, publications) {
  return h(
    "div",
    { class: "columns even", "data-key": `sharing ${edition}` },
    publishCard(edition, publications),
    exportCard(edition),
  );
}
