// The reader's choices live in the address alone, so a link, a reload and Back show the same.

export function address() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The address with these changes. An empty value takes its key out. */
export function link(changes) {
  const kept = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

/** Change the view. With `replace`, Back skips the step. */
export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}
