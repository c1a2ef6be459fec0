// The browser's storage, which it may refuse.

// `name` is localStorage or sessionStorage. It gives what `use` makes of it, or null.
export function withStorage(name, use) {
  try {
    return use(window[name]);
  } catch {
    return null;
  }
}
