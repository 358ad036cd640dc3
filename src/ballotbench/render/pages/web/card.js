// The race that the reader picked, at the foot of the window.
import { go } from "./address.js";
import { $, element } from "./dom.js";
import { factElements, raceFacts } from "./facts.js";
import { whyElements } from "./why.js";

export function pickRace(race) {
  go({ race }, { replace: true });
}

export function showCard(view, unit, whose) {
  const facts = unit && raceFacts(view, unit);
  $("#card").hidden = !facts;
  if (!facts) return;
  const close = element("button", { className: "pill", onclick: () => pickRace(null) }, "Close");
  const [title, list] = factElements(facts);
  const heading = element("div", { className: "heading" }, title, close);
  $("#card").replaceChildren(
    heading,
    element("p", { className: "note" }, `${whose}, for the Democrat`),
    list,
    ...whyElements(view, unit),
  );
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !$("#card").hidden) pickRace(null);
});
