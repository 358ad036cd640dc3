// The figures of the race that the reader picked. They are a passing look, so no link keeps them.
import { $, element } from "./dom.js";
import { factElements, raceFacts } from "./facts.js";
import { pinnedHeight } from "./place.js";
import { whyElements } from "./why.js";

const MARGIN_BELOW = 8;

// A rule in a style sheet marks the picked tile on every map, however often they are redrawn.
const pickedStyle = document.head.appendChild(element("style", {}));
/** The view that the card draws from, and a line that says whose figures those are. */
let cardSource = null;
let pickedUnit = null;

function drawCard() {
  const facts = pickedUnit && raceFacts(cardSource.view, pickedUnit);
  $("#card").hidden = !facts;
  pickedStyle.textContent = "";
  if (!facts) return;
  const tile = `#maps [data-unit="${CSS.escape(pickedUnit)}"]:not(:focus-visible)`;
  pickedStyle.textContent = `${tile} { stroke: var(--ink); stroke-width: 3.5; }`;
  const close = element("button", { className: "pill", onclick: closeCard }, "Close");
  const [title, list] = factElements(facts);
  $("#card").replaceChildren(
    element("div", { className: "heading" }, title, close),
    element("p", { className: "note" }, cardSource.whose),
    list,
    ...whyElements(cardSource.view, pickedUnit),
  );
}

/** Bring a card that stands in the page into view, as far as its chart stays in view too. */
function revealCard(chart) {
  const hiddenBelow = $("#card").getBoundingClientRect().bottom + MARGIN_BELOW - innerHeight;
  const roomAbove = chart.getBoundingClientRect().top - pinnedHeight();
  scrollBy(0, Math.max(0, Math.min(hiddenBelow, roomAbove)));
}

/**
 * Open a race's card, and keep it off the `holder` in which the race was picked. On a phone it
 * stands under the holder, and on a wide screen it floats over the other half of the window.
 */
export function pickRace(unit, holder) {
  const before = holder.getBoundingClientRect();
  pickedUnit = unit;
  holder.after($("#card"));
  $("#card").classList.toggle("left", before.left > innerWidth / 2);
  drawCard();
  // A card that was open further up has left a gap, which must not move the map.
  scrollBy(0, holder.getBoundingClientRect().top - before.top);
  const chart = holder.querySelector(".plot");
  if (chart && getComputedStyle($("#card")).position !== "fixed") revealCard(chart);
}

export function closeCard() {
  pickedUnit = null;
  drawCard();
}

/** Take the card's figures from this view, also if it is open already. */
export function setCardSource(view, whose) {
  cardSource = { view, whose };
  drawCard();
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeCard();
});
