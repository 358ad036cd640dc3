// A table that is wider than the page says so, since a phone draws no scroll bar.
import { element } from "./dom.js";

const hints = new WeakMap();

function showHint(holder) {
  hints.get(holder).hidden = holder.scrollWidth - holder.clientWidth <= 1;
}

// The hint changes the layout, which an observer of sizes may do only in the next frame.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) requestAnimationFrame(() => showHint(target));
});

/** Put a hint above a table's `holder` whenever it scrolls sideways. */
export function hintSideways(holder) {
  if (!hints.has(holder)) {
    hints.set(holder, element("p", { className: "note sideways" }, "Scroll sideways for more →"));
    holder.before(hints.get(holder));
    widths.observe(holder);
  }
  showHint(holder);
}
