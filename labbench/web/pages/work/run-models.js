// Queue official passes of models that a person picks.

import { editionPath, getAll, post } from "../../lib/api.js";
import { useData } from "../../lib/data.js";
import { html } from "../../lib/html.js";
import { Form } from "../../parts/forms.js";
import { Card, Loaded, Note } from "../../parts/layout.js";
import { ModelChoices, requiredModelsIn } from "./models.js";

// `edition` is its record.
export function RunModels({ edition: { name } }) {
  const earlier = useData(() => getAll(`${editionPath(name)}/to-ask`), [name]);
  async function queue(values) {
    const said = [];
    for (const model of requiredModelsIn(values)) {
      const job = await (await post("/jobs", { model, edition: name })).json();
      said.push(`${job.model} is ${job.state} as job ${job.id}`);
    }
    return `${said.join("; ")}.`;
  }
  return html`<${Card} title="Run models">
    <${Note}>They run one at a time. A reply that a model has given to the very same request is taken over.<//>
    <${Loaded} of=${earlier}>
      ${(models) => html`<${Form} keep="run models ${name}" action="Queue them" work=${queue}>
        <${ModelChoices} earlier=${models} />
      <//>`}
    <//>
  <//>`;
}
