// The second half of a double click or a doubled Enter lands on whatever the first has brought up.

import { useLayoutEffect, useState } from "../../lib/html.js";

const LOOK_MS = 500;

// Tells whether `shown`, which names what is on the screen, has been there for longer than such a pair takes.
// The second value says at once that it has been seen, for a person who edits it.
export function useSeen(shown) {
  const [seen, setSeen] = useState(null);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSeen(shown), LOOK_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return [seen === shown, () => setSeen(shown)];
}
