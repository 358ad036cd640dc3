// The figures under the pointer.
import { $ } from "./dom.js";
import { factElements } from "./facts.js";

const GAP = 14;

/** Beside the pointer, and inside the window. Without `facts` it hides. */
export function showTooltip(event, facts) {
  const tooltip = $("#tooltip");
  tooltip.hidden = !facts;
  if (!facts) return;
  tooltip.replaceChildren(...factElements(facts));
  const place = (pointer, size, room) =>
    `${Math.max(4, pointer + GAP + size < room ? pointer + GAP : pointer - GAP - size)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, clientWidth);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, clientHeight);
}

const hideTooltip = () => showTooltip(null, null);

for (const kind of ["scroll", "popstate", "choice", "focusout"]) {
  addEventListener(kind, hideTooltip);
}
addEventListener("keydown", (event) => {
  if (event.key === "Escape") hideTooltip();
});
