// What work with tools left behind, and how the checks scored it.

import { h } from "./dom.js";
import { points } from "../lib/format.js";
import { aside, callout, head, numberCell, numberColumn, quoted, row, table } from "./parts.js";

export function checksOf({ checks, out_of_turns: outOfTurns }) {
  const line = ({ name, points: earned, max_points: most, problem }) =>
    row(
      name,
      head(name, problem && aside(problem)),
      numberCell(h("span", { class: problem && "error" }, `${points(earned)} of ${points(most)}`)),
    );
  return [
    outOfTurns &&
      callout(h("strong", null, "Out of turns. "), "The folder was scored as it stood after the last turn allowed."),
    checks && table("Checks", ["Check", numberColumn("Points")], checks.map(line), "checks"),
  ];
}

export function finalState({ changes, patch, problem, report }) {
  const files = Object.entries(changes ?? {}).map(([path, text]) =>
    quoted(["File ", h("code", null, path)], text, "Removed."),
  );
  return [
    problem && h("p", { class: "callout error" }, `It could not be recorded: ${problem}`),
    changes && (files.length > 0 ? files : h("p", { class: "absent" }, "No file was changed.")),
    patch != null && !problem && quoted("Patch", patch),
    report ? quoted("The agent's report", report) : null,
  ].filter(Boolean);
}
