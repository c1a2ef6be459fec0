// The pages, by the name in their address. Each module has a `title`, a `tab`, and a `Page` that is given `params`.

import { old } from "../old/adapter.js";
import * as oneCase from "../old/views/case.js";

import * as cases from "../old/views/cases.js";

import * as compare from "../old/views/compare.js";

import * as draft from "../old/views/draft.js";

import * as newWork from "../old/views/new-work.js";

import * as overview from "../old/views/overview.js";

import * as results from "../old/views/results.js";

import * as run from "../old/views/run.js";

import * as schedules from "../old/views/schedules.js";

import * as studies from "../old/views/studies.js";

import * as study from "../old/views/study.js";

import * as trends from "../old/views/trends.js";

import * as tune from "../old/views/tune.js";

export const PAGES = new Map([
  ["", old(overview)],

  ["new", old(newWork)],

  ["draft", old(draft)],

  ["results", old(results)],

  ["cases", old(cases)],
  ["case", old(oneCase)],

  ["compare", old(compare)],
  ["trends", old(trends)],

  ["run", old(run)],
  ["tune", old(tune)],
  ["studies", old(studies)],
  ["study", old(study)],
  ["schedules", old(schedules)],
]);
