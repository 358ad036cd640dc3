// The reader's choices live in the address alone, so a link, a reload and Back show the same.

/** Return the choices by their keys. A bare name, as in "#sweep", is short for "#at=sweep". */
export function address() {
  const text = location.hash.slice(1);
  const isBare = text && !text.includes("=");
  return Object.fromEntries(new URLSearchParams(isBare ? `at=${text}` : text));
}

/** The address with these changes. An empty value takes its key out. */
export function link(changes) {
  const kept = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

/** Change the view, and keep the reader's place. With `replace`, Back skips the step. */
export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](history.state, "", link(changes));
  dispatchEvent(new Event("choice"));
}
