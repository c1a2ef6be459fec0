import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { signIn } from "../session.js";

export function signInForm(refusal) {
  const token = field("Token", "token", { type: "password", required: true, wide: true });
  return h(
    "section",
    { class: "sign-in card" },
    h("h1", null, "Sign in"),
    h("p", null, "Open the link that ", h("code", null, "labbench serve"), " prints, or paste the lab's token."),
    refusal && h("p", { class: "callout error", role: "alert" }, refusal),
    form(token, "Sign in", (values) => signIn(values.get("token").trim())),
  );
}
