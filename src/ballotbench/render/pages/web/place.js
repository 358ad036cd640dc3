// The reader's place on the page. The browser cannot keep it, since the charts are drawn late.
import { $ } from "./dom.js";

const PAUSE_IN_MILLISECONDS = 120;

const nameOf = (place) => place.dataset.chart ?? place.id;

/** Return the sections and charts that a link can point at, from the top of the page down. */
function visiblePlaces() {
  const all = [...document.querySelectorAll("#detail, section, figure:not(#sides figure)")];
  return all.filter((place) => place.checkVisibility());
}

export const findPlace = (name) => visiblePlaces().find((place) => nameOf(place) === name);

/** Return how much of the top of the window the pinned bar covers. */
export function pinnedHeight() {
  return $(".pinned")?.offsetHeight ?? 0;
}

/** Note in the browser's history which place is nearest the top of the window, and how near. */
function rememberPlace() {
  const distance = (place) => Math.abs(place.getBoundingClientRect().top);
  const [nearest] = visiblePlaces().sort((first, second) => distance(first) - distance(second));
  const place = nearest && { name: nameOf(nearest), top: nearest.getBoundingClientRect().top };
  history.replaceState({ place: scrollY > 0 ? place : null }, "");
}

/** Scroll to where `rememberPlace` found the reader. */
export function returnToPlace({ place }) {
  const found = place && findPlace(place.name);
  if (found) scrollBy(0, found.getBoundingClientRect().top - place.top);
  else scrollTo(0, 0);
}

let pendingNote = null;

function rememberAfterPause() {
  clearTimeout(pendingNote);
  // While charts are drawn the page still grows, so its positions mean nothing.
  const remember = () => ($("main").ariaBusy === "true" ? rememberAfterPause() : rememberPlace());
  pendingNote = setTimeout(remember, PAUSE_IN_MILLISECONDS);
}

history.scrollRestoration = "manual";
addEventListener("scroll", rememberAfterPause);

// The browser takes whatever is under the pinned bar to be in view, and would leave it there.
addEventListener("focusin", ({ target }) => {
  if (!target.matches?.("#detail section :focus-visible")) return;
  const covered = pinnedHeight() + 8 - target.getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, -covered);
});
