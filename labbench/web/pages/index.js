// The pages, by the name in their address. Each module has a `title`, a `tab`, and a `Page` that is given `params`.

import * as cases from "./cases/grid.js";
import * as oneCase from "./cases/page.js";
import * as compare from "./compare/page.js";
import * as batch from "./month/batch.js";
import * as month from "./month/month.js";
import * as overview from "./overview/page.js";
import * as review from "./review/batch.js";
import * as draft from "./review/draft.js";
import * as run from "./runs/page.js";
import * as schedules from "./schedules.js";
import * as studies from "./studies/list.js";
import * as study from "./studies/page.js";
import * as results from "./task/page.js";
import * as trends from "./trends/page.js";
import * as tune from "./tune.js";
import * as newWork from "./work/new-work.js";
import * as race from "./work/race.js";

export const PAGES = new Map([
  ["", overview],
  ["new", newWork],
  ["choice", race],
  ["draft", draft],
  ["results", results],
  ["cases", cases],
  ["case", oneCase],
  ["compare", compare],
  ["run", run],
  ["tune", tune],
  ["month", month],
  ["batch", batch],
  ["review", review],
  ["studies", studies],
  ["study", study],
  ["trends", trends],
  ["schedules", schedules],
]);
