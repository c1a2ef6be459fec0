// The token. It is also held in memory, for a browser that refuses storage.

import { forgetAllKept } from "./kept.js";
import { withStorage } from "./storage.js";

const KEY = "labbench-token";

const stored = (use) => withStorage("localStorage", use);

let token = stored((storage) => storage.getItem(KEY));
let listener = () => {};

function keep(value) {
  token = value;
  stored((storage) => (value ? storage.setItem(KEY, value) : storage.removeItem(KEY)));
}

export const currentToken = () => token;

export function onSessionChange(callback) {
  listener = callback;
}

export function signIn(value) {
  keep(value);
  listener();
}

// Without a `reason`, the person is leaving, and what they typed goes too.
export function signOut(reason) {
  if (!reason) forgetAllKept();
  keep(null);
  listener(reason);
}

// The token that the address brings, if any. It is taken out of the address at once.
export function tokenFromLink() {
  if (!location.hash.startsWith("#token=")) return null;
  const brought = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", location.pathname);
  return brought;
}

// Another tab has signed in or out.
addEventListener("storage", ({ key }) => {
  const now = stored((storage) => storage.getItem(KEY));
  if ((key !== KEY && key !== null) || now === token) return;
  token = now;
  listener();
});
