// Choosing two official runs to compare.

import { useGet } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { go, to } from "../../lib/routes.js";
import { Field, Form } from "../../parts/forms.js";
import { Card, Loaded } from "../../parts/layout.js";

// `run` and `other` are the two that are being compared, if any.
// `otherwise` is shown where there are not two to choose.
export function PickComparison({ edition, run, other, otherwise = null }) {
  const comparable = useGet("/dashboard/comparable", { edition });

  function choosing(runs) {
    if (runs.length < 2) return otherwise;
    const hasMachines = new Set(runs.map(({ machine }) => machine)).size > 1;
    const options = runs.map((offered) => {
      const place = [offered.edition !== edition && offered.edition, hasMachines && offered.machine, offered.run];
      return [offered.run, `${offered.model} (${place.filter(Boolean).join(", ")})`];
    });
    const from = run ?? runs[0].run;
    const others = runs.filter((offered) => offered.run !== from);
    const rival = others.find((offered) => offered.edition === edition) ?? others[0];
    const open = (values) => go(to("compare", { edition, ...Object.fromEntries(values) }));
    return html`<${Card} title="Compare two models" class="pick-comparison">
      <${Form} keep="compare ${edition} ${run} ${other}" action="Compare" work=${open} changesLab=${false}>
        <${Field} label="From" name="run" options=${options} value=${from} />
        <${Field} label="To" name="other" options=${options} value=${other ?? rival.run} />
      <//>
    <//>`;
  }

  return html`<${Loaded} of=${comparable}>${choosing}<//>`;
}
