// The box in which a reader looks up a district, to see its figures and its place on the maps.
import { pickRace } from "./card.js";
import { $, element } from "./dom.js";
import { hasSmallTiles, noMatch, searchTiles } from "./search.js";

// A rule in a style sheet marks the picked tile on every map, however often they are redrawn.
const pickedStyle = document.head.appendChild(element("style", {}));

function showMatches(view) {
  const text = $("#find").value.trim();
  const tiles = searchTiles(view.tables.tiles, text);
  const buttons = tiles.map(({ unit, name }) =>
    element("button", { className: "pill", ariaLabel: name, onclick: () => pickRace(unit) }, unit),
  );
  const nothing = element("p", { className: "note" }, text && !tiles.length ? noMatch(text) : "");
  $("#found").replaceChildren(...buttons, nothing);
  return tiles;
}

export function showFinder(view, picked) {
  $("#finder").hidden = !hasSmallTiles(view);
  pickedStyle.textContent = "";
  if (!hasSmallTiles(view)) return;
  if (picked) {
    const tile = `#maps [data-unit="${CSS.escape(picked)}"]`;
    pickedStyle.textContent = `${tile} { stroke: var(--ink); stroke-width: 3.5; }`;
  }
  if (view !== $("#find").view) showMatches(view);
  $("#find").view = view;
  $("#find").oninput = () => {
    const tiles = showMatches(view);
    pickRace(tiles.length === 1 ? tiles[0].unit : null);
  };
}
