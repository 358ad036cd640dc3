// Why one race was forecast as it was, and what its miss was made of.
import { element, terms } from "./dom.js";
import { fixed } from "./format.js";

function whySection(title, pairs, className) {
  return [element("h4", {}, title), element("dl", { className }, ...terms(pairs))];
}

function partsOfRace({ parts, part_labels: labels }, unit) {
  const race = parts?.find((record) => record.unit === unit);
  if (!race) return [];
  // The starting point and the total are levels. The others are added, unless they are 0.
  const isLevel = (place) => place === 0 || place === labels.length - 1;
  const pairs = labels
    .map(({ label }, place) => [label, fixed(race[place], 2, !isLevel(place))])
    .filter((_, place) => isLevel(place) || race[place] !== 0);
  return whySection("How the forecast adds up", pairs, "why summed");
}

function missOfRace({ units, shared_miss: shared }, unit) {
  const error = units?.find((record) => record.unit === unit)?.error;
  if (!shared || typeof error !== "number") return [];
  const pairs = [
    ["Shared by all races", fixed(shared[0].points, 2, true)],
    ["This race's own", fixed(error - shared[0].points, 2, true)],
  ];
  return whySection("The miss, where plus is too Democratic", pairs, "why");
}

/** The card's sections on a race, of which a view may have both, one or none. */
export function whyElements(view, unit) {
  return [...partsOfRace(view.tables, unit), ...missOfRace(view.tables, unit)];
}
