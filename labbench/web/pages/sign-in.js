import { html } from "../lib/html.js";
import { signIn } from "../lib/session.js";
import { Field, Form } from "../parts/forms.js";
import { Alert } from "../parts/layout.js";

export function SignIn({ refusal }) {
  return html`<section class="sign-in card">
    <h1>Sign in</h1>
    <p>Open the link that <code>labbench serve</code> prints, or paste the lab's token.</p>
    ${refusal && html`<${Alert}>${refusal}<//>`}
    <${Form} keep="sign in" action="Sign in" changesLab=${false} work=${(values) => signIn(values.get("token").trim())}>
      <${Field} label="Token" name="token" type="password" required isWide />
    <//>
  </section>`;
}
