// What follows the last item of a list.

import { html, useLayoutEffect, useRef } from "../../lib/html.js";
import { ignoreHeldEnter, isRepeatedClick } from "../../parts/actions.js";
import { useSeen } from "./seen.js";

// `ways` are [text, address]. The first gets the focus, once a doubled Enter can no longer take it unread.
export function Ending({ title, ways, children }) {
  const first = useRef();
  const [isSeen] = useSeen(title);
  useLayoutEffect(() => {
    if (isSeen && document.activeElement.matches("body, main")) first.current?.focus();
  }, [isSeen]);
  const link = ([text, address], place) =>
    html`<a key=${text} href=${address} ...${place === 0 && { class: "button", ref: first }}>${text}</a>`;
  return html`<section class="card review-end" aria-label=${title}>
    <h2>${title}</h2>
    ${children}
    <div
      class="buttons"
      onKeyDown=${ignoreHeldEnter}
      onClick=${(event) => isRepeatedClick(event) && event.preventDefault()}
    >${ways.filter(Boolean).map(link)}</div>
  </section>`;
}
